"""Draw an anatomy's mean shape, with its contours and pairs, on the mean of its films."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cjl_mm.anatomy import Schema, contour_spans
from cjl_mm.imaging import Size, fit_matrix, standardise, transform_points, warp
from cjl_mm.io import LabelledFilm, atomic_path, read_film
from cjl_mm.planning.shape import alignment
from cjl_mm.reporting.overlay import is_named

_SIDE = 600  # pixels
_MOST_FILMS = 100


def draw_mean_shape(
    path: Path, films: Sequence[LabelledFilm], schema: Schema, shape: np.ndarray, film_size: Size
) -> None:
    """Write the picture. ``shape`` is in the pixels of a film of ``film_size``."""
    width, height = (round(_SIDE * side / max(film_size)) for side in film_size)
    to_picture = fit_matrix(film_size, (width, height))
    mean = np.zeros((height, width))
    for film in films[:: -(-len(films) // _MOST_FILMS)]:
        matrix = to_picture @ alignment(film.points(schema), shape)
        mean += standardise(warp(read_film(film.path).pixels, matrix, (width, height)))
    points = transform_points(to_picture, shape)

    axes = (figure := Figure((width / 90, height / 90))).add_axes((0, 0, 1, 1))
    axes.imshow(mean, cmap="gray")
    for pair in schema.pairs:
        axes.plot(*points[schema.indices(pair)].T, color="white", lw=0.5, alpha=0.4)
    for spans in contour_spans(schema, points):
        axes.plot(*spans.reshape(-1, 2).T, lw=1.5)
    axes.scatter(points[:, 0], points[:, 1], s=7, c="yellow", zorder=3)
    for name, (x, y) in zip(schema.names, points, strict=True):
        if is_named(name, len(schema)):
            box = dict(facecolor="black", alpha=0.6, pad=1, lw=0)
            axes.text(x + 5, y + 5, name, color="white", size=8, bbox=box, parse_math=False)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    with atomic_path(path) as partial:
        figure.savefig(partial, format="png", dpi=100)
