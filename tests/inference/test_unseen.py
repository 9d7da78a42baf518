"""Films with anatomy cut off or covered."""

import runpy

import numpy as np
import pytest
from PIL import Image

from cjl_mm.io import load_atlas, read_labels, read_result
from tests.helpers import AARIZ29, ROOT, cjl, rows

pytestmark = pytest.mark.slow

DAMAGES = runpy.run_path(ROOT / "benchmarks/damage.py")["DAMAGES"]
LOST = {
    "chin cut off": "Me",
    "nasion cut off": "N",
    "sella cut off": "S",
    "nose cut off": "Pn",
    "ear cut off": "Po",
    "lead collar": "Me",
    "bar over the eyes": "Or",
    "profile burnt out": "Pn",
}


def damaged(pixels, name):
    return DAMAGES[name](
        pixels, dict(zip(AARIZ29.names, load_atlas().points(AARIZ29), strict=True)), 4
    )


@pytest.mark.parametrize("name", DAMAGES)
def test_a_lost_landmark_is_unseen_and_the_rest_stay(detector, atlas_pixels, name):
    pixels, corner, _ = damaged(atlas_pixels, name)
    result, lost = detector(pixels, 0.25), LOST[name]
    assert (result[lost].seen, result[lost].ellipse, result[lost].review) == (False, None, True)
    assert lost in result.warnings[-1]
    seen = np.array([landmark.seen for landmark in result.landmarks])
    moves = np.linalg.norm(result.points + corner - detector(atlas_pixels).points, axis=1) / 4
    assert seen.sum() >= 18
    assert moves[seen].mean() < 0.5
    for definition, measured in zip(AARIZ29.measurements, result.measurements, strict=True):
        if lost in definition.landmarks:
            assert measured.value is None
            assert f"{lost} is" in measured.withheld


@pytest.mark.parametrize("depth", [4, 10, 16])
def test_a_landmark_just_off_the_film_is_not_found_on_its_edge(detector, atlas_pixels, depth):
    x, _ = load_atlas().landmarks["Ar"]
    assert not detector(atlas_pixels[:, round(x) + depth :])["Ar"].seen


def test_every_output_withholds_what_needs_an_unseen_landmark(atlas_pixels, tmp_path, capsys):
    Image.fromarray(damaged(atlas_pixels, "chin cut off")[0]).save(film := tmp_path / "a.png")
    out, formats = tmp_path / "out", "json,csv,sheet,labelme,svg"
    assert cjl("predict", film, "--out", out, "--formats", formats) == 0
    (row,) = (row for row in rows(out / "measurements.csv") if row["measurement"] == "Tweed FMA")
    assert (row["value"], row["withheld"]) == ("", "Me is off the film")
    assert rows(out / "study.csv")[0]["Tweed_FMA"] == ""
    drawing = (out / "a.tracing.svg").read_text()
    assert ("(Me)" in drawing, "mandibular" in drawing, "palatal" in drawing) == (True, False, True)
    result = read_result(out / "a.json")
    assert all(result.shows(*point) for it in result.contours if it.seen for point in it.points)
    for labels in ("a.json", "landmarks.csv", "labelme"):
        assert "Me" not in read_labels(out / labels, AARIZ29)[0].landmarks
    assert cjl("measure", out / "a.json") == 0
    assert "withheld: Me is off the film" in capsys.readouterr().out
