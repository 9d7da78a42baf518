"""Labels in JSON: Aariz, COCO keypoints, LabelMe points, and our own results."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from cjl_mm._limits import LimitError, load_json
from cjl_mm.exceptions import LabelError
from cjl_mm.imaging import Size
from cjl_mm.io.labels.record import GIVE_A_FORMAT, Entry, Mark
from cjl_mm.io.results import read_result

LABELME_ORIGIN = 0.5  # LabelMe counts from a pixel's corner, we from its centre


def parse_json(path: Path, text: str) -> list[Entry]:
    """Read labels in any of the JSON formats, which their keys tell apart."""
    try:
        stored = load_json(text)
        for key, parse in _PARSER_BY_KEY.items():
            if key in stored:
                return parse(path, stored)
    except LimitError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LabelError(
            f"{path}: malformed labels ({cause}); correct or export them again"
        ) from error
    raise LabelError(f"{path}: no labels found; {GIVE_A_FORMAT}")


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
    entry = Entry(str(stored.get("imagePath") or path.name), [], _spacing(stored.get("spacing_mm")))
    entry.declared_size = _size(stored.get("imageWidth"), stored.get("imageHeight"))
    for number, shape in enumerate(stored["shapes"], start=1):
        if (kind := shape.get("shape_type")) in ("point", "circle"):
            x, y = shape["points"][0]  # a circle's centre comes first
            origin = f"{path}, shape {number}"
            entry.marks.append(_mark(shape["label"], x, y, origin, LABELME_ORIGIN))
        else:
            entry.left_out += (f"{shape.get('label')} (a {kind or 'polygon'})",)
    return [entry]


def _coco(path: Path, stored: Any) -> list[Entry]:
    entries = {
        image["id"]: Entry(
            str(image["file_name"]),
            [],
            _spacing(image.get("spacing")),
            declared_size=_size(image.get("width"), image.get("height")),
        )
        for image in stored["images"]
    }
    names = {category["id"]: category.get("keypoints") for category in stored.get("categories", ())}
    for number, annotation in enumerate(stored["annotations"], start=1):
        entry = entries[annotation["image_id"]]
        if not (values := annotation.get("keypoints")):
            entry.left_out += ("a box without keypoints",)
            continue
        own_names = names.get(annotation.get("category_id")) or range(len(values) // 3)
        for name, x, y, shown in zip(
            own_names, values[::3], values[1::3], values[2::3], strict=True
        ):
            x, y = (x, y) if float(shown) else (None, None)
            entry.marks.append(_mark(name, x, y, f"{path}, annotation {number}"))
    return list(entries.values())


def _spacing(stored: Any) -> tuple[float, float] | None:
    if not stored:
        return None
    x, y = map(float, stored if isinstance(stored, list) else [stored] * 2)
    if not (0 < x < math.inf and 0 < y < math.inf):
        raise ValueError(f"{stored} is not a spacing")
    return x, y


def _size(width: Any, height: Any) -> Size | None:
    return (int(width), int(height)) if width and height else None


def _result(path: Path, _: Any) -> list[Entry]:
    result = read_result(path)
    marks = [Mark(it.name, it.x, it.y, str(path)) for it in result.landmarks if it.seen]
    image, size = str(result.image or path.name), _size(result.width, result.height)
    entry = Entry(image, marks, result.spacing_mm, declared_size=size)
    entry.pixel_aspect_ratio, entry.result = result.pixel_aspect_ratio, replace(result, contours=())
    return [entry]


_PARSER_BY_KEY = dict(shapes=_labelme, annotations=_coco, format_version=_result, landmarks=_aariz)
