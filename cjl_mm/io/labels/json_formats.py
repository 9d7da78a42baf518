"""Labels in JSON: Aariz, COCO keypoints, LabelMe points, and our own results."""

import json
from pathlib import Path
from typing import Any

from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.record import Entry, Mark
from cjl_mm.io.results import read_result

LABELME_ORIGIN = 0.5  # LabelMe counts from a pixel's corner, we from its centre


def parse_json(path: Path, text: str) -> list[Entry]:
    """Read labels in any of the JSON formats, which their keys tell apart."""
    try:
        stored = json.loads(text)
        for key, parse in _PARSER_BY_KEY.items():
            if key in stored:
                return parse(path, stored)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LabelError(
            f"{path}: malformed labels ({cause}); correct or export them again"
        ) from error
    raise LabelError(f"{path}: no labels found; give Aariz, COCO keypoint or LabelMe JSON")


def _mark(name: Any, x: Any, y: Any, origin: str, shift: float = 0) -> Mark:
    x, y = (float("nan" if value is None else value) - shift for value in (x, y))
    return Mark(str(name), x, y, origin)


def _aariz(path: Path, stored: Any) -> list[Entry]:
    marks = [
        _mark(
            landmark["symbol"],
            landmark["value"]["x"],
            landmark["value"]["y"],
            f"{path}, landmark {number}",
        )
        for number, landmark in enumerate(stored["landmarks"], start=1)
    ]
    return [Entry(path.name, marks)]


def _labelme(path: Path, stored: Any) -> list[Entry]:
    marks = []
    for number, shape in enumerate(stored["shapes"], start=1):
        if shape.get("shape_type") == "point":
            ((x, y),) = shape["points"]
            marks.append(_mark(shape["label"], x, y, f"{path}, shape {number}", LABELME_ORIGIN))
    spacing = stored.get("spacing_mm")
    spacing = (float(spacing[0]), float(spacing[1])) if spacing else None
    return [Entry(str(stored.get("imagePath") or path.name), marks, spacing)]


def _coco(path: Path, stored: Any) -> list[Entry]:
    entries = {image["id"]: Entry(str(image["file_name"]), []) for image in stored["images"]}
    names = {category["id"]: category.get("keypoints", []) for category in stored["categories"]}
    for number, annotation in enumerate(stored["annotations"], start=1):
        values = annotation.get("keypoints", [])
        columns = zip(
            names[annotation["category_id"]], values[::3], values[1::3], values[2::3], strict=True
        )
        entries[annotation["image_id"]].marks += [
            _mark(name, x, y, f"{path}, annotation {number}")
            for name, x, y, shown in columns
            if float(shown)
        ]
    return list(entries.values())


def _result(path: Path, _: Any) -> list[Entry]:
    result = read_result(path)
    marks = [
        Mark(landmark.name, landmark.x, landmark.y, str(path)) for landmark in result.landmarks
    ]
    return [Entry(str(result.image or path.name), marks, result.spacing_mm)]


_PARSER_BY_KEY = dict(shapes=_labelme, annotations=_coco, format_version=_result, landmarks=_aariz)
