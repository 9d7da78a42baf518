import cv2
import numpy as np
import pytest
from PIL import Image

from cjl_mm.imaging import Ellipse, transform_points
from cjl_mm.io import FoundLandmark, load_atlas
from cjl_mm.reporting import draw_comparison
from cjl_mm.reporting.overlay import (
    DOUBTFUL,
    GREEN,
    RED,
    SURE,
    backdrop,
    draw_overlay,
    write_overlay,
)
from tests.helpers import AARIZ29, ISBI19, result_of


def colour_at(picture, matrix, point):
    x, y = np.round(transform_points(matrix, point)).astype(int)
    return tuple(np.asarray(picture)[y, x])


def test_reference_is_green_and_prediction_red_even_with_a_label_missing(atlas_pixels):
    reference = load_atlas().points(ISBI19)
    predicted = reference + 20
    reference[5] = np.nan
    picture = draw_comparison(atlas_pixels, reference, predicted, ISBI19)
    _, matrix = backdrop(atlas_pixels, np.concatenate([reference, predicted]))
    assert colour_at(picture, matrix, reference[0]) == GREEN
    assert colour_at(picture, matrix, predicted[0]) == RED


@pytest.mark.parametrize("zoom", [0.5, 5])
def test_overlays_have_one_size_and_mark_doubt(atlas_pixels, zoom):
    film = cv2.resize(atlas_pixels, None, fx=zoom, fy=zoom)
    landmarks = tuple(
        FoundLandmark(
            name, x * zoom, y * zoom, Ellipse(9 * zoom, 5 * zoom, 30), review=name == "Go"
        )
        for name, (x, y) in load_atlas().landmarks.items()
    )
    result = result_of(landmarks, film.shape[::-1])
    picture, (_, matrix) = draw_overlay(film, result, AARIZ29), backdrop(film, result.points)
    assert max(picture.shape) == 1100
    assert colour_at(picture, matrix, (result["S"].x, result["S"].y)) == SURE
    assert colour_at(picture, matrix, (result["Go"].x, result["Go"].y)) == DOUBTFUL


def test_the_file_of_an_overlay_keeps_its_greys_and_its_inks(atlas_pixels, tmp_path):
    landmarks = tuple(FoundLandmark(name, *at) for name, at in load_atlas().landmarks.items())
    picture = draw_overlay(atlas_pixels, result_of(landmarks, atlas_pixels.shape[::-1]), AARIZ29)
    write_overlay(tmp_path / "overlay.png", picture)
    stored = np.asarray(Image.open(tmp_path / "overlay.png").convert("RGB"), int)
    differences = np.abs(stored - picture).max(axis=2)
    assert differences[np.ptp(picture, axis=2) == 0].max() <= 1
    assert not differences[(picture == SURE).all(axis=2)].any()
    assert differences.max() < 40  # at the smooth edge of a line
