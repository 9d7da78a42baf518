"""What a user does to a results folder."""

import json
from functools import cache
from pathlib import Path

from cjl_mm import Detector
from cjl_mm.io import read_result
from cjl_mm.review import open_review
from cjl_mm.review.views import placement_of
from tests.helpers import cjl, rows

RULER = dict(start=[10, 20], end=[10, 120], mm=42)
CALIBRATE = dict(kind="calibration", before=None, after=RULER)
MARK_REVIEWED = dict(kind="reviewed", before=False, after=True)
default_detector = cache(Detector)


def predict(*flags, films="films"):
    return cjl("predict", films, "--out", "res", "--formats", "csv,sheet", *flags)


def report(*flags, out="reports"):
    return cjl("report", "res", "--out", out, "--formats", "csv,sheet,svg", *flags)


def review(film, *edits):
    with open_review(default_detector(), [Path(film)], Path("res")) as session:
        for edit in edits:
            session.edit(session.digests[0], edit)


def correct(stem, name="A", by=8):
    """Move a landmark in the page, and return its new x."""
    point = read_result(f"res/{stem}.json")[name]
    after = dict(x=round(point.x + by, 2), y=point.y, seen=True)
    film = Path("res", read_result(f"res/{stem}.json").path)
    review(film, dict(kind="landmark", name=name, before=placement_of(point), after=after))
    return after["x"]


def edit_json(path, change):
    change(stored := json.loads(Path(path).read_text()))
    Path(path).write_text(json.dumps(stored, indent=2))


def move_in_labelme(path, name, x):
    def change(stored):
        (shape,) = (shape for shape in stored["shapes"] if shape["label"] == name)
        shape["points"][0][0] = x + 0.5

    edit_json(path, change)


def move_in_json(path, name, x):
    edit_json(path, lambda it: next(p for p in it["landmarks"] if p["name"] == name).update(x=x))


def xs(folder, name="A"):
    """A landmark's x in a folder's table, by film."""
    found = [row for row in rows(Path(folder, "landmarks.csv")) if row["landmark"] == name]
    assert len(found) == len({row["image"] for row in found})
    return {row["image"]: float(row["x"]) for row in found}


def cell(folder, image, column, measurement=None):
    table = rows(Path(folder, "measurements.csv" if measurement else "study.csv"))
    (row,) = (it for it in table if it["image"] == image and it.get("measurement") == measurement)
    return row[column]
