"""Read the ruler that a cephalostat shows in front of the forehead, by its evenly spaced ticks.

The skull's size tells where to look, and whether the ticks are one or two millimetres apart. It has
no other part in the spacing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from cjl_mm.anatomy import Schema, orientation_of
from cjl_mm.imaging import transform_points, view_matrix, warp
from cjl_mm.io import RulerReading

PIXELS_PER_MM = 6  # of the picture, within the range below

_SCALE_RANGE = (0.8, 1.25)  # narrow enough that one size of tick cannot pass for the other
_TICKS_MM = (1, 2)
_PERIODS = 8  # that are tried for each size
_STRIP = 9  # pixels; the width over which a tick is averaged
_COLUMN_STEP = 3
_WINDOW = 7  # periods, over which a wave is measured
_LEAST_PERIODS = 10  # a shorter notched bar need not be a ruler
_FINEST_PERIOD = 2.5  # film pixels; finer ticks may be aliases
_TILTS = np.radians(np.arange(-12, 13, 1.5))
_LEAST_AMPLITUDE = 1.5  # grey levels
_LEAST_CONTRAST = 3  # over the strips beside it, which scan lines and JPEG blocks cross too
_BESIDE = np.r_[-40:-20, 20:40]  # columns: 10 to 20 mm
_LEAST_REPETITION = 0.7  # the correlation of a run with itself, one tick further on

_TYPICAL_SN_MM = 64  # by the rulers of four devices
_CENTRE_FROM_N_MM, _FIELD_MM = (25, -25), (110, 150)  # the region that is searched
_TURNS = (0, -20, 20, 90)  # degrees; most rulers stand upright


class Ticks(NamedTuple):
    """Two ticks of a run, as (x, y), and the millimetres between them."""

    start: np.ndarray
    end: np.ndarray
    mm: float


class _Candidate(NamedTuple):
    strength: float
    place: tuple[int, int]
    period: float
    tick_mm: int


def find_ticks(picture: np.ndarray, film_pixel: float) -> Ticks | None:
    """Return the clearest run of ticks. ``film_pixel`` is the size here of a pixel of the film."""
    strips = cv2.blur(picture, (_STRIP, 1))
    candidates = sorted(
        _candidates(np.ascontiguousarray(strips[:, ::_COLUMN_STEP]), film_pixel), reverse=True
    )
    return next(filter(None, (_follow(strips, candidate) for candidate in candidates[:3])), None)


def _candidates(strips: np.ndarray, film_pixel: float) -> Iterator[_Candidate]:
    """Yield, for each period, the place where the picture is most like a wave of that length."""
    for tick_mm in _TICKS_MM:
        for period in tick_mm * PIXELS_PER_MM * np.geomspace(*_SCALE_RANGE, _PERIODS):
            if period < _FINEST_PERIOD * film_pixel:
                continue
            amplitude, purity = _waves(strips, period)
            strength = np.sqrt(amplitude) * purity**2
            row, column = np.unravel_index(strength.argmax(), strength.shape)
            beside = amplitude[row, (column + _BESIDE).clip(0, strips.shape[1] - 1)]
            # The ruler may stand at the film's edge, with nothing on its other side.
            floor = _LEAST_CONTRAST * np.median(beside.reshape(2, -1), axis=1).max()
            if amplitude[row, column] > max(floor, _LEAST_AMPLITUDE):
                place = int(column) * _COLUMN_STEP, int(row)
                yield _Candidate(float(strength[row, column]), place, period, tick_mm)


def _waves(columns: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a wave's local amplitude down each column, and its share of the variation there."""
    detail, window = _detail(columns, period), (1, round(_WINDOW * period))
    phases = (2 * np.pi / period * np.arange(len(columns), dtype=np.float32))[:, None]
    cos, sin = (
        cv2.blur(detail * wave(phases).astype(np.float32), window) for wave in (np.cos, np.sin)
    )
    power = 2 * (cos * cos + sin * sin)
    return np.sqrt(2 * power), power / (cv2.blur(detail * detail, window) + 0.1)


def _detail(columns: np.ndarray, period: float) -> np.ndarray:
    return columns - cv2.GaussianBlur(columns, (1, 0), 0, sigmaY=period / 2)


def _follow(strips: np.ndarray, candidate: _Candidate) -> Ticks | None:
    """Follow a candidate's ticks in the direction in which they last longest, and count them."""
    steps = np.arange(-len(strips) // 2, len(strips) // 2)
    directions = np.stack([np.sin(_TILTS), np.cos(_TILTS)])
    x, y = (np.reshape(candidate.place, (2, 1, 1)) + directions[:, None] * steps[:, None]).astype(
        np.float32
    )
    profiles = cv2.remap(strips, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    amplitude, purity = _waves(profiles, candidate.period)
    middle = len(steps) // 2
    is_ticks = (amplitude > 0.6 * amplitude[middle].max()) & (purity > 0.4 * purity[middle].max())
    runs = [_run_through(column, middle) for column in is_ticks.T]
    best = max(range(len(runs)), key=lambda tilt: amplitude[runs[tilt], tilt].sum())
    run = _detail(profiles, candidate.period)[runs[best], best]
    if len(run) < _LEAST_PERIODS * candidate.period:
        return None
    period, first = _exact_wave(run, candidate.period)
    scale, count = period / (candidate.tick_mm * PIXELS_PER_MM), int((len(run) - first) / period)
    if (
        not _SCALE_RANGE[0] < scale < _SCALE_RANGE[1]
        or _repetition(run, period) < _LEAST_REPETITION
    ):
        return None
    along = steps[runs[best].start] + first + np.array([0, count * period])
    start, end = np.add(candidate.place, along[:, None] * directions[:, best])
    return Ticks(start, end, count * candidate.tick_mm)


def _run_through(mask: np.ndarray, middle: int) -> slice:
    gaps = np.r_[-1, np.flatnonzero(~mask), len(mask)]
    return slice(gaps[gaps <= middle].max() + 1, gaps[gaps >= middle].min())


def _exact_wave(run: np.ndarray, about: float) -> tuple[float, float]:
    """Return the period that fits a run best, and the position of its first dark tick."""
    periods = about * np.geomspace(0.88, 1.14, 500)
    waves = np.exp(-2j * np.pi * np.arange(len(run)) / periods[:, None])
    spectrum = waves @ (run * np.hanning(len(run)))
    best = np.abs(spectrum).argmax()
    return periods[best], (0.5 - np.angle(spectrum[best]) / (2 * np.pi)) * periods[best]


def _repetition(run: np.ndarray, period: float) -> float:
    """Tell ticks from an overtone of coarser marks, which does not repeat with its own period."""
    positions = np.arange(len(run) - period)
    return float(
        np.corrcoef(run[: len(positions)], np.interp(positions + period, np.arange(len(run)), run))[
            0, 1
        ]
    )


def read_ruler(
    film: np.ndarray, points: np.ndarray, schema: Schema, pixel_aspect_ratio: float = 1
) -> RulerReading | None:
    """Return the ends of a run of ticks and its length, or None unless the reading is certain."""
    shape = 1, pixel_aspect_ratio
    orientation, length = orientation_of(points * shape, schema), schema.ruler_length(points, shape)
    if schema.ruler is None or orientation is None or not length > 0:
        return None
    to_upright = orientation.matrix((1, 1)).round() @ np.diag([*shape, 1])
    pixels_per_mm = length / _TYPICAL_SN_MM
    nasion = transform_points(to_upright, points[schema.index(schema.ruler.landmarks[1])])
    centre = nasion + np.multiply(_CENTRE_FROM_N_MM, pixels_per_mm)
    size = _FIELD_MM[0] * PIXELS_PER_MM, _FIELD_MM[1] * PIXELS_PER_MM
    for degrees in _TURNS:
        zoom = PIXELS_PER_MM / pixels_per_mm
        matrix = view_matrix(centre, zoom, size, degrees) @ to_upright
        if ticks := find_ticks(warp(film, matrix, size), film_pixel=zoom):
            ends = transform_points(np.linalg.inv(matrix), [ticks.start, ticks.end]).round(2)
            start, end = ((x, y) for x, y in ends.tolist())
            return RulerReading(start, end, ticks.mm)
    return None
