"""The atlas and its tracer: averages of Aariz training films (Khalid et al. 2025, CC BY 4.0)."""

import json
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from cjl_mm.anatomy import ShapeModel, Tracer
from cjl_mm.exceptions import ModelError
from cjl_mm.imaging import centre_of, morph, rms_radius, size_of, transform_points, view_matrix
from cjl_mm.io.atomic import atomic_path, write_atomically
from cjl_mm.io.films.reader import read_film
from cjl_mm.io.labels.entries import LabelledFilm
from cjl_mm.json_format import JsonFormat
from cjl_mm.resources import ASSETS_DIR

ATLAS_IMAGE = ASSETS_DIR / "atlas.png"
SHAPE_MODEL_FILE = ASSETS_DIR / "shape.json"
ATLAS_LABELS = ASSETS_DIR / "atlas.json"

TRACER_FILE = "tracer.json"

_FORMAT = JsonFormat("tracer", 1, ModelError, "make it again with tools/fit_tracer.py")
_PROFILE_UNIT = 1000  # whole numbers keep the file small


def load_atlas() -> LabelledFilm:
    """Return the path and the landmarks of the atlas, an average of many films."""
    stored = json.loads(ATLAS_LABELS.read_bytes())
    landmarks = {name: (x, y) for name, (x, y) in stored["landmarks"].items()}
    return LabelledFilm(ATLAS_IMAGE, landmarks, tuple(stored["spacing_mm"]), device="atlas")


def write_atlas_warp(path: Path, seed: int) -> LabelledFilm:
    """Write the atlas with a random framing and face shape, and return its labels."""
    random = np.random.default_rng(seed)
    atlas = load_atlas()
    pixels = read_film(atlas.path).pixels
    points = np.array(list(atlas.landmarks.values()))
    radius = rms_radius(points)

    size = int(random.integers(400, 480)), int(random.integers(480, 560))
    zoom = random.uniform(0.9, 1.05) * size[1] / len(pixels)
    centre = centre_of(size_of(pixels)) + random.normal(0, 0.06 * radius, 2)
    # Long waves move neighbours together, so that the image never folds.
    waves = np.sin(points / radius @ random.normal(0, 1.5, (2, 4)) + random.uniform(0, 7, 4))
    bent = points + waves @ random.normal(0, 0.03 * radius, (4, 2))
    moved = transform_points(view_matrix(centre, zoom, size, random.normal(0, 3)), bent)

    with atomic_path(path) as partial:
        Image.fromarray(morph(pixels, points, moved, size)).save(partial, compress_level=1)
    landmarks = {name: (x, y) for name, (x, y) in zip(atlas.landmarks, moved.tolist(), strict=True)}
    spacing = atlas.spacing_mm and (atlas.spacing_mm[0] / zoom, atlas.spacing_mm[1] / zoom)
    return LabelledFilm(path, landmarks, spacing, atlas.device)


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


@cache
def read_shape_model(path: Path = SHAPE_MODEL_FILE) -> ShapeModel:
    """Read the model of ordinary shapes, which ``tools/fit_priors.py`` writes."""
    return msgspec.json.decode(path.read_bytes(), type=ShapeModel)
