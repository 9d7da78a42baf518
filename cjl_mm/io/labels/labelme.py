"""LabelMe's files."""

from pathlib import Path
from typing import Any

from cjl_mm.io.labels.entries import Mark, ParsedLabels, stated_size, stated_spacing

LABELME_ORIGIN = 0.5  # LabelMe counts from a pixel's corner, we from its centre
AS_WRITTEN = "cjl_mm"  # the key of what we add to a file, as LabelMe keeps unknown keys


def parse_labelme(path: Path, stored: Any) -> list[ParsedLabels]:
    """Read points, and the centres of circles."""
    entry = ParsedLabels(
        str(stored.get("imagePath") or path.name),
        [],
        stated_spacing(stored.get("spacing_mm")),
        declared_size=stated_size(stored.get("imageWidth"), stored.get("imageHeight")),
        image_sha256=stored.get(AS_WRITTEN, {}).get("image_sha256"),
    )
    for number, shape in enumerate(stored["shapes"], start=1):
        if is_a_point(shape):
            x, y = shape["points"][0]  # a circle's centre comes first
            origin = f"{path}, shape {number}"
            entry.marks.append(Mark.of(shape["label"], x, y, origin, LABELME_ORIGIN))
        else:
            entry.left_out += (f"{shape.get('label')} (a {shape.get('shape_type') or 'polygon'})",)
    return [entry]


def is_a_point(shape: Any) -> bool:
    """Tell whether a shape marks one position."""
    return shape.get("shape_type") in ("point", "circle")
