"""Bland–Altman plots of two label sets."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.reporting._pages import MARGIN, new_page, save_pages, write_text
from cjl_mm.scoring import reliability

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS, _COLUMNS = 5, 3
_CAPTION = (
    "Each film's difference, predictions less labels, against the mean of the two. The lines are "
    "the bias and the\n95 % limits of agreement. Millimetres are at the stated spacing."
)


def write_bland_altman(path: Path, pairs: Mapping[str, np.ndarray], schema: Schema) -> None:
    """Write a PDF with a plot for each measurement, given its (N, 2) values in the two sets."""
    save_pages(path, _pages(pairs, schema))


def _pages(pairs: Mapping[str, np.ndarray], schema: Schema) -> Iterator["Figure"]:
    measurements = [measurement for measurement in schema.measurements if measurement.name in pairs]
    for start in range(0, max(len(measurements), 1), _ROWS * _COLUMNS):
        page = new_page()
        write_text(page, MARGIN, 0.975, "Bland–Altman plots", size=13, weight="bold")
        write_text(page, MARGIN, 0.953, _CAPTION)
        grid = page.add_gridspec(
            _ROWS, _COLUMNS, left=0.09, right=0.96, top=0.89, bottom=0.05, hspace=0.6, wspace=0.35
        )
        for cell, measurement in enumerate(measurements[start : start + _ROWS * _COLUMNS]):
            values, plot = pairs[measurement.name], page.add_subplot(grid[cell])
            plot.plot(values.mean(axis=1), values[:, 0] - values[:, 1], ".", markersize=3)
            figures = reliability(values)
            for key in {"bias", "lower_limit", "upper_limit"} & figures.keys():
                plot.axhline(figures[key], color="0.3", lw=0.7, ls="-" if key == "bias" else "--")
            plot.set_title(f"{measurement.name}\n{measurement.title}", size=7, parse_math=False)
            unit = measurement.unit and f", {measurement.unit}"
            plot.set_xlabel(f"mean{unit}", size=6, labelpad=1)
            plot.set_ylabel(f"difference{unit}", size=6, labelpad=1)
            plot.tick_params(labelsize=6)
        yield page
