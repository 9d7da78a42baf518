"""Label files that hold one film each."""

import json
import math
from pathlib import Path

from cjl_mm.anatomy.schema import load_schema
from cjl_mm.exceptions import LabelError, SchemaError
from cjl_mm.io.labels.record import LabelledFilm, Point
from cjl_mm.io.results import read_result
from cjl_mm.io.text import read_text

_ISBI = load_schema("isbi19")
_AARIZ = load_schema("aariz29")


def read_label_file(path: Path) -> LabelledFilm:
    """An ISBI text file, an Aariz JSON file or a result of ``cjl predict``, told by content."""
    text = read_text(path)
    if not text.lstrip().startswith("{"):
        return LabelledFilm(path, read_isbi_labels(path))
    if '"format_version"' not in text:
        return LabelledFilm(path, read_aariz_labels(path))
    result = read_result(path)
    return LabelledFilm(
        path, {each.name: (each.x, each.y) for each in result.landmarks}, result.spacing_mm
    )


def read_isbi_labels(path: Path) -> dict[str, Point]:
    """19 lines of ``x,y``. The official files go on with eight class lines, which are skipped."""
    numbered = enumerate(read_text(path).splitlines(), start=1)
    lines = [(number, line) for number, line in numbered if line.strip()]
    points = []
    for position, (number, line) in enumerate(lines):
        if position >= len(_ISBI) and "," not in line:
            continue
        try:
            points.append(_point(*line.split(",")))
        except (TypeError, ValueError):
            raise LabelError(f"{path}, line {number}: {line!r} is no point; write x,y") from None
    if len(points) != len(_ISBI):
        raise LabelError(f"{path}: has {len(points)} points; an ISBI file needs {len(_ISBI)}")
    return dict(zip(_ISBI.names, points, strict=True))


def read_aariz_labels(path: Path) -> dict[str, Point]:
    """JSON with ``landmarks``, each of which has a ``symbol`` and a ``value`` with x and y."""
    try:
        entries = json.loads(read_text(path))["landmarks"]
        points = {
            _AARIZ.names[_AARIZ.index(each["symbol"])]: _point(
                each["value"]["x"], each["value"]["y"]
            )
            for each in entries
        }
        if len(points) != len(entries):
            raise ValueError("a landmark is given twice")
    except (KeyError, TypeError, ValueError, SchemaError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LabelError(f"{path}: no Aariz label file ({cause}); mend or restore it") from error
    return points


def _point(x: str | float, y: str | float) -> Point:
    point = float(x), float(y)
    if not all(map(math.isfinite, point)):
        raise ValueError(f"{point} is no position")
    return point
