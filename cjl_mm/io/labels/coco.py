"""COCO keypoints, as CVAT and COCO Annotator export them."""

from pathlib import Path
from typing import Any

from cjl_mm.io.labels.entries import (
    Mark,
    ParsedLabels,
    stated_size,
    stated_spacing,
)


def parse_coco(path: Path, stored: Any) -> list[ParsedLabels]:
    """Read every image of a file, with the keypoints of its annotations."""
    entries = {
        image["id"]: ParsedLabels(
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
