"""The file of a ``Tracer``: the outlines on the atlas, and the average profiles across them."""

from pathlib import Path

import msgspec
import numpy as np

from cjl_mm.anatomy import Tracer
from cjl_mm.exceptions import ModelError
from cjl_mm.io.atomic import write_atomically
from cjl_mm.json_format import JsonFormat

TRACER_FILE = "tracer.json"

_FORMAT = JsonFormat("tracer", 1, ModelError, "make it again with tools/fit_tracer.py")
_PROFILE_UNIT = 1000  # whole numbers keep the file small


class _StoredOutline(msgspec.Struct):
    name: str
    leeway: float
    points: list[tuple[float, float]]
    profiles: list[list[int]]


class _StoredTracer(msgspec.Struct):
    atlas: dict[str, tuple[float, float]]
    outlines: list[_StoredOutline]
    credit: str = ""


def write_tracer(path: Path, tracer: Tracer, credit: str = "") -> None:
    """Write a tracer. ``credit`` names the films that it was fitted on."""
    outlines = [
        _StoredOutline(
            name,
            tracer.leeways[name],
            curve.round(2).tolist(),
            (tracer.profiles[name] * _PROFILE_UNIT).round().astype(int).tolist(),
        )
        for name, curve in tracer.curves.items()
    ]
    landmarks = {name: place.tolist() for name, place in tracer.landmarks.items()}
    stored = _StoredTracer(landmarks, outlines, credit)
    write_atomically(path, _FORMAT.dumps(msgspec.to_builtins(stored)))


def read_tracer(path: Path) -> Tracer:
    """Read a tracer's file."""
    with _FORMAT.reading(path) as fields:
        stored = msgspec.convert(fields, _StoredTracer)
        return Tracer(
            {name: np.array(place) for name, place in stored.atlas.items()},
            {it.name: np.array(it.points) for it in stored.outlines},
            {it.name: it.leeway for it in stored.outlines},
            {it.name: np.array(it.profiles, np.float32) / _PROFILE_UNIT for it in stored.outlines},
        )
