"""A film with its landmarks, names, ellipses, planes and tracing, legible at any film size."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cjl_mm.anatomy import Schema
from cjl_mm.imaging import transform_points
from cjl_mm.io import CORRECTED, FoundLandmark, Result
from cjl_mm.reporting._drawing import planes_of
from cjl_mm.reporting.backdrop import backdrop

SURE, DOUBTFUL = (0, 230, 255), (255, 150, 0)
PLACED, UNSEEN, RULER = (110, 255, 130), (255, 90, 90), (255, 130, 255)
TRACING = (255, 235, 130)
_LEGEND = {
    SURE: "Ellipses: 90 % regions. Not a medical device.",
    DOUBTFUL: "Squares with ?: check by eye.",
    PLACED: "Green: placed by a person.",
    UNSEEN: "Rings in brackets: not seen, and only a guess.",
}
_PLANE = (190, 255, 120, 190)
_OVERSAMPLING = 2  # Pillow draws without anti-aliasing
_DOT, _TEXT = 7, 40
_Box = tuple[float, float, float, float]


def mark(landmark: FoundLandmark, result: Result) -> tuple[tuple[int, int, int], str]:
    """Return a landmark's colour and its label, which tell how far it can be trusted."""
    if not landmark.seen:
        return UNSEEN, f"({landmark.name})"
    if landmark.origin == CORRECTED:
        return PLACED, landmark.name
    if landmark.review and not result.reviewed:
        return DOUBTFUL, f"{landmark.name}?"
    return SURE, landmark.name


def draw_overlay(film: np.ndarray, result: Result, schema: Schema) -> Image.Image:
    """Draw a result. Each landmark has the colour of its ``mark``, and a ruler's reading shows."""
    ruler = result.calibration or result.ruler
    shown = np.concatenate([result.points, [ruler.start, ruler.end]]) if ruler else result.points
    pixels, matrix = backdrop(film, shown)
    picture = Image.fromarray(pixels)
    layer = Image.new("RGBA", (picture.width * _OVERSAMPLING, picture.height * _OVERSAMPLING))
    draw = ImageDraw.Draw(layer)
    font = ImageFont.load_default(_TEXT)

    def place(points: np.ndarray) -> np.ndarray:
        return (transform_points(matrix, points) + 0.5) * _OVERSAMPLING - 0.5

    def write(box: _Box, text: str, colour: tuple[int, int, int]) -> None:
        draw.text(box[:2], text, colour, font, "lt", stroke_width=3, stroke_fill="black")

    placed = place(result.points)
    for start, end in map(place, planes_of(result, schema).values()):
        beyond = 0.08 * (end - start)
        draw.line([*(start - beyond), *(end + beyond)], _PLANE, width=3)

    for contour in result.contours:
        if contour.seen:
            draw.line(place(np.array(contour.points)).ravel().tolist(), TRACING, 4, "curve")

    if ruler:
        start, end = place(np.array([ruler.start, ruler.end]))
        across = (end - start)[::-1] * (1, -1) * 30 / np.linalg.norm(end - start)
        bracket = [start - across, start + across, start, end, end + across, end - across]
        draw.line(np.ravel(bracket).tolist(), RULER, width=3)
        text = f"{ruler.mm:g} mm"
        x, y = (start + end) / 2 - (font.getlength(text) + 60, _TEXT / 2)
        write((max(x, 0), y, 0, 0), text, RULER)

    dots = [(x - _DOT, y - _DOT, x + _DOT, y + _DOT) for x, y in placed]
    taken = list(dots)
    for landmark, dot in zip(result.landmarks, dots, strict=True):
        colour, text = mark(landmark, result)
        if landmark.ellipse:
            outline = place(landmark.ellipse.outline() + np.array([landmark.x, landmark.y]))
            draw.line(outline.ravel().tolist(), colour, width=3)
        if landmark.seen:
            (draw.rectangle if colour == DOUBTFUL else draw.ellipse)(dot, colour, "black", 2)
        else:
            draw.ellipse(dot, None, colour, 3)
        taken.append(_free_box(dot, font.getlength(text), taken, layer.size))
        write(taken[-1], text, colour)

    used = {SURE, *(mark(landmark, result)[0] for landmark in result.landmarks)}
    for line, colour in enumerate(colour for colour in _LEGEND if colour in used):
        write((20, layer.height - 60 - 50 * line, 0, 0), _LEGEND[colour], colour)
    layer = layer.reduce(_OVERSAMPLING)
    picture.paste(layer, mask=layer)
    return picture


def _free_box(dot: _Box, width: float, taken: list[_Box], canvas: tuple[int, int]) -> _Box:
    """Choose the place beside a dot where its name covers the least and stays in the picture."""
    turns = np.radians([0, 180, -45, 45, -135, 135, -90, 90])
    half = np.array([width, 0.8 * _TEXT]) / 2
    directions = (1.5 * np.stack([np.cos(turns), np.sin(turns)], axis=1)).clip(-1, 1)
    centres = np.add(dot[:2], _DOT) + directions * (half + 3 * _DOT)
    centres = centres.clip(half, np.subtract(canvas, half))
    starts, ends, others = (centres - half)[:, None], (centres + half)[:, None], np.array(taken)
    overlaps = (np.minimum(ends, others[:, 2:]) - np.maximum(starts, others[:, :2])).clip(0)
    best = centres[overlaps.prod(axis=2).sum(axis=1).argmin()]
    return (*(best - half), *(best + half))
