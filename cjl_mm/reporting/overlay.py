"""A film with its landmarks, names, ellipses, planes and tracing, legible at any film size."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cjl_mm.anatomy import Schema, line_ends
from cjl_mm.imaging import transform_points
from cjl_mm.io import Result
from cjl_mm.reporting.backdrop import backdrop

SURE, DOUBTFUL = (0, 230, 255), (255, 150, 0)
TRACING = (255, 235, 130)
_PLANE = (190, 255, 120, 190)
_OVERSAMPLING = 2  # Pillow draws without anti-aliasing
_DOT, _TEXT = 7, 40
_Box = tuple[float, float, float, float]


def draw_overlay(film: np.ndarray, result: Result, schema: Schema) -> Image.Image:
    """Draw a result. Landmarks to review are orange squares, and the others cyan dots."""
    pixels, matrix = backdrop(film, result.points)
    picture = Image.fromarray(pixels)
    layer = Image.new("RGBA", (picture.width * _OVERSAMPLING, picture.height * _OVERSAMPLING))
    draw = ImageDraw.Draw(layer)
    font = ImageFont.load_default(_TEXT)

    def place(points: np.ndarray) -> np.ndarray:
        return (transform_points(matrix, points) + 0.5) * _OVERSAMPLING - 0.5

    def write(box: _Box, text: str, colour: tuple[int, int, int]) -> None:
        draw.text(box[:2], text, colour, font, "lt", stroke_width=3, stroke_fill="black")

    placed = place(result.points)
    for plane in schema.planes:
        start, end = line_ends(plane.line, lambda name: placed[schema.index(name)])
        beyond = 0.08 * (end - start)
        draw.line([*(start - beyond), *(end + beyond)], _PLANE, width=3)

    for contour in result.contours:
        if contour.seen:
            draw.line(place(np.array(contour.points)).ravel().tolist(), TRACING, 4, "curve")

    dots = [(x - _DOT, y - _DOT, x + _DOT, y + _DOT) for x, y in placed]
    taken = list(dots)
    for landmark, dot in zip(result.landmarks, dots, strict=True):
        colour = DOUBTFUL if landmark.review else SURE
        if landmark.ellipse:
            outline = place(landmark.ellipse.outline() + np.array([landmark.x, landmark.y]))
            draw.line(outline.ravel().tolist(), colour, width=3)
        (draw.rectangle if landmark.review else draw.ellipse)(dot, colour, "black", 2)
        text = landmark.name + "?" * landmark.review
        taken.append(_free_box(dot, font.getlength(text), taken, layer.size))
        write(taken[-1], text, colour)

    write((20, layer.height - 110, 0, 0), "Ellipses: 90 % regions. Not a medical device.", SURE)
    write((20, layer.height - 60, 0, 0), "Squares with ?: check by eye.", DOUBTFUL)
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
