"""The file of a ``Tracer``: the outlines on the atlas, and the average profiles across them."""

from pathlib import Path

import numpy as np

from cjl_mm._versioned_json import JsonFormat
from cjl_mm.anatomy import Tracer
from cjl_mm.exceptions import ModelError
from cjl_mm.io.atomic import write_atomically

TRACER_FILE = "tracer.json"

_FORMAT = JsonFormat("tracer", 1, ModelError, "make it again with tools/fit_tracer.py")
_PROFILE_UNIT = 1000  # whole numbers keep the file small


def write_tracer(path: Path, tracer: Tracer, credit: str = "") -> None:
    """Write a tracer. ``credit`` names the films that it was fitted on."""
    outlines = [
        dict(
            name=name,
            leeway=tracer.leeways[name],
            points=curve.round(2).tolist(),
            profiles=(tracer.profiles[name] * _PROFILE_UNIT).round().astype(int).tolist(),
        )
        for name, curve in tracer.curves.items()
    ]
    landmarks = {name: place.tolist() for name, place in tracer.landmarks.items()}
    write_atomically(path, _FORMAT.dumps(dict(credit=credit, atlas=landmarks, outlines=outlines)))


def read_tracer(path: Path) -> Tracer:
    """Read a tracer's file."""
    with _FORMAT.reading(path) as stored:
        outlines = {outline["name"]: outline for outline in stored["outlines"]}
        return Tracer(
            {name: np.array([x, y], float) for name, (x, y) in stored["atlas"].items()},
            {name: np.array(it["points"], float) for name, it in outlines.items()},
            {name: float(it["leeway"]) for name, it in outlines.items()},
            {
                name: np.array(it["profiles"], np.float32) / _PROFILE_UNIT
                for name, it in outlines.items()
            },
        )
