"""The file in which a benchmark keeps one run's points."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from cjl_mm._versioned_json import JsonFormat
from cjl_mm.exceptions import RunError

RUN_PREDICTIONS_FORMAT = JsonFormat("file of predictions", 1, RunError, "remove it and run again")


def film_key(device: str, image: str | Path) -> str:
    """Return the name under which a run stores a film's points."""
    return f"{device}/{Path(image).stem}"


def holds_run_predictions(path: Path) -> bool:
    """Tell a run's file from a label file, by its name or else by its content."""
    if not path.is_file() or path.name.endswith("-predictions.json"):
        return path.is_file()
    with suppress(RunError):
        return bool(read_run_predictions(path))
    return False


def read_run_predictions(path: Path) -> tuple[dict[str, np.ndarray], list[str] | None]:
    """Return each film's (K, 2) points by ``film_key``, and the landmarks' names if stored."""
    with RUN_PREDICTIONS_FORMAT.reading(path) as stored:
        films = {key: np.array(rows, float).reshape(-1, 2) for key, rows in stored["films"].items()}
        return films, stored.get("landmarks")
