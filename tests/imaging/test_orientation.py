from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cjl_mm.anatomy import orientation_of
from cjl_mm.imaging import ORIENTATIONS, transform_points
from cjl_mm.io import load_atlas
from tests.helpers import AARIZ29
from tests.reference import centroid


@pytest.mark.parametrize("orientation", [each for each in ORIENTATIONS if not each.invert])
def test_pixels_points_and_labels_agree(orientation):
    image = np.zeros((5, 8), np.uint8)
    image[1, 6] = 255
    matrix = orientation.matrix((8, 5))
    assert_allclose(centroid(orientation.apply(image)), transform_points(matrix, (6, 1)), atol=1e-9)
    assert (replace(orientation, invert=True).apply(image) == 255 - orientation.apply(image)).all()
    as_given = transform_points(np.linalg.inv(matrix), load_atlas().points(AARIZ29))
    assert orientation_of(as_given, AARIZ29) == orientation
