"""Errors of landmarks and measurements, their intervals, and the calibration of ellipses."""

from cjl_mm.scoring.agreement import agreement, paired_values, reliability
from cjl_mm.scoring.calibration import Calibration, cross_validate
from cjl_mm.scoring.errors import (
    SDR_LIMITS_MM,
    Comparison,
    Score,
    along_and_across,
    film_errors,
    flatten,
    main_error,
    normalised_spacing,
    radial_errors,
    score,
    summarise,
)
from cjl_mm.scoring.intervals import (
    FIGURES,
    Interval,
    film_figures,
    holm,
    mean_of,
    paired_test,
)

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
    "main_error",
    "mean_of",
    "normalised_spacing",
    "paired_test",
    "paired_values",
    "radial_errors",
    "reliability",
    "score",
    "summarise",
]
