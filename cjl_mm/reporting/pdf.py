"""A one-page A4 report."""

import textwrap
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from cjl_mm.anatomy import Schema
from cjl_mm.io import Result, atomic_path
from cjl_mm.reporting.tables import measurement_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Positions are shares of the page.
_LEFT, _NOTES_LEFT = 0.06, 0.63
_TABLE_TOP, _TABLE_HEIGHT = 0.5, 0.44
_COLUMNS = (
    (0.06, "left"),
    (0.21, "left"),
    (0.55, "right"),
    (0.67, "right"),
    (0.77, "right"),
    (0.79, "left"),
    (0.84, "left"),
)
_FOOTER = (
    "Research software, not a medical device. Check every landmark before you rely on a value.\n"
    "Bold values lie outside the normal range. A ? marks an interval that spans two classes."
)


def write_report(path: Path, overlay: Image.Image, result: Result, schema: Schema) -> None:
    """Write a PDF page with the overlay, the warnings, and each value beside its norm."""
    from matplotlib.figure import Figure  # it is slow to import, and most runs write no PDF

    page = Figure(figsize=(8.27, 11.69))
    _write(page, _LEFT, 0.97, "Cephalometric analysis", size=14, weight="bold")
    picture = page.add_axes((_LEFT, 0.52, 0.55, 0.42), anchor="NW")
    picture.imshow(np.asarray(overlay), interpolation="none")
    picture.set_axis_off()
    _write(page, _NOTES_LEFT, 0.94, "\n\n".join(textwrap.fill(note, 44) for note in _notes(result)))

    rows = measurement_rows(result.measurements, schema)
    bold = {rows[0][0], *_outside_the_norm(result, schema)}
    for index, row in enumerate(rows):
        y = _TABLE_TOP - index * min(_TABLE_HEIGHT / len(rows), 0.018)
        for (x, side), cell in zip(_COLUMNS, row, strict=True):
            heavy = row[0] in bold and (index == 0 or cell is row[2])
            _write(page, x, y, cell, ha=side, weight="bold" if heavy else "normal", size=7)
    _write(page, _LEFT, 0.045, _FOOTER, size=7)
    with atomic_path(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        page.savefig(partial, metadata=dict(Keywords=result.image_sha256))


def _write(page: "Figure", x: float, y: float, text: str, size: float = 8, **style: Any) -> None:
    # A file name with dollar signs is text, not a formula.
    page.text(x, y, text, va="top", size=size, parse_math=False, **style)


def _notes(result: Result) -> list[str]:
    spacing = "unknown"
    if result.spacing_mm:
        x, y = result.spacing_mm
        spacing = f"{x:.4g} × {y:.4g} mm, from {result.spacing_source}"
    flagged = ", ".join(landmark.name for landmark in result.landmarks if landmark.review)
    name = (result.image or "an array").encode(errors="replace").decode()
    return [
        f"Film: {name} ({result.width} × {result.height})",
        f"Pixel spacing: {spacing}",
        f"Model: {result.model}",
        f"Flagged for review: {flagged or 'none'}",
        *(f"Warning: {warning}" for warning in result.warnings),
    ]


def _outside_the_norm(result: Result, schema: Schema) -> list[str]:
    limits = {
        measurement.name: measurement.normal or (-np.inf, np.inf)
        for measurement in schema.measurements
    }
    return [
        measurement.name
        for measurement in result.measurements
        if measurement.value is not None
        and not limits[measurement.name][0] <= measurement.value <= limits[measurement.name][1]
    ]
