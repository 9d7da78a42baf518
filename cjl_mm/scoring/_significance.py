"""Tell whether two models differ by more than the noise of the films and of training."""

from collections.abc import Sequence

import numpy as np

from cjl_mm.scoring._bootstrap import Interval


def paired_test(
    differences: Sequence[float], *errors_by_seed: Sequence[float]
) -> tuple[Interval, float]:
    """Return the mean of the films' differences with its 95 % interval, and the two-sided p-value.

    This is the paired t-test, widened by the spread of each model's mean error over its seeds.
    The degrees of freedom are Welch and Satterthwaite's. One seed shows no spread, and adds none.
    """
    from scipy.special import stdtr, stdtrit  # Student's t; the light package has no SciPy

    mean = float(np.mean(differences))
    if len(differences) < 2 or not np.isfinite(mean):
        return Interval(mean), np.nan
    samples = [sample for sample in (differences, *errors_by_seed) if len(sample) > 1]
    variances = np.array([np.var(sample, ddof=1) / len(sample) for sample in samples])
    if not (total := variances.sum()):
        return Interval(mean, mean, mean), float(mean == 0)
    freedom = total**2 / np.sum(variances**2 / [len(sample) - 1 for sample in samples])
    margin = float(stdtrit(freedom, 0.975) * np.sqrt(total))
    p_value = float(2 * stdtr(freedom, -abs(mean) / np.sqrt(total)))
    return Interval(mean, mean - margin, mean + margin), p_value


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for their number by Holm's method. NaN stays NaN."""
    order = np.argsort(p_values)
    stepped = np.take(p_values, order) * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(stepped).clip(max=1)[np.argsort(order)].tolist()
