"""An anatomy's mean shape: its contours, its left and right pairs, and its picture.

Contours and pairs are found by name, and checked by the shape.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cjl_mm.anatomy import Contour, Schema, contour_spans
from cjl_mm.imaging import (
    Size,
    fit_matrix,
    rms_radius,
    standardise,
    transform_points,
    warp,
)
from cjl_mm.io import LabelledFilm, atomic_path, read_film
from cjl_mm.io.labels.shapes import alignments
from cjl_mm.io.labels.tps import CURVE_NAME
from cjl_mm.reporting.overlay import is_named

_NUMBERED = re.compile(r"(?P<series>.*?)[\s_.-]*(?P<number>\d+)")
# A side is a word or a letter of its own, as in left_eye, L_lung, hipR or RightKnee.
_SIDE = re.compile(r"(?i:(?<![a-z])(left|right|l|r)(?![a-z]))|Left|Right|(?<=[a-z])[LR]$")
_LEFT_OF = dict(right="left", rechts="links", droit="gauche", dexter="sinister", dex="sin", r="l")
_RIGHT = re.compile(r"right|rechts|droit|dexter|dex|(?<![a-z])r|r(?![a-z])")
_LEAST_ON_A_CONTOUR = 4
_SHARPEST_TYPICAL_TURN = 60  # degrees; points that lie along a curve turn less
_LONGEST_CLOSING_STEP = 2  # times the longest other step
_MIRROR_TOLERANCE = 0.15  # RMS radii between a landmark's mirror image and its partner
_PICTURE_SIDE = 600  # pixels
_MOST_FILMS = 100


def find_contours(names: Sequence[str], shape: np.ndarray) -> Iterator[Contour]:
    """Yield a contour for each series of numbered names whose points run along a curve."""
    series = defaultdict(list)
    for index, name in enumerate(names):
        if found := _NUMBERED.fullmatch(name):
            series[found["series"] or "outline"].append((int(found["number"]), index))
    for title, members in series.items():
        indices = [index for _, index in sorted(members)]
        is_drawn = CURVE_NAME.fullmatch(title)  # as a curve, in tpsDig
        if len(indices) < (3 if is_drawn else _LEAST_ON_A_CONTOUR):
            continue
        steps = np.diff(points := shape[indices], axis=0) @ (1, 1j)
        turns = np.degrees(np.angle(steps[1:] * steps[:-1].conj()))
        if np.median(abs(turns)) > _SHARPEST_TYPICAL_TURN and not is_drawn:
            continue
        gap = np.linalg.norm(points[-1] - points[0])
        comes_round = abs(turns.sum()) > 135 or gap < abs(steps).sum() / 4
        longest_gap = abs(steps).max() * (1 if is_drawn else _LONGEST_CLOSING_STEP)
        closed = bool(comes_round and gap < longest_gap)
        yield Contour(title, tuple(names[index] for index in indices), closed=closed)


def count_crowded(schema: Schema, shape: np.ndarray, within: float) -> int:
    """Count the landmarks of those contours whose points typically lie ``within`` of the next."""
    crowded: set[int] = set()
    for contour in schema.contours:
        indices = schema.indices(contour.landmarks)
        if np.median(np.linalg.norm(np.diff(shape[indices], axis=0), axis=1)) < within:
            crowded.update(indices)
    return len(crowded)


def find_pairs(names: Sequence[str], shape: np.ndarray) -> list[tuple[str, str]]:
    """Return the landmarks that a mirror swaps, and paired with themselves those on the midline.

    Two names that differ only by their side are a pair if the shape agrees. Where two outlines
    have unequal numbers of points, it agrees for the first few only.
    """
    index_of = {name.casefold(): index for index, name in enumerate(names)}
    named = [
        (index, partner)
        for name, index in index_of.items()
        for partner in [index_of[it] for it in _on_the_left(name) if it in index_of][:1]
    ]
    if not named:
        return []
    midline = np.median(shape[np.array(named), 0].mean(axis=1))
    mirrored = shape * (-1, 1) + (2 * midline, 0)
    unsided = [
        (index, index)
        for index, name in enumerate(names)
        if not (index in np.ravel(named) or _SIDE.search(name) or _NUMBERED.fullmatch(name))
    ]
    tolerance = _MIRROR_TOLERANCE * rms_radius(shape)
    return [
        (names[one], names[other])
        for one, other in named + unsided
        if np.linalg.norm(mirrored[one] - shape[other]) < tolerance
    ]


def _on_the_left(name: str) -> Iterator[str]:
    """Yield what a name in lower case would be on the left side, if it is of the right one."""
    for side in _RIGHT.finditer(name):
        yield name[: side.start()] + _LEFT_OF[side[0]] + name[side.end() :]


def draw_mean_shape(
    path: Path, films: Sequence[LabelledFilm], schema: Schema, shape: np.ndarray, film_size: Size
) -> None:
    """Write the picture. ``shape`` is in the pixels of a film of ``film_size``."""
    width, height = (round(_PICTURE_SIDE * side / max(film_size)) for side in film_size)
    to_picture = fit_matrix(film_size, (width, height))
    mean = np.zeros((height, width))
    for film in films[:: -(-len(films) // _MOST_FILMS)]:
        matrix = to_picture @ alignments(film.points(schema)[None], shape, least=2)[0]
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
