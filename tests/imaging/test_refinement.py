import numpy as np
import pytest
from numpy.testing import assert_allclose

from cjl_mm.imaging import Estimate, Refinement, refine
from tests.reference import blob, centroid

TRUTH = np.array([[200.3, 500.6], [800.2, 499.1]])
FIRST = np.array([[210.0, 510], [810, 510]])  # an RMS radius of 300


def find_blobs(patches, variances=(1, 1)):
    points = np.array([centroid(patch - patch.min()) for patch in patches])
    return Estimate(points, np.tile(np.diag(variances), (len(points), 1, 1)))


def film(zoom=1):
    return sum(blob((1000 * zoom, 900 * zoom), point * zoom, 8 * zoom) for point in TRUTH)


@pytest.mark.parametrize("passes", [1, 2])
@pytest.mark.parametrize("zoom", [1, 3])
def test_patch_answers_return_to_film_coordinates_at_any_film_size(zoom, passes):
    estimate = refine(film(zoom), FIRST * zoom, find_blobs, Refinement(passes=passes))
    assert_allclose(estimate.points / zoom, TRUTH, atol=0.05)


@pytest.mark.parametrize("zoom", [1, 3])
def test_a_single_landmark_gets_a_patch_that_is_sized_by_its_film(zoom):
    settings = Refinement(patch_side=0.15, unit="film")
    estimate = refine(film(zoom), FIRST[:1] * zoom, find_blobs, settings)
    assert_allclose(estimate.points / zoom, TRUTH[:1], atol=0.05)


def test_the_stages_are_joined_axis_by_axis_by_their_uncertainty():
    settings = Refinement(patch_size=60, patch_side=0.4, first_stage_sd=0.02)  # zoom ½, SD 6 px
    estimate = refine(film(), FIRST, lambda patches: find_blobs(patches, (9, 1)), settings)
    share_of_first = np.array([36 / (36 + 36), 4 / (4 + 36)])
    assert_allclose(estimate.points, TRUTH + share_of_first * (FIRST - TRUTH), atol=0.05)


def test_a_wide_look_finds_a_landmark_beyond_the_close_patch_and_centres_that_on_it():
    seen = []

    def network(patches):
        seen.append(find_blobs(patches))
        return seen[-1]

    settings = Refinement(patch_side=0.3, context_side=0.8)
    estimate = refine(film(), FIRST + np.array([0, 60]), network, settings)
    assert len(seen) == settings.looks == 2
    assert_allclose(seen[1].points, 31.5, atol=0.05)
    assert_allclose(estimate.points, TRUTH, atol=0.05)
