from pathlib import Path

import pytest
from PIL import Image

from cjl_mm.cli.main import main
from cjl_mm.io import check_folder, default_data_root, read_aariz, read_isbi, write_atlas_warp
from cjl_mm.io.labels.check import inspect
from tests.helpers import AARIZ29, needs_real_films

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    rows = ["image,landmark,x,y,split,spacing"]
    for seed, split in enumerate(["train", "test"]):
        film = write_atlas_warp(tmp_path / "films" / f"{seed}.png", seed)
        rows += [
            f"{seed}.png,{name},{x},{y},{split},{film.spacing_mm[0]}"
            for name, (x, y) in list(film.landmarks.items())[:6]
        ]
    (tmp_path / "labels.csv").write_text("\n".join(rows) + "\n")
    return tmp_path


def test_a_clean_folder(folder, capsys):
    assert main(["data", "check", str(folder)]) == 0
    assert capsys.readouterr().out == "2 labelled films, 0 faults\n"


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("0.png,Go,9000,5,train", "labels.csv, line 14: Go at (9000, 5) is off the"),
        ("0.png,Sella,9,5,train", "labels.csv, line 14: S is given twice"),
        ("7.png,S,9,5,train", "has no film named 7"),
        ("0.png,S,9,5,test", "0.png (test): the same film as"),
        ("0.png,Go,9,5,train,0.01", "the spacing makes S–N 2 mm"),
    ],
)
def test_label_faults(folder, capsys, row, fault):
    with (folder / "labels.csv").open("a") as file:
        file.write(row)
    assert main(["data", "check", str(folder)]) == 1
    first, summary = capsys.readouterr().out.splitlines()
    assert fault in first
    assert summary.endswith("1 faults")


def test_a_broken_table_is_not_buried_under_a_line_for_each_of_its_films(folder):
    for number in range(12):
        (folder / f"films/more{number}.png").write_bytes((folder / "films/0.png").read_bytes())
    (folder / "more.csv").write_text("image,landmark,across\nmore0.png,S,9\n")
    cause, effect = check_folder(folder, AARIZ29)[1]
    assert "more.csv" in cause
    assert "12 films have no labels" in effect


def test_a_resaved_copy_in_another_split_and_a_film_without_labels(folder):
    Image.open(folder / "films/0.png").save(folder / "films/copy.jpg", quality=90)
    assert check_folder(folder, AARIZ29)[1] == [f"{folder / 'films/copy.jpg'}: has no labels"]
    with (folder / "labels.csv").open("a") as file:
        file.write("copy.jpg,S,9,5,test")
    (fault,) = check_folder(folder, AARIZ29)[1]
    assert "copy.jpg (test): the same film as" in fault


def test_official_labels_without_a_film(data_root):
    (data_root / "isbi2015/RawImage/Test1Data/151.bmp").unlink()
    (data_root / "aariz/valid/Cephalograms/target-valid.png").unlink()
    orphans = [each for each in check_folder(data_root, AARIZ29)[1] if "has no film" in each]
    assert [Path(each).name for each in orphans] == [
        "target-valid.json: has no film",
        "151.txt: has no film",
    ]


@needs_real_films
def test_known_faults_of_the_public_data_are_found():
    root = default_data_root()
    repeats = {"173": "144", "201": "103", "275": "001", "276": "123", "299": "126"}
    stems = {*repeats, *repeats.values(), *map(str, range(151, 161))}
    isbi = read_isbi(root / "isbi2015", "train") + read_isbi(root / "isbi2015", "test1")
    films = [film for film in isbi if film.path.stem in stems]
    films += read_aariz(root / "aariz", "valid")[::2]
    inspection = inspect(films, AARIZ29)
    assert {later.stem: first.stem for first, later in inspection.copies} == repeats
    devices = [it.text.partition("of the device ")[2] for it in inspection.faults]
    assert sorted(devices) == [""] * len(repeats) + ["Hyperion X5", "Smart3D", "Veraviewepocs 2D"]
