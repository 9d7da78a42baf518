"""The figures by which a study reports how well two sets of measurements agree."""

import numpy as np

_LIMITS_OF_AGREEMENT = 1.96  # standard deviations


def reliability(pairs: np.ndarray) -> dict[str, float]:
    """Return those figures of (N, 2) paired values that so many pairs define.

    They are ``Dahlberg``'s error; the ``bias`` of the first values, with Bland and Altman's 95 %
    ``lower_limit`` and ``upper_limit``; and the ``ICC`` for the absolute agreement of single
    measurements in a two-way model, which is Shrout and Fleiss's ICC(2,1).
    """
    differences = pairs[:, 0] - pairs[:, 1]
    bias = float(differences.mean())
    figures = dict(Dahlberg=float(np.sqrt(np.mean(differences**2) / 2)), bias=bias)
    if (count := len(pairs)) < 2:
        return figures
    reach = _LIMITS_OF_AGREEMENT * float(differences.std(ddof=1))
    figures.update(lower_limit=bias - reach, upper_limit=bias + reach)
    # The mean squares of the analysis of variance.
    films = 2 * pairs.mean(axis=1).var(ddof=1)
    raters = count * pairs.mean(axis=0).var(ddof=1)
    residual = differences.var(ddof=1) / 2
    if (total := films + residual + 2 * (raters - residual) / count) > 1e-12:
        figures["ICC"] = float((films - residual) / total)
    return figures
