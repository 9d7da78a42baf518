"""The atlas: an average of the Aariz training films (Khalid et al. 2025, CC BY 4.0), no patient."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from cjl_mm.imaging import centre_of, morph, rms_radius, size_of, transform_points, view_matrix
from cjl_mm.io.atomic import atomic_path
from cjl_mm.io.films.reader import read_film
from cjl_mm.io.labels.record import LabelledFilm
from cjl_mm.resources import ASSETS_DIR

ATLAS_IMAGE = ASSETS_DIR / "atlas.png"
ATLAS_LABELS = ASSETS_DIR / "atlas.json"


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
