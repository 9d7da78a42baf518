"""Pictures of a film: a result's overlay, legible at any size, and a comparison with labels."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from cjl_mm.anatomy import Schema, catmull_rom, contour_spans
from cjl_mm.imaging import (
    Ellipse,
    halved_toward,
    resample,
    rms_radius,
    size_of,
    transform_points,
    view_matrix,
)
from cjl_mm.io import CORRECTED, FoundLandmark, Result, atomic_path
from cjl_mm.reporting.tracing import planes_of, seen_points

Colour = tuple[int, int, int]

SURE, DOUBTFUL = (0, 230, 255), (255, 150, 0)
PLACED, UNSEEN, RULER = (110, 255, 130), (255, 90, 90), (255, 130, 255)
TRACING = (255, 235, 130)
_LEGEND = {
    SURE: "Ellipses: 90 % regions. Not a medical device.",
    DOUBTFUL: "Squares: check by eye.",
    PLACED: "Green: placed by a person.",
    UNSEEN: "Rings in brackets: not seen, and only a guess.",
}
_PLANE, _BLACK = (170, 225, 115), (0, 0, 0)
_DOT, _TEXT = 3.5, 20  # pixels
_SUBPIXEL_BITS = 4
_MOST_NAMES = 50
_TURNS = np.radians([0, 180, -45, 45, -135, 135, -90, 90])  # where a name may stand, the best first
_DIRECTIONS = (1.5 * np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)).clip(-1, 1)
_SQUARE = _DOT * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_CIRCLE = _DOT * Ellipse(1, 1, 0).outline(16)

_LONGER_SIDE = 1100
_COLOUR_STEP = 4  # Pillow tells no closer colours apart, when it looks for them in a palette

GREEN, RED = (40, 220, 70), (255, 50, 50)
_OPACITY = 0.55


def mark(landmark: FoundLandmark, result: Result) -> tuple[Colour, str]:
    """Return a landmark's colour and its label, which tell how far it can be trusted."""
    if not landmark.seen:
        return UNSEEN, f"({landmark.name})"
    if landmark.origin == CORRECTED:
        return PLACED, landmark.name
    if result.is_flagged(landmark):
        return DOUBTFUL, f"{landmark.name}?"
    return SURE, landmark.name


def draw_overlay(film: np.ndarray, result: Result, schema: Schema) -> np.ndarray:
    """Draw a result in RGB. Each landmark has the colour of its ``mark``, and a ruler shows."""
    ruler = result.calibration or result.ruler
    shown = np.concatenate([result.points, [ruler.start, ruler.end]]) if ruler else result.points
    picture, matrix = backdrop(film, shown)
    for ends in planes_of(result, schema).values():
        start, end = transform_points(matrix, ends)
        beyond = 0.08 * (end - start)
        draw_line(picture, np.array([start - beyond, end + beyond]), _PLANE)
    for contour in result.contours:
        for part in contour.seen_parts:
            draw_line(picture, transform_points(matrix, part), TRACING, 2)
    if not (result.contours or schema.is_cephalometric):  # nothing is traced, so splines stand in
        for spans in contour_spans(schema, transform_points(matrix, seen_points(result, schema))):
            for span in spans[np.isfinite(spans).all(axis=(1, 2))]:
                draw_line(picture, span, TRACING)
    if ruler:
        _draw_ruler(picture, transform_points(matrix, [ruler.start, ruler.end]), ruler.mm)
    _draw_landmarks(picture, matrix, result)
    used = {SURE, *(mark(landmark, result)[0] for landmark in result.landmarks)}
    for line, colour in enumerate(colour for colour in _LEGEND if colour in used):
        write_text(picture, (8, len(picture) - 32 - 25 * line), _LEGEND[colour], colour)
    return picture


def write_png(path: Path, picture: np.ndarray) -> None:
    """Write a grey or RGB picture, whole or not at all."""
    pixels = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    # With this filter OpenCV takes half of the time of Pillow's fastest setting.
    _, content = cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP])
    with atomic_path(path) as partial:
        partial.write_bytes(content.tobytes())


def write_overlay(path: Path, picture: np.ndarray) -> None:
    """Write an RGB picture that is grey but for thin lines, as a PNG with a palette.

    Uncompressed, that is as small as a quickly compressed RGB file, and several times as fast.
    """
    red, green, blue = cv2.split(picture)
    (coloured,) = np.nonzero(((red != green) | (green != blue)).ravel())
    indices = green // 2
    steps = np.array([it.take(coloured) for it in (red, green, blue)], np.uint8) // _COLOUR_STEP
    indices.put(coloured, _nearest_in_palette()[tuple(steps)])
    (image := Image.fromarray(indices)).putpalette(_palette())
    with atomic_path(path) as partial:
        image.save(partial, compress_level=0)


@cache
def _palette() -> bytes:
    """Return every second grey, the inks, and their blends with grey for smooth edges."""
    inks = np.array([SURE, DOUBTFUL, PLACED, UNSEEN, RULER, TRACING, _PLANE])
    blends = [
        share * inks + (1 - share) * grey
        for share, count in ((0.75, 4), (0.5, 6), (0.25, 7))
        for grey in np.linspace(0, 255, count)
    ]
    greys = np.linspace((0, 0, 0), (255, 255, 255), 128)
    return np.vstack([greys, inks, *blends]).round().astype(np.uint8).tobytes()


@cache
def _nearest_in_palette() -> np.ndarray:
    """Return the index in the palette for each step of red, green and blue."""
    steps = _COLOUR_STEP * np.indices((256 // _COLOUR_STEP,) * 3, np.uint8)
    (palette := Image.new("P", (1, 1))).putpalette(_palette())
    colours = Image.fromarray(steps.reshape(3, 1, -1).transpose(1, 2, 0))
    nearest = colours.quantize(palette=palette, dither=Image.Dither.NONE)
    return np.asarray(nearest).reshape(steps.shape[1:])


def draw_line(picture: np.ndarray, points: np.ndarray, colour: Colour, pen: int = 1) -> None:
    """Draw a smooth line through (N, 2) points."""
    cv2.polylines(picture, [_fixed_point(points)], False, colour, pen, cv2.LINE_AA, _SUBPIXEL_BITS)


def fill_shape(picture: np.ndarray, outline: np.ndarray, colour: Colour) -> None:
    """Fill a convex (N, 2) outline, with smooth edges."""
    cv2.fillConvexPoly(picture, _fixed_point(outline), colour, cv2.LINE_AA, _SUBPIXEL_BITS)


def _fixed_point(points: np.ndarray) -> np.ndarray:
    return np.round(points.clip(-1e6, 1e6) * (1 << _SUBPIXEL_BITS)).astype(np.int32)


def _draw_ruler(picture: np.ndarray, ends: np.ndarray, mm: float) -> None:
    start, end = ends
    across = (end - start)[::-1] * (1, -1) * 15 / np.linalg.norm(end - start)
    bracket = [start - across, start + across, start, end, end + across, end - across]
    draw_line(picture, np.array(bracket), RULER, 2)
    width, height = _lettering(text := f"{mm:g} mm", RULER).size
    write_text(picture, (start + end) / 2 - (width + 30, height / 2), text, RULER)


def _draw_landmarks(picture: np.ndarray, matrix: np.ndarray, result: Result) -> None:
    places = transform_points(matrix, result.points)
    taken = np.hstack([places - _DOT, places + _DOT]).tolist()
    for landmark, place in zip(result.landmarks, places, strict=True):
        colour, text = mark(landmark, result)
        if landmark.ellipse:
            outline = landmark.ellipse.outline() + np.array([landmark.x, landmark.y])
            draw_line(picture, transform_points(matrix, outline), colour)
        if landmark.seen:
            shape = _SQUARE if colour == DOUBTFUL else _CIRCLE
            fill_shape(picture, place + shape, _BLACK)
            fill_shape(picture, place + 0.65 * shape, colour)
        else:
            draw_line(picture, place + _CIRCLE, colour)
        if not is_named(landmark.name, len(places)):
            continue
        size = _lettering(text, colour).size
        taken.append(free_box(place, size, taken, size_of(picture), 2.5 * _DOT))
        write_text(picture, taken[-1][:2], text, colour)


def is_named(name: str, among: int) -> bool:
    """Tell whether a picture names a landmark. Among many, a numbered series is named once."""
    return among <= _MOST_NAMES or int("0" + name[len(name.rstrip("0123456789")) :]) <= 1


def free_box(
    dot: np.ndarray, size: ArrayLike, taken: list[tuple[float, ...]], canvas: ArrayLike, gap: float
) -> tuple[float, ...]:
    """Choose the place beside a dot where its name covers the least and stays in the picture."""
    half = np.divide(size, 2)
    centres = (dot + _DIRECTIONS * (half + gap)).clip(half, np.subtract(canvas, half))
    boxes = np.concatenate([centres - half, centres + half], axis=1)
    own, others = boxes.T[:, :, None], np.array(taken).T[:, None]
    widths, heights = (np.minimum(own[2:], others[2:]) - np.maximum(own[:2], others[:2])).clip(0)
    return tuple(boxes[(widths * heights).sum(axis=1).argmin()].tolist())


def write_text(picture: np.ndarray, corner: ArrayLike, text: str, colour: Colour) -> None:
    """Write outlined text from its top left corner."""
    letters = _lettering(text, colour)
    x, y = np.rint(corner).astype(int).clip(0).tolist()
    if (part := picture[y : y + letters.height, x : x + letters.width]).size:
        (ground := Image.fromarray(part)).paste(letters, mask=letters)
        part[:] = ground


@lru_cache(maxsize=512)  # every film has the same names, and outlined letters are slow to draw
def _lettering(text: str, colour: Colour) -> Image.Image:
    font, text = ImageFont.load_default(_TEXT), " ".join(text.split())
    left, top, right, bottom = font.getbbox(text, stroke_width=2)
    letters = Image.new("RGBA", (int(right - left), int(bottom - top)))
    ImageDraw.Draw(letters).text(
        (-left, -top), text, colour, font, stroke_width=2, stroke_fill=_BLACK
    )
    return letters


def backdrop(film: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the film around (N, 2) points as RGB of a fixed size, and the transform to it."""
    film_size = np.array(size_of(film))
    points = points[np.isfinite(points).all(axis=1)]
    start, end = np.zeros(2), film_size
    if len(points):
        margin = max(0.6 * rms_radius(points), 0.05 * film_size.max())
        points = points.clip(0, film_size)
        start = (points.min(axis=0) - margin).clip(0)
        end = (points.max(axis=0) + margin).clip(None, film_size)
    zoom = _LONGER_SIDE / (end - start).max()
    width, height = np.ceil((end - start) * zoom - 1e-6).astype(int).tolist()
    matrix = view_matrix((start + end - 1) / 2, zoom, (width, height))
    # From half of the size up, bilinear sampling is smooth enough for the eye, and far faster.
    small, to_small = halved_toward(film, zoom / 1.5)
    grey = cv2.warpAffine(
        small,
        (matrix @ np.linalg.inv(to_small))[:2],
        (width, height),
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), matrix


class PredictedMap(NamedTuple):
    """An (H, W) map from 0 to 1, the transform from its cells to the film, and its RGB colour."""

    values: np.ndarray
    to_film: np.ndarray
    colour: tuple[int, int, int]


def draw_comparison(
    film: np.ndarray,
    reference: np.ndarray,
    predicted: np.ndarray,
    schema: Schema,
    pen: int = 1,
    maps: Sequence[PredictedMap] | None = None,
) -> np.ndarray:
    """Draw the points on an RGB picture: reference green, prediction red.

    Beneath them lie a model's ``maps``, or if that is None the splines through the points.
    """
    picture, matrix = backdrop(film, np.concatenate([reference, predicted]))
    for values, to_film, tint in maps or ():
        opacity = _OPACITY * resample(values, matrix @ to_film, size_of(picture), 0).clip(0, 1)
        picture = (picture + opacity[..., None] * np.subtract(tint, picture)).astype(np.uint8)
    for film_points, colour in ((reference, GREEN), (predicted, RED)):
        points = transform_points(matrix, film_points)
        for contour in schema.contours if maps is None else ():
            through = _known(points[schema.indices(contour.landmarks)])
            if len(through) > 1:
                draw_line(
                    picture, catmull_rom(through, closed=contour.closed).reshape(-1, 2), colour, pen
                )
        for point in _known(points):
            fill_shape(picture, point + (2 + 2 * pen) * Ellipse(1, 1, 0).outline(24), colour)
    return picture


def _known(points: np.ndarray) -> np.ndarray:
    return points[np.isfinite(points).all(axis=1)]
