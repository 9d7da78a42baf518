"""The LabelMe file in which a record is offered for correction.

It also holds the points as they were written. So what a person has moved since is known, whatever
has happened to the record meanwhile.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.atomic import write_atomically
from cjl_mm.io.labels.entries import Point, malformed_labels
from cjl_mm.io.labels.labelme import AS_WRITTEN, LABELME_ORIGIN, is_a_point, parse_labelme
from cjl_mm.io.records.edits import stating
from cjl_mm.io.records.merging import Merge, merged, seen_points
from cjl_mm.io.records.migrations import merged_with_earlier_labelme
from cjl_mm.io.records.record import Result
from cjl_mm.io.text import read_text, within_limits
from cjl_mm.limits import load_json

_OUR_VERSION = "5.0.0"  # LabelMe puts its own in when it saves


def with_labelme_changes(result: Result, path: Path, schema: Schema) -> Merge:
    """Take into a result what a person has changed in its LabelMe file, or raise ``LabelError``."""
    stored = _load(path)
    with malformed_labels(path):
        (entry,) = parse_labelme(path, stored)
        points: dict[str, Point] = {}
        for mark in entry.marks:
            if (name := _landmark_named(mark.name, result, schema)) in points:
                raise LabelError(f"{mark.origin}: {name} is given twice; keep one")
            if name:
                points[name] = mark.x, mark.y
        if (written := stored.get(AS_WRITTEN)) is None:
            is_unsaved = stored.get("version") == _OUR_VERSION and read_text(path) == _as_text(
                stored
            )
            return merged_with_earlier_labelme(result, points, is_unsaved)
        if not result.film.had_file(entry.image_sha256):
            raise LabelError(f"{path}: shows another film than its result; move it away")
        merge = merged(result, written["points"], points)
        is_reviewed = bool((stored.get("flags") or {}).get("reviewed"))
        if written["reviewed"] == is_reviewed or result.reviewed == is_reviewed:
            return merge
    return Merge(
        merge.result.apply(stating(reviewed=is_reviewed)), [*merge.taken, "reviewed"], merge.unused
    )


def write_labelme(path: Path, result: Result, schema: Schema) -> None:
    """Offer a result's points for correction. Whatever else a person drew in the file stays."""
    before = _load(path) if path.exists() else {}
    shapes: dict[str, dict[str, Any]] = {
        point.name: dict(
            label=point.name,
            points=[[round(point.x + LABELME_ORIGIN, 2), round(point.y + LABELME_ORIGIN, 2)]],
            group_id=None,
            description="flagged for review" if point.review else "",
            shape_type="point",
            flags={},
        )
        for point in result.landmarks
        if point.seen
    }
    others = []
    for shape in before.get("shapes", ()):
        if not (name := is_a_point(shape) and _landmark_named(shape["label"], result, schema)):
            others.append(shape)
        elif name in shapes:
            shapes[name] = {**shape, "points": shapes[name]["points"], "shape_type": "point"}
    stored = {
        "version": _OUR_VERSION,
        "imageData": None,
        **before,
        "flags": {**(before.get("flags") or {}), "reviewed": result.reviewed},
        "shapes": [*shapes.values(), *others],
        "imagePath": path.with_suffix(".png").name,
        "imageHeight": result.height,
        "imageWidth": result.width,
        "spacing_mm": result.spacing_mm,
        AS_WRITTEN: dict(
            image_sha256=result.image_sha256,
            reviewed=result.reviewed,
            points=seen_points(result.landmarks),
        ),
    }
    if json.loads(text := _as_text(stored)) != before:
        write_atomically(path, text)


def film_of_labelme(path: Path) -> str | None:
    """Return the digest of the film that a file was written for, or None if it is not ours."""
    with suppress(LabelError, LookupError, TypeError):
        return str(_load(path)[AS_WRITTEN]["image_sha256"])
    with suppress(OSError), Image.open(path.with_suffix(".png")) as picture:
        return picture.info.get("image_sha256")  # where version 0.1 noted it
    return None


def _load(path: Path) -> Any:
    with within_limits(path), malformed_labels(path):
        return load_json(read_text(path))


def _as_text(stored: Any) -> str:
    return json.dumps(stored, indent=1) + "\n"


def _landmark_named(label: str, result: Result, schema: Schema) -> str | None:
    if any(point.name == label for point in result.landmarks):
        return label
    return None if (index := schema.find(str(label))) is None else schema.names[index]
