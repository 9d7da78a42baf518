import json
from collections import Counter

import pytest

from cjl_mm.benchmark.planner import folder_name, folds_of
from cjl_mm.datasets import ProtocolDataset, load_protocol, select_films
from cjl_mm.exceptions import CJLError
from cjl_mm.io import default_data_root
from tests.helpers import ROOT, needs_real_films, write_aariz, write_labelled_warps


@pytest.fixture
def clinics(tmp_path):
    """The protocol file of the docs, beside the films that it names."""
    for folder, seeds in (("north/train", range(4)), ("north/val", [4]), ("south", [5, 6])):
        write_labelled_warps(tmp_path / folder, seeds)
    (path := tmp_path / "clinics.json").write_text((ROOT / "examples/clinics.json").read_text())
    return path


@pytest.fixture
def films(data_root):
    for number in range(9):
        write_aariz(data_root / "aariz", "train", f"source{number}", "Hyperion X5")
        write_aariz(data_root / "aariz", "train", f"target{number}", "Smart3D")

    def films(protocol, role):
        return {film.path.stem for film in select_films(data_root, protocol, role)[0]}

    return films


def test_a_file_gives_own_films_their_devices_and_roles_without_the_public_data(clinics, tmp_path):
    def described(role):
        dataset = ProtocolDataset(str(clinics), role, str(tmp_path / "absent"), schema="isbi19")
        return Counter((it["device"], it["domain"], it["spacing_mm"]) for it in dataset.data_list)

    assert described("train") == {("North", "source", None): 4}
    assert described("val") == {("North", "source", None): 1}
    assert described("test") == {("South", "target", (0.1, 0.1)): 2}


def test_a_file_may_add_public_devices(clinics, data_root):
    clinics.write_text(json.dumps({**json.loads(clinics.read_text()), "sources": ["ISBI 2015"]}))
    assert [film.path.stem for film in select_films(data_root, str(clinics), "train")[0]] == ["001"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (dict(targets=["Sooth"]), "no films of the device 'Sooth'; use North, South"),
        (dict(targets=["North"]), "both a source and a target"),
        (dict(sources="North"), "Expected `array`"),
        (dict(target=[]), "unknown field 'target'"),
        (dict(format_version=2), "too new"),
        (dict(films=[dict(labels="south", spacing=0)]), "not a positive number"),
        (dict(films=[dict(labels="south", split="holdout")]), "unknown split 'holdout'"),
        (dict(films=[dict(labels="south")] * 2), "2 films named own5"),
        (dict(films=[dict(labels="absent")]), "absent"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(clinics, change, cause):
    clinics.write_text(json.dumps({**json.loads(clinics.read_text()), **change}))
    with pytest.raises(CJLError, match=cause):
        load_protocol(str(clinics))


def test_folds_test_each_source_film_once_and_never_train_on_it(films):
    pool = films("all-devices", "train") | films("all-devices", "test")
    tested = Counter()
    for number in (1, 2, 3):
        train, test = (films(f"all-devices:fold={number}/3", role) for role in ("train", "test"))
        assert train == pool - test
        assert sum(name.startswith("target") for name in test) in (3, 4)
        tested.update(test)
    assert tested == Counter(pool)


def test_fewer_films_are_among_more(films):
    few, more = (films(f"cross-device:films={count}", "train") for count in (3, 6))
    assert len(few) == 3
    assert few < more < films("cross-device", "train")


def test_shots_move_target_films_from_testing_to_training(films):
    added = films("cross-device:shots=2", "train") - films("cross-device", "train")
    assert [name[:6] for name in added] == ["target"] * 2
    assert films("cross-device:shots=2", "test") == films("cross-device", "test") - added


def test_training_on_the_targets_takes_no_more_films_and_tests_all_of_them(films):
    tested = set()
    for half in (1, 2):
        protocol = f"cross-device:films=4:on-targets={half}/2"
        train, test = films(protocol, "train"), films(protocol, "test")
        assert [name[:6] for name in train] == ["target"] * 4
        assert not train & test
        tested |= test
    assert tested == films("cross-device", "test")


def test_a_source_that_is_held_out_leaves_the_targets_unseen(films):
    protocol = "cross-device:without=Hyperion X5"
    assert films(protocol, "train") == {"001"}
    assert not any(name.startswith("target") for name in films(protocol, "test"))


@pytest.mark.parametrize("variant", ["fold=4/3", "fold=1", "films=0", "films=99", "shots=12", "x"])
def test_a_variant_that_cannot_be_had_is_refused(films, variant):
    with pytest.raises(CJLError, match="variant"):
        films(f"cross-device:{variant}", "train")


def test_a_benchmark_expands_a_variant_into_its_folds(clinics):
    folds = folds_of(f"{clinics}:folds=2", "test")
    assert list(map(folder_name, folds)) == ["clinics-fold-1-2", "clinics-fold-2-2"]
    both = {**json.loads(clinics.read_text()), "sources": ["North", "South"], "targets": []}
    clinics.write_text(json.dumps(both))
    folds = folds_of(f"{clinics}:leave-one-device-out", "test")
    assert [load_protocol(fold).targets for fold in folds] == [("North",), ("South",)]


@needs_real_films
def test_single_source_trains_on_one_device_and_tests_on_three():
    train, test = (
        select_films(default_data_root(), "single-source", it)[0] for it in ("train", "test")
    )
    assert {film.device for film in train} == {"Veraviewepocs 2D"}
    assert {"Hyperion X5", "ProMax with ProTouch", "Smart3D"} <= {film.device for film in test}
