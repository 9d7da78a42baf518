"""Slow, plain versions of the mathematics, which share no code with the package."""

import numpy as np


def barry_goldman(points, steps):
    """The centripetal Catmull-Rom spline by repeated linear interpolation."""
    padded = [2 * points[0] - points[1], *points, 2 * points[-1] - points[-2]]
    spans = []
    for start in range(len(points) - 1):
        p = padded[start : start + 4]
        knots = np.cumsum([0, *(np.linalg.norm(p[i + 1] - p[i]) ** 0.5 for i in range(3))])
        t = np.linspace(knots[1], knots[2], steps + 1)[:, None]
        a = [_between(p[i], p[i + 1], knots[i], knots[i + 1], t) for i in range(3)]
        b = [_between(a[i], a[i + 1], knots[i], knots[i + 2], t) for i in range(2)]
        spans.append(_between(*b, knots[1], knots[2], t))
    return np.array(spans)


def _between(first, second, start, end, t):
    return ((end - t) * first + (t - start) * second) / (end - start)


def centroid(image):
    rows, columns = np.indices(image.shape)
    return np.array([(image * columns).sum(), (image * rows).sum()]) / image.sum()


def blob(size, point, sigma):
    x, y = (
        np.exp(-((np.arange(n) - at) ** 2) / (2 * sigma**2))
        for n, at in zip(size, point, strict=True)
    )
    return (255 * np.outer(y, x)).astype(np.float32)
