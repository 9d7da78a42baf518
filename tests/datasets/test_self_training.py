import json

import numpy as np
import pytest

from cjl_mm.datasets import LoadFilm, ProtocolDataset, reference_points, select_films
from cjl_mm.exceptions import ConfigError
from cjl_mm.io import default_data_root, film_key
from tests.helpers import ISBI19, write_labelled_warps

POG, SELLA = map(ISBI19.index, ("Pog", "S"))


@pytest.fixture
def protocol(tmp_path):
    write_labelled_warps(tmp_path / "north", range(4))
    write_labelled_warps(tmp_path / "south", range(4, 8))
    films = [dict(labels=name, device=name) for name in ("north", "south")]
    stored = dict(films=films, sources=["north"], targets=["south"])
    (path := tmp_path / "clinics.json").write_text(json.dumps(stored))
    return str(path)


def points_by_film(protocol, split, **more):
    samples = ProtocolDataset(protocol, split, schema="isbi19", **more).data_list
    return {film_key(it["device"], it["img_path"]): reference_points(it) for it in samples}


def teacher(path, points):
    films = {key: film.tolist() for key, film in points.items()}
    path.write_text(json.dumps(dict(format_version=1, films=films)))
    return str(path)


def test_the_targets_own_labels_never_reach_training(protocol, tmp_path):
    variant = f"{protocol}:unlabelled=1/2"
    added = select_films(default_data_root(), variant, "train")[0][4:]
    assert [(film.device, film.landmarks, film.by_labeller) for film in added] == [
        ("south", {}, {})
    ] * 2

    predicted = {key: points + 3 for key, points in points_by_film(protocol, "test").items()}
    file = teacher(tmp_path / "teacher.json", predicted)
    trained = points_by_film(variant, "train", pseudo_labels=file)
    taught, tested = trained.keys() & predicted.keys(), points_by_film(variant, "test").keys()
    assert sorted([*taught, *tested]) == sorted(predicted)
    for key in taught:
        assert trained[key] == pytest.approx(predicted[key])


@pytest.mark.parametrize(("tolerance", "masked"), [(0.04, False), (0.005, True)])
def test_a_point_is_moved_onto_its_outline_or_masked(protocol, tmp_path, tolerance, masked):
    truth = points_by_film(protocol, "test")
    errors = np.zeros((19, 2))
    errors[[POG, SELLA], 0] = 4
    file = teacher(tmp_path / "teacher.json", {key: it + errors for key, it in truth.items()})
    trained = points_by_film(
        f"{protocol}:unlabelled=1/2",
        "train",
        pseudo_labels=file,
        outline_tolerance=tolerance,
        pipeline=[LoadFilm()],
    )
    for key, points in points_by_film(protocol, "train").items():
        np.testing.assert_array_equal(trained.pop(key), points)
    assert len(trained) == 2
    for key, points in trained.items():
        left = np.linalg.norm(points - truth[key], axis=1)
        assert np.isnan(left[POG]) if masked else left[POG] < 2
        assert left[SELLA] == pytest.approx(4, abs=0.01)  # it lies on no outline


def test_films_without_a_teacher_and_a_teacher_without_films_are_refused(protocol, tmp_path):
    variant, empty = f"{protocol}:unlabelled=1/2", teacher(tmp_path / "teacher.json", {})
    with pytest.raises(ConfigError, match="set the training dataset's pseudo_labels"):
        points_by_film(variant, "train")
    with pytest.raises(ConfigError, match="lacks south/"):
        points_by_film(variant, "train", pseudo_labels=empty)
    with pytest.raises(ConfigError, match="no unlabelled films"):
        points_by_film(protocol, "train", pseudo_labels=empty)
