"""Find learned landmarks on a film."""

import numpy as np

from cjl_mm.imaging import Estimate, Size, fit_matrix, transform_points
from cjl_mm.inference.learning.cascade import apply_cascades
from cjl_mm.inference.learning.features import FeatureNetwork, PreparedFilm
from cjl_mm.inference.learning.heatmaps import feature_grid, guess_by_heatmaps
from cjl_mm.inference.learning.shapes import LEAST_FOR_A_POSE, bending, pose_of
from cjl_mm.io.lesson import Regressors

_LEAST_ZOOM, _MOST_ZOOM = 0.2, 20  # relative to the zoom that shows the whole film


def locate(network: FeatureNetwork, learned: Regressors, picture: PreparedFilm) -> Estimate:
    """Return the points in the film's pixels, and the matrices of their 90 % ellipses, or NaN."""
    size = (int(learned.view_size[0]), int(learned.view_size[1]))
    if len(learned.anchors):
        pose = pose_of(picture.anchors, learned.anchors, may_mirror=True)
        anchors = transform_points(pose, picture.anchors)
        guess = learned.shape + bending(learned.anchors, anchors, learned.shape)
    else:
        guessed = guess_by_heatmaps(
            feature_grid(network, picture), learned.heatmap_weights, learned.shape
        )
        pose = pose_by_points(picture, guessed, learned.shape, size)
        guess = transform_points(pose, guessed)
    refined = apply_cascades(network.features(picture, pose, size), guess, learned.cascades)
    points = guess + learned.step_shares[:, None] * (refined - guess)
    return Estimate(points, learned.regions).transformed(np.linalg.inv(pose @ picture.matrix))


def pose_by_points(
    picture: PreparedFilm, points: np.ndarray, shape: np.ndarray, size: Size
) -> np.ndarray:
    """Return the transform that aligns points with the shape, or else shows the whole film."""
    whole = fit_matrix(picture.size, size)
    if len(shape) < LEAST_FOR_A_POSE:
        return whole
    pose = pose_of(points, shape)
    return pose if _LEAST_ZOOM < np.linalg.norm(pose[:2, 0]) / whole[0, 0] < _MOST_ZOOM else whole
