"""The file in which a benchmark keeps one run's points."""

from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from cjl_mm.exceptions import RunError
from cjl_mm.json_format import JsonFormat

RUN_PREDICTIONS_FORMAT = JsonFormat("file of predictions", 1, RunError, "remove it and run again")


class _StoredRun(msgspec.Struct):
    films: dict[str, list[tuple[float | None, float | None]]]
    landmarks: list[str] | None = None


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
    with RUN_PREDICTIONS_FORMAT.reading(path) as fields:
        stored = msgspec.convert(fields, _StoredRun)
    return {key: np.array(rows, float) for key, rows in stored.films.items()}, stored.landmarks
