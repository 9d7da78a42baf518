"""Viterbi's dynamic programming, laid out for few calls of NumPy on long rows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cjl_mm.anatomy._bundle import Bundle


def cheapest_paths(bundle: Bundle, costs: np.ndarray, step_costs: np.ndarray) -> np.ndarray:
    """Choose a column in each row of (N, M) ``costs``, for the least total along each curve.

    ``step_costs`` is symmetric. Its middle entry is the cost of keeping the column from one row to
    the next, and a step beyond its ends is not allowed.
    """
    reach, lengths = len(step_costs) // 2, bundle.lengths
    # Each curve has a lane from either end, which saves a second loop to retrace its path.
    # The longest come first, so that the lanes which go on are always the first of a row.
    lanes = 2 * np.argsort(np.argsort(-lengths))[bundle.curves]
    columns = slice(reach, reach + costs.shape[1])
    forward = bundle.places, lanes, columns
    backward = lengths[bundle.curves] - 1 - bundle.places, lanes + 1, columns
    # The infinite columns beside a lane keep its paths out of the next.
    totals = np.full((lengths.max(), 2 * len(lengths), columns.stop + reach), np.inf, np.float32)
    totals[forward] = totals[backward] = costs

    rows = totals.reshape(len(totals), -1)
    shifted = sliding_window_view(rows, rows.shape[1] - 2 * reach, axis=1)
    widths = 2 * totals.shape[2] * np.bincount(bundle.places) - 2 * reach
    step_costs = step_costs[:, None]
    for place, width in enumerate(widths[1:].tolist(), start=1):
        arrivals = shifted[place - 1, :, :width] + step_costs
        rows[place, reach : reach + width] += np.minimum.reduce(arrivals)
    return (totals[forward] + totals[backward] - costs).argmin(axis=1)
