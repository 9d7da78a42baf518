import shutil
from collections import Counter

import pytest
from numpy.testing import assert_allclose

from cjl_mm.datasets import ProtocolDataset, select_films
from cjl_mm.exceptions import ConfigError, DataError
from cjl_mm.io import default_data_root
from tests.helpers import AARIZ29, needs_real_films


@pytest.mark.parametrize(
    ("protocol", "role", "stems"),
    [
        ("cross-device", "train", "001 source-train"),
        ("cross-device", "val", "source-valid"),
        ("cross-device", "test", "151 301 source-test target-test target-train target-valid"),
        ("all-devices", "train", "001 source-train target-train"),
        ("all-devices", "val", "source-valid target-valid"),
        ("all-devices", "test", "151 301 source-test target-test"),
        ("isbi2015", "train", "001"),
        ("isbi2015", "test", "151 301"),
    ],
)
def test_each_role_gets_its_films(data_root, protocol, role, stems):
    films, _ = select_films(data_root, protocol, role)
    assert sorted(film.path.stem for film in films) == stems.split()


def test_absent_devices_are_named(data_root):
    _, absent = select_films(data_root, "cross-device", "test")
    assert {"ART Plus (test)", "ProMax 2D (train, valid, test)"} <= set(absent)
    assert not any("Smart3D" in each for each in absent)


def test_missing_data_gives_the_remedy(data_root):
    shutil.rmtree(data_root / "aariz")
    assert select_films(data_root, "isbi2015", "train")[0]
    with pytest.raises(DataError, match=r"cjl data fetch aariz.*CJL_DATA"):
        select_films(data_root, "cross-device", "train")


def test_isbi2015_chooses_on_nothing(data_root):
    with pytest.raises(ConfigError, match="--no-validate"):
        select_films(data_root, "isbi2015", "val")


def test_mixed_films_are_masked_and_described(data_root):
    dataset = ProtocolDataset("cross-device", "test", str(data_root), schema="aariz29")
    isbi, aariz = dataset[0], dataset[3]
    assert isbi["keypoints_visible"].tolist() == [[1] * 19 + [0] * 10]
    assert aariz["keypoints_visible"].all()
    assert (isbi["device"], isbi["domain"]) == ("ISBI Test1", "source")
    assert (aariz["device"], aariz["domain"]) == ("Smart3D", "target")


def test_chosen_isbi_landmarks_follow_the_junior(data_root):
    plain, relabelled = (
        ProtocolDataset("isbi2015", "train", str(data_root), names, schema="aariz29")[0][
            "keypoints"
        ][0]
        for names in ([], ["B"])
    )
    plain[AARIZ29.index("B")] += [1, 2]
    assert_allclose(relabelled, plain)


@pytest.mark.parametrize("unseen", ["ISBI 2015", "Smart3D"])
def test_a_device_that_is_left_out_is_only_tested_on_and_with_all_its_films(data_root, unseen):
    def splits(role):
        films, _ = select_films(data_root, f"without {unseen}", role)
        return [film.split for film in films if film.device == unseen]

    assert (splits("train"), splits("val"), len(set(splits("test")))) == ([], [], 3)


@pytest.mark.slow
@needs_real_films
def test_no_real_film_of_an_unseen_device_is_trained_or_chosen_on():
    train, val, test = (
        select_films(default_data_root(), "cross-device", role)[0]
        for role in ("train", "val", "test")
    )
    assert max(Counter(film.path for film in train + val + test).values()) == 1
    assert Counter(film.device for film in test)["ISBI 2015"] == 250
    assert "Smart3D" in {film.device for film in test} - {film.device for film in train + val}
