"""The JSON files of the Aariz data set, one for each film."""

from pathlib import Path
from typing import Any

from cjl_mm.io.labels.entries import (
    Mark,
    ParsedLabels,
)


def parse_aariz(path: Path, stored: Any) -> list[ParsedLabels]:
    """Read one film's landmarks, by their symbols."""
    marks = [
        Mark.of(
            landmark["symbol"],
            landmark["value"]["x"],
            landmark["value"]["y"],
            f"{path}, landmark {number}",
        )
        for number, landmark in enumerate(stored["landmarks"], start=1)
    ]
    return [ParsedLabels(path.name, marks)]
