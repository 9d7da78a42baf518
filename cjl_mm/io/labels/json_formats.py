"""Labels in JSON: Aariz, COCO keypoints, LabelMe points, and our own results."""

from pathlib import Path
from typing import Any

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.labelme import parse_labelme
from cjl_mm.io.labels.record import (
    GIVE_A_FORMAT,
    Entry,
    Mark,
    malformed_labels,
    stated_size,
    stated_spacing,
)
from cjl_mm.io.labels.records import entry_of, read_record
from cjl_mm.limits import load_json


def parse_json(path: Path, text: str, schema: Schema) -> list[Entry]:
    """Read labels in any of the JSON formats, which their keys tell apart."""
    with malformed_labels(path):
        stored = load_json(text)
        if "shapes" in stored:
            return parse_labelme(path, stored)
        if "annotations" in stored:
            return _coco(path, stored)
        if "format_version" in stored:
            return [entry_of(path, read_record(path, schema))]
        if "landmarks" in stored:
            return _aariz(path, stored)
    raise LabelError(f"{path}: no labels found; {GIVE_A_FORMAT}")


def _aariz(path: Path, stored: Any) -> list[Entry]:
    marks = [
        Mark.of(
            landmark["symbol"],
            landmark["value"]["x"],
            landmark["value"]["y"],
            f"{path}, landmark {number}",
        )
        for number, landmark in enumerate(stored["landmarks"], start=1)
    ]
    return [Entry(path.name, marks)]


def _coco(path: Path, stored: Any) -> list[Entry]:
    entries = {
        image["id"]: Entry(
            str(image["file_name"]),
            [],
            stated_spacing(image.get("spacing")),
            declared_size=stated_size(image.get("width"), image.get("height")),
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
            entry.marks.append(Mark.of(name, x, y, f"{path}, annotation {number}"))
    return list(entries.values())
