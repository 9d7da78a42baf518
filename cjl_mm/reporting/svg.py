"""A film's tracing as a drawing that can be edited, or printed at life size."""

import base64
import io
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from PIL import Image

from cjl_mm.anatomy import Schema
from cjl_mm.imaging import rms_radius
from cjl_mm.io import Result, write_atomically
from cjl_mm.reporting.overlay import TRACING, mark
from cjl_mm.reporting.tracing import planes_of

_PICTURE_SIDE = 1600  # of the embedded film, in pixels


def write_svg(path: Path, film: np.ndarray, result: Result, schema: Schema) -> None:
    """Write the groups film, planes, contours and landmarks, in the film's pixels."""
    # SVG's origin is the corner of the first pixel, and ours is its centre.
    frame = dict(x="-0.5", y="-0.5", width=str(result.width), height=str(result.height))
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=" ".join(frame.values()))
    if result.spacing_mm:
        width, height = np.multiply(result.spacing_mm, (result.width, result.height))
        root.attrib.update(width=f"{width:.2f}mm", height=f"{height:.2f}mm")
    if result.spacing_mm and result.spacing_mm[0] != result.spacing_mm[1]:
        root.set("preserveAspectRatio", "none")
    SubElement(root, "metadata").text = f"image_sha256 {result.image_sha256 or ''}"
    picture = dict(frame, href=_data_address(film), preserveAspectRatio="none")
    SubElement(SubElement(root, "g", id="film"), "image", picture)

    pen = rms_radius(result.points) / 200
    planes = _line_group(root, "planes", (190, 255, 120), pen / 2)
    for name, ends in planes_of(result, schema).items():
        _add_polyline(planes, name, ends)
    contours = _line_group(root, "contours", TRACING, pen)
    for contour in result.contours:
        for part in contour.seen_parts:
            _add_polyline(contours, contour.name, np.array(part))
    font = {"font-size": f"{12 * pen:.1f}", "font-family": "sans-serif"}
    landmarks = SubElement(root, "g", font, id="landmarks")
    for point in result.landmarks:
        colour, text = mark(point, result)
        group = SubElement(landmarks, "g", fill=f"rgb{colour}")
        SubElement(group, "circle", cx=str(point.x), cy=str(point.y), r=f"{2 * pen:.1f}")
        label = SubElement(group, "text", x=f"{point.x + 4 * pen:.1f}", y=str(point.y))
        label.text = text
    indent(root)
    write_atomically(path, tostring(root, "utf-8", xml_declaration=True))


def _line_group(root: Element, name: str, colour: tuple[int, int, int], pen: float) -> Element:
    stroke = {"stroke": f"rgb{colour}", "stroke-width": f"{pen:.2f}", "stroke-linejoin": "round"}
    return SubElement(root, "g", stroke, id=name, fill="none")


def _add_polyline(group: Element, name: str, points: np.ndarray) -> None:
    line = SubElement(group, "polyline", points=" ".join(f"{x:g},{y:g}" for x, y in points))
    SubElement(line, "title").text = name


def _data_address(film: np.ndarray) -> str:
    picture = Image.fromarray(film)
    picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    picture.save(encoded := io.BytesIO(), "JPEG", quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
