import copy
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from itertools import count
from unittest.mock import Mock

import pytest
from PIL import Image

from cjl_mm.cli.main import main
from cjl_mm.exceptions import CJLError, FilmError
from cjl_mm.inference import predict_files
from cjl_mm.io import SpacingTable, read_result, sha256_of, write_atlas_warp
from cjl_mm.results import ResultsFolder
from tests.helpers import AARIZ29, rows, run

pytestmark = pytest.mark.slow

CJL = [sys.executable, "-c", "import sys; from cjl_mm.cli.main import main; sys.exit(main())"]


@pytest.fixture
def detector(detector):
    counting = copy.copy(detector)
    counting.detect = Mock(wraps=detector.detect)
    return counting


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def film(tmp_path):
    seeds = count()
    return lambda name: write_atlas_warp(tmp_path / name, next(seeds)).path


def images_in(table):
    return list(dict.fromkeys(row["image"] for row in rows(table)))


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "memo")
    return {path.relative_to(folder): sha256_of(path) for path in files}


@pytest.mark.parametrize("formats", [{"json", "csv"}, {"csv"}])
def test_the_tables_cover_the_films_of_every_call(detector, film, out, formats):
    for name in ("pre/01.png", "post/01.png"):
        predict_files(detector, [film(name)], out, formats)
    predict_files(detector, [film("a.png")], out, formats - {"csv"})
    for table in ("landmarks.csv", "measurements.csv"):
        assert images_in(out / table) == ["pre/01.png", "post/01.png", "a.png"]


def test_a_result_names_its_films_path_and_keeps_its_stem(detector, film, out):
    pre, post = film("pre/01.png"), film("post/01.png")
    predict_files(detector, [pre, post], out, {"json"})
    predict_files(detector, [post, pre], out, {"json"}, spacing=0.2)
    paths = [read_result(out / name).path for name in ("01.json", "01-2.json")]
    assert paths == ["../pre/01.png", "../post/01.png"]


def test_only_what_is_missing_or_out_of_date_is_run_again(detector, film, out):
    films = [film("a.png"), film("b.png")]

    def films_run(formats=("json", "labelme"), **more):
        detector.detect.reset_mock()
        assert predict_files(detector, films, out, formats, **more) == (2, 0)
        return [call.args[1].stem for call in detector.detect.call_args_list]

    assert films_run() == ["a", "b"]
    assert films_run() == []
    (out / "b.json").unlink()
    assert films_run() == ["b"]

    labels = json.loads((out / "labelme/a.json").read_text())
    labels["shapes"][0]["points"] = [[1, 2]]
    (out / "labelme/a.json").write_text(json.dumps(labels))
    assert films_run(["csv", "png"], spacing=0.2) == []
    assert read_result(out / "a.json").spacing_mm == (0.2, 0.2)
    assert (out / "a.overlay.png").exists()
    now = json.loads((out / "labelme/a.json").read_text())
    assert (now["shapes"], now["spacing_mm"]) == (labels["shapes"], [0.2, 0.2])


def test_the_files_of_a_changed_film_and_an_edited_table_are_set_aside(detector, film, out, caplog):
    predict_files(detector, [film("p.png")], out, {"json", "csv", "labelme"})
    with (out / "landmarks.csv").open("a") as table:
        table.write("my notes")
    before = content(out)
    predict_files(detector, [path := film("p.png")], out, {"json"})
    assert read_result(out / "p.json").image_sha256 == sha256_of(path)
    assert not (out / "p-2.json").exists()
    assert not (out / "labelme/p.json").exists()
    visible = {digest for name, digest in before.items() if name.parts[0] != ".cjl"}
    kept = set(content(out / "superseded").values())
    assert len(kept) == len(visible) - 1  # all but the table that nobody edited
    assert kept < visible
    assert "p.png: has changed" in caplog.text


def test_a_folder_of_films_that_has_moved_keeps_its_results(detector, film, out, tmp_path):
    predict_files(detector, [film("old/a.png")], out, {"json"})
    predict_files(detector, [shutil.move(tmp_path / "old", tmp_path / "new")], out, {"json"})
    assert [read_result(path).path for path in out.glob("*.json")] == ["../new/a.png"]


def test_a_second_call_is_refused_while_the_first_writes(film, out):
    with ResultsFolder(out, AARIZ29):
        done = run(*CJL, "predict", film("a.png"), "--out", out, status=1)
    assert "another call is writing here" in done.stderr
    assert not list(out.glob("*.json"))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_batch_ends_like_one_that_ran_through(detector, film, out, tmp_path, how):
    films = [film(f"films/{seed}.png") for seed in range(6)]
    command = [*CJL, "predict", tmp_path / "films", "--out", out]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as batch:
        while not (out / "1.json").exists() and batch.poll() is None:
            time.sleep(0.005)
        batch.send_signal(how)
    assert batch.returncode
    if how == signal.SIGTERM:
        assert images_in(out / "measurements.csv")[:2] == ["0.png", "1.png"]
    (out / ".partial-1.png").touch()

    predict_files(detector, films, out, {"json", "csv", "png"})
    assert 0 < detector.detect.call_count < 6
    predict_files(detector, films, tmp_path / "whole", {"json", "csv", "png"})
    assert content(out) == content(tmp_path / "whole")


def test_a_disk_without_room_gives_one_line_and_leaves_the_tables_whole(detector, film, out):
    predict_files(detector, [film("a.png")], out, {"json", "csv"})
    before = content(out)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000));"
    done = run(*CJL[:2], limit + CJL[2], "predict", film("b.png"), "--out", out, status=1)
    assert done.stderr.splitlines() == [
        "error: the results cannot be written (File too large); make room and run it again"
    ]
    assert content(out) == before


def test_no_file_in_a_folder_is_passed_over_in_silence(
    detector, film, out, tmp_path, capsys, caplog, monkeypatch
):
    films = tmp_path / "films"
    picture = Image.open(film("films/" + "é" * 122 + ".png"))
    for name in ("a.jfif", "b.jp2", "c.gif"):
        Image.open(film("other.png")).save(films / name)
    picture.save(films / "lossless.tif")
    for quality, name in enumerate(("e.jpe", "without a suffix"), start=80):
        picture.save(films / name, "JPEG", quality=quality)
    (films / "d.heic").write_bytes(b"\0\0\0\x18ftypheic")
    (films / "link.gif").symlink_to("c.gif")
    (films / "linked").symlink_to(film("elsewhere/f.png").parent)
    (films / "loop").symlink_to(".")
    (films / "more.zip").write_bytes(b"PK")
    (films / "locked").mkdir()
    scandir = os.scandir

    def refusing(path):  # permissions do not bind the root user
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert predict_files(detector, [films], out, {"json", "png"}) == (7, 2)
    errors = capsys.readouterr().err
    for line in ("d.heic: not an image", "more.zip: is passed over", "locked: Permission denied"):
        assert line in errors
    for line in (
        "link.gif: is the same film as",
        "lossless.tif, and shares",
    ):
        assert line in caplog.text


SPACINGS = {
    "plain": "image,spacing\na.png,0.1\npost/b.png,0.25\nb.png,0.5\n",
    "no header": "a.png,0.1\npost/b.png,0.25\n",
    "German": "Studie\n\nName;Pixel size (mm);File\r\nX;0,100;A.PNG\r\nY;0,25;post\\b.png\r\n",
    "Aariz": "cephalogram_id,pixel_size,image_format\na,0.1,png\nb,0.25,png\nc,,png\n",
    "tabs": "mm/px\tfilm\n0.1 mm\ta\n0.25 mm\tb\n",
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", SPACINGS)
def test_every_form_of_a_table_gives_the_same_spacings(tmp_path, form, encoding):
    (path := tmp_path / "spacings.csv").write_bytes(SPACINGS[form].encode(encoding))
    table = SpacingTable(path)
    assert [table.of(tmp_path / name) for name in ("a.png", "post/b.png")] == [0.1, 0.25]
    with pytest.raises(FilmError, match=r"c\.png: .* gives it no spacing"):
        table.of(tmp_path / "c.png")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,spacing\na,0.1\nA,0.2", "line 3: is a second spacing"),
        ("image,spacing\na,-1", "line 2: -1 is not a spacing"),
        ("image,age\na,12", "no spacings found"),
    ],
)
def test_a_faulty_table_of_spacings_is_refused(tmp_path, text, cause):
    (path := tmp_path / "spacings.csv").write_text(text)
    with pytest.raises(CJLError, match=cause):
        SpacingTable(path).of(tmp_path / "a.png")


def test_the_command_takes_a_table_or_a_decimal_comma(film, out, tmp_path, capsys):
    command = ["predict", str(film("a.png")), str(film("c.png")), "--out", str(out), "--spacing"]
    (table := tmp_path / "spacings.csv").write_text(SPACINGS["plain"])
    assert main([*command, str(table), "--formats", "json"]) == 1
    assert "c.png: " in capsys.readouterr().err
    assert read_result(out / "a.json").spacing_mm == (0.1, 0.1)
    assert main([*command, "0,3", "--formats", "json"]) == 0
    assert read_result(out / "a.json").spacing_mm == (0.3, 0.3)
