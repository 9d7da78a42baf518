import csv
import json

import numpy as np
import pytest
from PIL import Image

from cjl_mm.anatomy import Landmark, Schema, load_schema
from cjl_mm.exceptions import ModelError
from cjl_mm.inference import Detector
from cjl_mm.inference.learning.cascade import _ridge
from cjl_mm.inference.learning.features import FeatureNetwork, PreparedFilm
from cjl_mm.inference.learning.fitting import Example, choose_training_data, learn
from cjl_mm.inference.learning.locating import locate
from cjl_mm.io import attach_films, default_data_root, read_film, read_labels, read_result
from cjl_mm.io.labels.folder import landmark_names
from tests.helpers import AARIZ29, cjl, needs_real_films, rows, write_labelled_warps
from tests.toy_anatomy import write_toys

SPOTS = dict(head=(64, 20), hand=(25, 55), knee=(85, 75), foot=(50, 105))


def test_leaving_a_fold_out_gives_the_regression_on_the_others():
    generator = np.random.default_rng(0)
    folds, targets = np.arange(90) % 3, generator.normal(size=(90, 2))
    # Each fold is a film with a look of its own, which the others must not give away.
    described = (
        targets @ generator.normal(size=(2, 2000)) + generator.normal(0, 3, (3, 2000))[folds]
    )
    without, others = _ridge(described, targets, folds, 3, 1000)[2], folds != 1
    (direct,) = _ridge(described[others], targets[others], folds[others], 0, 1000)
    found, expected = (described[~others] @ it[:-1] + it[-1] for it in (without, direct))
    assert np.abs(found - expected).max() < 0.01


def test_accepted_points_do_not_hide_how_far_the_placed_ones_disagree(tmp_path):
    table = write_toys(tmp_path, 5, SPOTS)
    examples = []
    for at, row in enumerate(rows(table)):
        image, *cells = row.values()
        labels = np.array(cells, float).reshape(-1, 2)
        labels[0, 0] += 4 * (at == 1)  # the first two films differ, and the others echo the first
        picture = PreparedFilm.of(read_film(tmp_path / image), anchors=labels[1:])
        examples.append(Example(picture, labels[:1], by_hand=at < 2))
    regressors, held_out = learn(FeatureNetwork(), examples)
    assert np.linalg.norm(held_out[0, 0] - examples[0].labels[0]) == pytest.approx(4, abs=1)
    assert np.isnan(held_out[2:]).all()
    assert np.isnan(regressors.regions).all()


def test_a_film_with_too_few_points_for_a_pose_teaches_only_beside_a_model():
    known = np.array([[1, 1, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]], bool)
    assert [it.tolist() for it in choose_training_data(known, False)] == [[0], [0, 1, 2]]
    assert [it.tolist() for it in choose_training_data(known, True)] == [[0, 1], [0, 1, 2, 3]]


@needs_real_films
def test_a_landmark_near_the_edge_of_the_only_film_does_not_follow_that_edge():
    table = default_data_root() / "wings/labels.csv"
    schema = Schema("wings", tuple(map(Landmark, landmark_names(table))))
    wings = [
        it for it in attach_films(read_labels(table, schema), table.parent) if it.split == "train"
    ]
    # The third wing's root is cut off just beside its sixth landmark.
    taught, *others = (
        Example(PreparedFilm.of(read_film(it.path)), it.points(schema)) for it in wings[2:12]
    )
    learned, _ = learn(network := FeatureNetwork(), [taught])
    misses = [locate(network, learned, it.picture).points[5] - it.labels[5] for it in others]
    assert np.median(np.linalg.norm(misses, axis=1)) < 8


@pytest.mark.slow
def test_another_anatomy_is_learned_without_a_model(tmp_path, capsys):
    table, model = write_toys(tmp_path / "toys", 6, SPOTS), tmp_path / "model"
    *lines, last = table.read_text().splitlines()
    table.write_text("\n".join(lines))
    assert cjl("adapt", table, "--model", "none", "--out", model) == 0
    assert "cross-validated error, px" in capsys.readouterr().out
    assert cjl("predict", tmp_path / "toys/toy5.png", "--model", model, "--out", tmp_path) == 0
    result = read_result(tmp_path / "toy5.json")
    assert np.abs(result.points.ravel() - np.array(last.split(",")[1:], float)).max() < 1.5
    assert all(landmark.ellipse for landmark in result.landmarks)

    assert not result.prediction.trained_on_film
    Image.open(tmp_path / "toys/toy0.png").save(copy := tmp_path / "toy0.tif")
    assert cjl("predict", copy, "--model", model, "--out", out := tmp_path / "out") == 0
    assert cjl("evaluate", "--predictions", out, "--labels", table) == 0
    assert "adapted or trained on 1 of these 1 films" in capsys.readouterr().err

    (model / "learned.npz").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="missing or damaged"):
        Detector(model)


@pytest.mark.slow
def test_one_film_teaches_a_landmark_and_its_measurement_beside_the_model(tmp_path):
    write_labelled_warps(films := tmp_path / "films", range(2))
    taught, new = (film.points(AARIZ29) for film in read_labels(films, AARIZ29))
    pair = AARIZ29.indices(["ANS", "Sn"])
    with (table := tmp_path / "labels.csv").open("w", newline="") as file:
        lines = [("image", "landmark", "x", "y"), ("own0.png", "Sill", *taught[pair].mean(axis=0))]
        csv.writer(file).writerows(lines)
    angle = dict(name="nose", terms=[dict(of="angle", lines=[["Sn", "Sill"], ["Sn", "Ls"]])])
    schema = dict(
        name="ours", extends="aariz29", landmarks=[dict(name="Sill")], measurements=[angle]
    )
    (tmp_path / "ours.json").write_text(json.dumps(schema))
    flags = "--images", films, "--schema", tmp_path / "ours.json", "--out", tmp_path / "model"
    assert cjl("adapt", table, *flags) == 0

    out = tmp_path / "out"
    # The new film is mirrored, as a film may be.
    pixels = read_film(films / "own1.png").pixels
    Image.fromarray(pixels[:, ::-1]).save(film := tmp_path / "new.png")
    assert cjl("predict", film, "--model", tmp_path / "model", "--out", out) == 0
    found, (x, y) = read_result(out / "new.json")["Sill"], new[pair].mean(axis=0)
    assert np.hypot(pixels.shape[1] - 1 - x - found.x, y - found.y) < 8
    assert (found.review, found.ellipse) == (True, None)
    intervals = {it.name: it.interval for it in read_result(out / "new.json").measurements}
    assert (intervals["nose"], bool(intervals["SNA"])) == (None, True)
    in_doubt = {it["measurement"]: it["in_doubt"] for it in rows(out / "measurements.csv")}
    assert (found.origin, in_doubt["nose"]) == ("learned", "true")
    assert load_schema(out / "landmarks.schema.json").names[-1] == "Sill"
    assert cjl("report", out, "--out", tmp_path / "reports", "--formats", "csv") == 0
    assert "nose" in [row["measurement"] for row in rows(tmp_path / "reports/measurements.csv")]
    assert cjl("adapt", films, "--model", tmp_path / "model", "--out", tmp_path / "again") == 1

    changes = tmp_path / "changes"
    for pair in ([out / "new.json"] * 2, [films / "own0.png", film, "--model", tmp_path / "model"]):
        assert cjl("compare", *pair, "--out", changes) == 0
        verdicts = {it["measurement"]: it["verdict"] for it in rows(changes / "changes.csv")}
        assert verdicts["nose"].startswith("error unknown")
        assert "Sill" in [row["landmark"] for row in rows(changes / "movements.csv")]
