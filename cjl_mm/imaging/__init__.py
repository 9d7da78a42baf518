"""Transforms, resampling, orientations and patches, shared by training and inference.

Points are (x, y), with (0, 0) the centre of the top-left pixel. Sizes are (width, height).
A transform is a 3×3 affine matrix, so transforms compose with ``@``.

A *view* is a film after such a transform, as a network gets it. Lengths that must not depend on
the pixel spacing are given in *RMS radii*: the landmarks' root-mean-square distance from their
centroid, which is about 45 mm on a skull.
"""

from cjl_mm.imaging.affine import (
    ORIENTATIONS,
    UPRIGHT,
    Orientation,
    Size,
    centre_of,
    fit_matrix,
    fit_similarity,
    frame_matrix,
    rms_radius,
    size_of,
    transform_points,
    view_matrix,
)
from cjl_mm.imaging.ellipse import COVERAGE, Ellipse
from cjl_mm.imaging.patches import Estimate, PatchCutter, Refinement, refine
from cjl_mm.imaging.resampling import (
    halved_toward,
    resample,
    shrink,
    standardise,
    warp,
    with_square_pixels,
)
from cjl_mm.imaging.warping import ThinPlateSpline, distances_between, morph

__all__ = [
    "COVERAGE",
    "ORIENTATIONS",
    "UPRIGHT",
    "Ellipse",
    "Estimate",
    "Orientation",
    "PatchCutter",
    "Refinement",
    "Size",
    "ThinPlateSpline",
    "centre_of",
    "distances_between",
    "fit_matrix",
    "fit_similarity",
    "frame_matrix",
    "halved_toward",
    "morph",
    "refine",
    "resample",
    "rms_radius",
    "shrink",
    "size_of",
    "standardise",
    "transform_points",
    "view_matrix",
    "warp",
    "with_square_pixels",
]
