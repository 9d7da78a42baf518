import numpy as np
import pytest

from cjl_mm.scoring import Comparison, along_and_across, flatten, score
from tests.helpers import ISBI19


def film(error, spacing=(0.1, 0.1), device="one", domain=None):
    """Only S and N are labelled, 350 px apart; S is found exactly and N is off by ``error``."""
    reference = np.full((19, 2), np.nan)
    reference[:2] = [[0, 0], [350, 0]]
    predicted = np.nan_to_num(reference)
    predicted[1] += error
    return Comparison(predicted, reference, spacing, device, domain)


def test_hand_worked_figures():
    films = [film((12, 16), domain="source"), film((0, 40), device="two", domain="target")]
    figures = flatten(score(films, ISBI19))  # errors of 0, 2, 0 and 4 mm
    assert figures["MRE"] == pytest.approx(1.5)
    assert figures["SD"] == pytest.approx(2.75**0.5)
    assert [figures[f"SDR@{mm}"] for mm in (1, 2, 2.5, 3, 4)] == [50, 75, 75, 75, 100]
    assert figures["normalised/MRE"] == pytest.approx(3)  # S–N measures 35 mm, not 70
    assert figures["device/two/MRE"] == figures["domain/target/MRE"] == pytest.approx(2)
    assert figures["landmark/N/MRE"] == pytest.approx(3)
    assert "landmark/Or/MRE" not in figures


def test_each_axis_has_its_own_spacing():
    assert flatten(score([film((30, 20), (0.1, 0.2))], ISBI19))["landmark/N/MRE"] == pytest.approx(
        5
    )


def test_without_spacing_only_normalised_figures_are_given():
    figures = flatten(score([film((10, 0), None)], ISBI19))
    assert "MRE" not in figures
    assert figures["normalised/MRE"] == pytest.approx(1)


def test_a_choice_of_landmarks_keeps_the_ruler():
    assert flatten(score([film((10, 0))], ISBI19, ["N"]))["normalised/MRE"] == pytest.approx(2)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_nan_prediction_is_a_miss_and_not_a_missing_label():
    figures = flatten(score([film((np.nan, 0))], ISBI19))
    assert (figures["MRE"], figures["SDR@4"]) == (np.inf, 50)


def test_errors_are_split_along_and_across_a_contour():
    reference = np.arange(19)[:, None] * [3.0, 4.0]
    mandible = ISBI19.indices(["Ar", "Go", "Me", "Gn", "Pog", "B"])
    reference[mandible] = np.arange(6)[:, None] * [30, 40]
    errors = along_and_across(reference + np.add([3, 4], [-8, 6]), reference, ISBI19)
    assert errors[mandible] == pytest.approx(np.tile([5, 10], (6, 1)))
    assert np.isnan(errors[ISBI19.index("S")]).all()
