"""A value is right or withheld, whatever the film's scale and shape."""

import numpy as np
import pytest
from PIL import Image

from cjl_mm import Detector, Result
from cjl_mm.exceptions import FilmError
from cjl_mm.findings import measured
from cjl_mm.io import (
    ATLAS_IMAGE,
    RulerReading,
    default_data_root,
    find_films,
    load_atlas,
    read_film,
)
from cjl_mm.io.atlas import read_shape_model
from cjl_mm.notices import code_of
from tests.helpers import AARIZ29, ISBI19, changed, cjl, needs_real_films, rows, with_a_ruler
from tests.io.test_dicom import dicom

LIFE_SIZE = 70 / np.linalg.norm(np.subtract(*load_atlas().points(ISBI19)[:2]))


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture(scope="module")
def true(detector):
    return values(detector(ATLAS_IMAGE, LIFE_SIZE))


def values(result):
    return {it.name: it.value for it in result.measurements}


def codes(result):
    return set(map(code_of, result.warnings))


def saved(path, pixels, **tags):
    dicom(pixels, **tags).save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize("factor", [0.1, 4])
def test_a_spacing_that_the_skull_contradicts_gives_angles_alone(detector, true, factor):
    result = detector(ATLAS_IMAGE, LIFE_SIZE * factor)
    assert {it.value for it in result.measurements if it.unit == "mm"} == {None}
    assert values(result)["SNA"] == true["SNA"]
    assert "--spacing ruler" in result.warnings[0]


def test_a_calibration_in_centimetres_gives_no_lengths(detector):
    result = changed(
        detector(ATLAS_IMAGE), calibration=RulerReading((0, 0), (0, 200), 20 * LIFE_SIZE)
    )
    assert values(measured(result, AARIZ29))["Co-Gn"] is None


@pytest.mark.parametrize(
    "tags",
    [
        dict(DistanceSourceToDetector=1650, DistanceSourceToPatient=1500),
        dict(EstimatedRadiographicMagnificationFactor=1.1, PixelSpacing=[0.1101] * 2),
        dict(EstimatedRadiographicMagnificationFactor=1.1, PixelSpacing=[0.3528] * 2),
    ],
)
def test_a_header_that_tells_the_enlargement_gives_life_size(tmp_path, atlas_pixels, tags):
    path = saved(tmp_path / "a.dcm", atlas_pixels, ImagerPixelSpacing=[0.11] * 2, **tags)
    assert read_film(path).spacing_mm == pytest.approx((0.1, 0.1))


@pytest.mark.slow
def test_lengths_at_the_detector_meet_no_norm_and_no_other_film(tmp_path, atlas_pixels):
    tags = dict(ImagerPixelSpacing=[round(1.1 * LIFE_SIZE, 4)] * 2)
    enlarged = saved(tmp_path / "enlarged.dcm", atlas_pixels, **tags)
    assert cjl("predict", enlarged, "--out", tmp_path / "a") == 0
    table = {row["measurement"]: row for row in rows(tmp_path / "a/measurements.csv")}
    assert table["Co-Gn"]["value"]
    assert not table["Co-Gn"]["deviation"]
    assert table["Eastman SNA"]["deviation"]

    assert cjl("predict", ATLAS_IMAGE, "--out", tmp_path / "b", "--spacing", LIFE_SIZE) == 0
    records = tmp_path / "b/atlas.json", tmp_path / "a/enlarged.json"
    assert cjl("compare", *records, "--out", tmp_path / "change") == 0
    changes = {row["measurement"]: row["change"] for row in rows(tmp_path / "change/changes.csv")}
    assert not changes.get("Co-Gn")
    assert float(changes["Steiner SNA"]) == pytest.approx(0, abs=0.1)


def test_the_ruler_brings_a_film_at_the_detector_to_life_size(tmp_path, detector, atlas_pixels):
    path = saved(tmp_path / "a.dcm", with_a_ruler(atlas_pixels), ImagerPixelSpacing=[0.253] * 2)
    result = detector(path)
    assert result.life_size
    assert result.spacing_mm == pytest.approx((0.23, 0.23), rel=0.01)


@pytest.mark.parametrize("factor", [0.75, 1.33])
@pytest.mark.slow
def test_a_stretched_film_is_withheld_until_its_stretch_is_given(tmp_path, true, factor):
    with Image.open(ATLAS_IMAGE) as atlas:
        atlas.resize((round(atlas.width * factor), atlas.height)).save(film := tmp_path / "a.png")

    def predicted(*flags, out="out"):
        assert cjl("predict", film, "--out", tmp_path / out, "--formats", "json", *flags) == 0
        return Result.load(tmp_path / out / "a.json")

    result = predicted()
    assert "stretched" in codes(result)
    assert set(values(result).values()) == {None}
    for result in (predicted("--pixel-aspect", factor), predicted()):
        assert "stretched" not in codes(result)
        assert values(result)["SN-GoGn"] == pytest.approx(true["SN-GoGn"], abs=1)
    assert abs(values(predicted("--force", out="forced"))["SN-GoGn"] - true["SN-GoGn"]) > 3


def test_the_stretch_is_estimated_whatever_the_size_and_tilt():
    model, (cos, sin) = read_shape_model(), (np.cos(0.1), np.sin(0.1))
    points = (np.array(model.mean) * (1.3, 1)) @ [[cos, sin], [-sin, cos]] * 400 + 900
    assert model.stretch_of(points) == pytest.approx(1.3, abs=0.03)
    assert model.stretch_of(np.array(model.mean)) is None


def test_ellipses_include_the_spread_between_conventions(detector):
    for point in detector(ATLAS_IMAGE).landmarks:
        assert point.ellipse.minor > point.convention > 0


@pytest.mark.slow
@needs_real_films
@pytest.mark.parametrize("kind", ["panoramic", "chest"])
def test_other_radiographs_are_refused(detector, kind):
    films = list(find_films(default_data_root() / kind))[:2]  # a refusal searches for seconds
    assert len(films) == 2
    for film in films:
        with pytest.raises(FilmError, match="--force"):
            detector(film)
