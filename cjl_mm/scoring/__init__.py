"""Errors of landmarks and measurements, their intervals, and the calibration of ellipses."""

from cjl_mm.scoring._agreement import agreement, paired_values
from cjl_mm.scoring._bootstrap import FIGURES, Interval, film_figures, mean_of, unpaired_difference
from cjl_mm.scoring._calibration import Calibration, cross_validate
from cjl_mm.scoring._errors import (
    SDR_LIMITS_MM,
    along_and_across,
    normalised_spacing,
    radial_errors,
    summarise,
)
from cjl_mm.scoring._reliability import reliability
from cjl_mm.scoring._scores import Comparison, Score, film_errors, flatten, score
from cjl_mm.scoring._significance import holm, paired_test

__all__ = [
    "FIGURES",
    "SDR_LIMITS_MM",
    "Calibration",
    "Comparison",
    "Interval",
    "Score",
    "agreement",
    "along_and_across",
    "cross_validate",
    "film_errors",
    "film_figures",
    "flatten",
    "holm",
    "mean_of",
    "normalised_spacing",
    "paired_test",
    "paired_values",
    "radial_errors",
    "reliability",
    "score",
    "summarise",
    "unpaired_difference",
]
