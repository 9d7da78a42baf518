"""Find an anatomy's contours and its left and right pairs: by name, and checked by its shape."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from cjl_mm.anatomy import Contour
from cjl_mm.imaging import fit_similarity, rms_radius, transform_points

_NUMBERED = re.compile(r"(?P<series>.*?)[\s_.-]*(?P<number>\d+)")
# A side is a word or a letter of its own, as in left_eye, L_lung, hipR or RightKnee.
_SIDE = re.compile(r"(?i:(?<![a-z])(left|right|l|r)(?![a-z]))|Left|Right|(?<=[a-z])[LR]$")
_LEAST_ON_A_CONTOUR = 4
_SHARPEST_TYPICAL_TURN = 60  # degrees; points that lie along a curve turn less
_LONGEST_CLOSING_STEP = 2  # times the longest other step
_MIRROR_TOLERANCE = 0.15  # RMS radii between a landmark's mirror image and its partner


def mean_shape(shapes: np.ndarray) -> np.ndarray:
    """Align (N, K, 2) labels, in which a missing one is NaN, and return their (K, 2) mean."""
    mean = np.nanmedian(shapes, axis=0)
    return np.nanmean([transform_points(alignment(it, mean), it) for it in shapes], axis=0)


def alignment(points: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Return the transform that lays one film's labels over the mean shape, if they tell one."""
    known = np.isfinite(points + mean).all(axis=1)
    return fit_similarity(points[known], mean[known]) if known.sum() > 2 else np.eye(3)


def find_contours(names: Sequence[str], shape: np.ndarray) -> Iterator[Contour]:
    """Yield a contour for each series of numbered names whose points run along a curve."""
    series = defaultdict(list)
    for index, name in enumerate(names):
        if found := _NUMBERED.fullmatch(name):
            series[found["series"] or "outline"].append((int(found["number"]), index))
    for title, members in series.items():
        indices = [index for _, index in sorted(members)]
        if len(indices) < _LEAST_ON_A_CONTOUR:
            continue
        steps = np.diff(points := shape[indices], axis=0) @ (1, 1j)
        turns = np.degrees(np.angle(steps[1:] * steps[:-1].conj()))
        if np.median(abs(turns)) > _SHARPEST_TYPICAL_TURN:
            continue
        gap = np.linalg.norm(points[-1] - points[0])
        comes_round = abs(turns.sum()) > 135 or gap < abs(steps).sum() / 4
        closed = bool(comes_round and gap < _LONGEST_CLOSING_STEP * abs(steps).max())
        yield Contour(title, tuple(names[index] for index in indices), closed=closed)


def find_pairs(names: Sequence[str], shape: np.ndarray) -> list[tuple[str, str]]:
    """Return the landmarks that a mirror swaps, and paired with themselves those on the midline.

    Two names that differ only by their side are a pair if the shape agrees. Where two outlines
    have unequal numbers of points, it agrees for the first few only.
    """
    sides: dict[str, dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(names):
        if side := _SIDE.search(name):
            rest = name[: side.start()] + name[side.end() :]
            sides[rest.casefold()][side[0][0].casefold()] = index
    named = [(it["r"], it["l"]) for it in sides.values() if len(it) == 2]
    if not named:
        return []
    midline = np.median(shape[np.array(named), 0].mean(axis=1))
    mirrored = shape * (-1, 1) + (2 * midline, 0)
    unsided = [
        (index, index)
        for index, name in enumerate(names)
        if not (_SIDE.search(name) or _NUMBERED.fullmatch(name))
    ]
    tolerance = _MIRROR_TOLERANCE * rms_radius(shape)
    return [
        (names[one], names[other])
        for one, other in named + unsided
        if np.linalg.norm(mirrored[one] - shape[other]) < tolerance
    ]
