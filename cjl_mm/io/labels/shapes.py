"""The shape that a set of labels shares, and the films whose points stray from it.

Shapes are (N, K, 2) arrays of N films' points, with NaN where a landmark is not labelled.
"""

import warnings

import numpy as np

from cjl_mm.imaging import distances_between, rms_radius, transform_points

# Distances are in RMS radii of the shape.
_LEAST_STRAY, _STRAY_PER_USUAL = 0.3, 3.5
_LEAST_SWAP, _NEARER_BY = 0.5, 0.4
_MOST_CANDIDATES = 30  # for the typical film


def mean_shape(shapes: np.ndarray) -> np.ndarray:
    """Align the shapes, and return their (K, 2) mean at their median place, size and angle."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of a landmark that no film has
        mean = shapes[_typical(shapes)]
        for average in (np.nanmedian, np.nanmean):
            mean = average(_moved(shapes, alignments(shapes, mean)), axis=0)
        return transform_points(_to_usual_place(mean, shapes), mean)


def alignments(
    shapes: np.ndarray, mean: np.ndarray, may_mirror: bool = False, least: int = 3
) -> np.ndarray:
    """Return the (N, 3, 3) similarities that lay the shapes over a mean shape.

    A shape with fewer than the ``least`` points stays where it is. Any two fit exactly, so they
    tell nothing of a shape.
    """
    known = np.isfinite(shapes + mean).all(axis=2)
    counts = known.sum(axis=1, keepdims=True)
    # As complex numbers, a turn with a zoom is one factor, which least squares give directly.
    source, target = (np.where(known, it @ (1, 1j), 0) for it in (shapes, mean))
    start, end = (it.sum(axis=1, keepdims=True) / counts.clip(1) for it in (source, target))
    source, target = (source - start) * known, (target - end) * known
    turn, mirrored_turn = ((it * target).sum(axis=1) for it in (source.conj(), source))
    side = np.where(may_mirror & (abs(mirrored_turn) > 1.001 * abs(turn)), -1, 1)
    turn = np.where(side < 0, mirrored_turn, turn) / (abs(source) ** 2).sum(axis=1).clip(1e-12)
    shift = end[:, 0] - turn * (start[:, 0].real + 1j * side * start[:, 0].imag)
    columns = np.stack([turn, 1j * side * turn, shift], axis=1)
    matrices = np.stack([columns.real, columns.imag, np.tile([0, 0, 1], (len(turn), 1))], axis=1)
    matrices[(counts[:, 0] < least) | (turn == 0)] = np.eye(3)
    return matrices


def strays(shapes: np.ndarray, may_mirror: bool) -> dict[int, int]:
    """Map each film whose shape is far from the others' to the landmark that fits worst."""
    mean = mean_shape(shapes)
    aligned = _moved(shapes, alignments(shapes, mean, may_mirror))
    misses = np.linalg.norm(aligned - mean, axis=2) / rms_radius(mean)
    misses[np.isfinite(misses).sum(axis=1) < 3] = 0  # too few points to align
    worst = np.nan_to_num(misses).max(axis=1)
    limit = max(_LEAST_STRAY, _STRAY_PER_USUAL * float(np.median(worst)))
    return {int(film): int(np.nanargmax(misses[film])) for film in np.flatnonzero(worst > limit)}


def reordered(shapes: np.ndarray) -> dict[int, list[int]]:
    """Map each film whose points lie as usual, but under each other's names, to those points.

    An alignment would hide this wherever a turn exchanges them, as it does a diameter's ends.
    """
    typical = shapes[_typical(shapes)]
    swapped, fitting = {}, 0
    for film, points in enumerate(shapes):
        (known,) = np.isfinite(points + typical).all(axis=1).nonzero()
        if len(known) < 2:
            fitting += 1
            continue
        distances = distances_between(*(_normalised(it[known]) for it in (points, typical)))
        (far,) = (distances.diagonal() > _LEAST_SWAP).nonzero()
        places = distances[far].argmin(axis=1)
        is_near = distances[far, places] < _NEARER_BY * distances[far, far]
        if is_near.all() and set(places) == set(far):
            fitting += 1
            if len(far):
                swapped[film] = known[far].tolist()
    # Where specimens lie at any angle, some fall on each other's places by chance.
    return swapped if fitting > 0.7 * len(shapes) else {}


def _moved(shapes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    return shapes @ matrices[:, :2, :2].transpose(0, 2, 1) + matrices[:, None, :2, 2]


def _typical(shapes: np.ndarray) -> int:
    """Return the index of a well-labelled film that many others lie close to."""
    counts = np.isfinite(shapes).all(axis=2).sum(axis=1)
    candidates = np.argsort(-counts, kind="stable")[:_MOST_CANDIDATES]
    candidates = candidates[counts[candidates] >= np.median(counts[candidates])]
    normalised = np.array([_normalised(shapes[film]) for film in candidates])
    apart = np.nansum(np.linalg.norm(normalised[:, None] - normalised, axis=3), axis=2)
    return int(candidates[np.quantile(apart, 0.4, axis=1).argmin()])


def _normalised(points: np.ndarray) -> np.ndarray:
    return (points - np.nanmean(points, axis=0)) / rms_radius(points)


def _to_usual_place(mean: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Return the transform that gives a shape the films' median place, size and turn."""
    onto_films = np.linalg.inv(alignments(shapes, mean))
    turns = onto_films[:, 0, 0] + 1j * onto_films[:, 1, 0]
    turn = np.median(abs(turns)) * np.exp(1j * np.median(np.angle(turns)))
    centre = np.nanmean(mean, axis=0)
    matrix = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])
    usual = np.median([transform_points(it, centre) for it in onto_films], axis=0)
    matrix[:2, 2] = usual - transform_points(matrix, centre)
    return matrix
