import csv
import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cjl_mm.anatomy import Convention
from cjl_mm.cli.main import main
from cjl_mm.exceptions import CJLError
from cjl_mm.imaging.affine import rotation
from cjl_mm.inference import Detector, adapt
from cjl_mm.io import LabelledFilm, default_data_root, load_atlas, read_film, read_isbi, read_result
from tests.helpers import AARIZ29, ISBI19, cjl, needs_real_films, run, write_labelled_warps

pytestmark = pytest.mark.slow

ATLAS = load_atlas().points(AARIZ29)
PORION = AARIZ29.index("Po")


@pytest.fixture(scope="module")
def found(detector, tmp_path_factory):
    """The default model's results on six films."""
    write_labelled_warps(folder := tmp_path_factory.mktemp("films"), range(6))
    return {path: detector(path) for path in sorted(folder.glob("*.png"))}


def clinic(found, porion_shift=0.0, noise=2.0):
    """Labels that scatter around the model's points, with porion moved toward nasion."""
    films, generator = [], np.random.default_rng(0)
    for path, result in found.items():
        points = result.points + generator.normal(0, noise, result.points.shape)
        points[PORION] += porion_shift * (points[AARIZ29.index("N")] - points[PORION])
        films.append(LabelledFilm(path, dict(zip(AARIZ29.names, map(tuple, points), strict=True))))
    return films


def test_an_offset_follows_a_skull_that_is_turned_mirrored_and_stretched():
    moved = ATLAS + [5, -3] * (np.arange(29) == PORION)[:, None]
    poses = [rotation(40) * 2, np.diag([-1, 1]), rotation(-90), np.diag([3, 2])]
    predicted, labelled = (np.array([it @ pose + 7 for pose in poses]) for it in (ATLAS, moved))
    labelled[0, PORION] = labelled[:, 0] = np.nan
    assert_allclose(Convention.fit(predicted[:3], labelled[:3])(predicted[3]), moved @ poses[3] + 7)


def test_a_true_offset_is_kept_whole_despite_a_slip_and_noise_is_not_learned():
    errors = np.random.default_rng(0).normal(0, 4, (10, 29, 2))  # about 1 mm along each axis
    errors[:, PORION] += 20, 0
    errors[0, PORION] += 0, 100
    predicted = np.array([ATLAS] * 10)
    moves = Convention.fit(predicted, predicted + errors)(ATLAS) - ATLAS
    assert_allclose(moves[PORION], errors[1:, PORION].mean(axis=0), atol=1)
    learned, plain = (np.delete(it, PORION, axis=0) for it in (moves, errors.mean(axis=0)))
    assert np.linalg.norm(learned) < 0.5 * np.linalg.norm(plain)


def test_the_adapted_folder_moves_the_point_on_a_new_film(detector, found, tmp_path):
    *known, new = clinic(found, porion_shift=0.06)
    adaptation = adapt(detector, known, tmp_path)
    assert adaptation.helps
    adapted = Detector(tmp_path)
    before, after = found[new.path], adapted(new.path)
    errors = [np.linalg.norm(it.points - new.points(AARIZ29), axis=1) for it in (before, after)]
    assert errors[1][PORION] < errors[0][PORION] / 3
    assert after.model.startswith(f"{before.model}-adapted-")
    assert after.measurements != before.measurements
    assert after.contours == before.contours
    assert after["S"].ellipse != before["S"].ellipse
    assert adapted(known[0].path).prediction.trained_on_film
    assert not after.prediction.trained_on_film

    pixels = read_film(new.path).pixels
    mirrored = adapted(pixels[:, ::-1])["Po"]
    assert pixels.shape[1] - 1 - mirrored.x == pytest.approx(after["Po"].x, abs=0.1)
    assert not adapt(adapted, known, tmp_path / "again").helps


def test_a_model_that_fits_already_is_left_as_it_is(detector, found, tmp_path):
    assert not adapt(detector, clinic(found), tmp_path).helps
    path, result = next(iter(found.items()))
    assert Detector(tmp_path)(path) == result


def test_a_folder_with_a_wide_look_keeps_it(found, tmp_path):
    detector = Detector()
    wide = replace(detector.manifest.refinement, context_side=0.95)
    detector.manifest = replace(detector.manifest, refinement=wide)
    adapt(detector, clinic(found, porion_shift=0.06), tmp_path)
    assert Detector(tmp_path).manifest.refinement == wide


def test_points_that_were_accepted_unmoved_do_not_shrink_the_ellipses(detector, found, tmp_path):
    manifest = adapt(detector, clinic(found, porion_shift=0.06, noise=0), tmp_path).manifest
    assert manifest.convention
    assert manifest.calibration.scales == detector.manifest.calibration.scales


def test_unusable_films_and_folders_are_refused_and_nothing_is_written(detector, found, tmp_path):
    films = clinic(found)
    halved = {name: (x / 2, y / 2) for name, (x, y) in films[0].landmarks.items()}
    (tmp_path / "notes.txt").touch()
    for given, out, cause in [
        (films[:2], tmp_path / "new", "3 labelled films or more"),
        (
            [replace(films[0], landmarks=halved), *films[1:]],
            tmp_path / "new",
            "another film or size",
        ),
        (films, tmp_path, "is not empty"),
        (films, detector.folder, "is the model to be adapted"),
    ]:
        with pytest.raises(CJLError, match=cause):
            adapt(detector, given, out)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_results_that_nobody_corrected_are_named_as_the_cause(found, tmp_path, capsys):
    assert cjl("predict", *list(found)[:3], "--out", out := tmp_path / "out") == 0
    assert read_result(str(out / "own0.json")).image == "own0.png"
    assert cjl("adapt", out, "--out", tmp_path / "model") == 0
    assert "the model's own points" in capsys.readouterr().out


def test_the_command_adapts_from_a_table_without_torch(found, tmp_path):
    with (table := tmp_path / "labels.csv").open("w", newline="") as file:
        rows = [
            (film.path.name, name, *point)
            for film in clinic(found, porion_shift=0.06)
            for name, point in film.landmarks.items()
        ]
        csv.writer(file).writerows([("image", "landmark", "x", "y"), *rows])
    flags = [table, "--images", next(iter(found)).parent, "--out", tmp_path / "model"]
    code = "import sys; sys.modules['torch'] = None; from cjl_mm.cli.main import main; main()"
    run(sys.executable, "-c", code, "adapt", *flags)
    assert Detector(tmp_path / "model").manifest.convention


def test_the_command_adapts_from_results_that_were_corrected_in_labelme(found, tmp_path, capsys):
    films = map(str, found)
    assert main(["predict", *films, "--out", str(tmp_path), "--formats", "json,csv,labelme"]) == 0
    for path in (tmp_path / "labelme").glob("*.json"):
        stored = json.loads(path.read_text())
        stored["shapes"][PORION]["points"][0][0] += 20
        path.write_text(json.dumps(stored))
    assert main(["adapt", str(tmp_path), "--out", str(tmp_path / "model")]) == 0
    assert "The adapted model is in" in capsys.readouterr().out


@needs_real_films
def test_ten_films_teach_another_convention(detector, tmp_path):
    films = read_isbi(default_data_root() / "isbi2015", "test1")
    adapt(detector, films[:10], tmp_path)
    adapted, chin = Detector(tmp_path), ISBI19.index("SoftPog")
    errors = [
        [
            np.linalg.norm(model(it.path).points[chin] - it.landmarks["SoftPog"])
            for it in films[10:15]
        ]
        for model in (detector, adapted)
    ]
    assert np.mean(errors[1]) < np.mean(errors[0]) / 2
