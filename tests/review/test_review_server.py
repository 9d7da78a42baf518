import json
import signal
import socket
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from cjl_mm import Detector, notices
from cjl_mm.io import attach_films, read_labels, read_result, sha256_of
from cjl_mm.resources import SHIPPED_MODEL_DIR
from cjl_mm.review import open_review
from cjl_mm.review.edits import ConflictError, EditError
from tests.helpers import AARIZ29, cjl, rows

pytestmark = pytest.mark.slow

RULER = dict(start=[100, 20], end=[100, 120], mm=40)


def ask(address, body=None, **headers):
    data = body and json.dumps(body).encode()
    request = Request(address, data, {"Content-Type": "application/json", **headers})
    try:
        with build_opener(ProxyHandler({})).open(request) as response:
            return response.status, response.read()
    except HTTPError as error:
        return error.code, error.read()


def first_film(address):
    return "films/" + json.loads(ask(address + "overview")[1])["films"][0]["id"]


def move(name, x, y, before=None, seen=True):
    return dict(kind="landmark", name=name, before=before, after=dict(x=x, y=y, seen=seen))


@pytest.fixture
def review(detector, batch):
    return lambda films="films/warp0.png": open_review(detector, [batch / films], batch / "out")


def test_only_the_token_and_this_host_are_served_and_no_other_file(reviewing):
    with reviewing() as (_, address):
        root = f"http://{urlsplit(address).netloc}/"
        assert urlsplit(address).hostname == "127.0.0.1"
        assert ask(address)[0] == ask(address + "app.js")[0] == 200
        assert {ask(root + path)[0] for path in ("", "key", "wrong/films/0/image")} == {403}
        assert ask(root + "wrong/films?name=a.png", "a film")[0] == 403
        assert ask(address + "overview", Host="clinic.example")[0] == 400
        film = first_film(address)
        for path in ("films/5", f"{film}/comparison/5", "..%2f_server.py", f"{film}/../../a.json"):
            assert ask(address + path)[0] == 404
        assert ask(address + f"{film}/edits", dict(kind="landmark"))[0] == 400
        too_large = {"Content-Length": str(10**9 + 1)}
        assert ask(address + "films?name=a.png", "a film", **too_large)[0] == 413


def test_a_change_survives_a_kill_and_the_next_review_brings_the_rest_up_to_date(reviewing, batch):
    overlay = batch / "out/<b>no chin.overlay.png"
    before = sha256_of(overlay)
    with reviewing() as (process, address):
        edited = first_film(address)
        assert ask(f"{address}{edited}/edits", move("S", 200.5, 310))[0] == 200
        process.kill()
    earlier = address
    (film,) = read_labels(batch / "out", AARIZ29)
    assert film.landmarks["S"] == (200.5, 310)
    with reviewing(("films/ruler.png", "--out", "out")) as (process, address):
        # A tab of the earlier call can still save, though this one does not list its film.
        assert ask(f"{address}{edited}/edits", move("S", 200.5, 310))[0] == 200
        assert json.loads(ask(address + "overview")[1])["films"][-1]["corrected"] == 1
        assert urlsplit(address).port == urlsplit(earlier).port
        assert ask(earlier)[0] == 403
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert sha256_of(overlay) != before
    assert rows(batch / "out/landmarks.csv")[0]["x"] == "200.5"


def test_a_port_that_is_taken_is_named(batch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert cjl("review", batch / "films", "--out", batch / "out", "--port", port) == 1
    assert f"port {port}: is taken" in capsys.readouterr().err


def test_only_the_films_without_a_result_are_predicted(review, batch):
    cjl("predict", batch / "films/warp1.png", "--out", batch / "out", "--spacing", 0.4)
    (batch / "out/warp0.json").unlink()
    with review("films") as session:
        assert len(session.digests) == 5
    assert read_result(batch / "out/warp1.json").spacing_mm == (0.4, 0.4)


def test_a_review_starts_in_a_new_folder_and_shows_films_that_were_added_later(detector, batch):
    for films, count in (("films/warp0.png", 1), ("films", 5)):
        with open_review(detector, [batch / films], batch / "new") as session:
            assert len(session.digests) == count


def test_taking_every_change_back_restores_the_result(review, batch):
    own = read_result(path := batch / "out/warp0.json")
    edits = [
        move("A", own["A"].x + 9, own["A"].y),
        move("Me", 5, 5, seen=False),
        dict(kind="calibration", before=None, after=RULER),
        dict(kind="reviewed", before=False, after=True),
    ]
    with review() as session:
        for edit in edits:
            session.edit(session.digests[0], edit)
        changed = read_result(path)
        for edit in edits:
            session.edit(session.digests[0], dict(edit, before=edit["after"], after=edit["before"]))
    assert (changed["A"].origin, changed["A"].predicted, changed.spacing_mm) == (
        "corrected",
        own["A"],
        (0.4, 0.4),
    )
    assert changed.measurements[0].value > own.measurements[0].value + 2
    assert changed.contours != own.contours
    assert read_result(path) == own


def test_a_stale_or_impossible_change_changes_nothing(review, batch):
    refused = [
        (move("S", 150, 150), ConflictError),
        (move("N", 9000, 0), EditError),
        (move("N", float("nan"), 0, seen=False), EditError),
        (move("Ba", 1, 1), EditError),
        (dict(kind="calibration", before=None, after=dict(RULER, mm=0)), EditError),
        (dict(kind="calibration", before=None, after=dict(RULER, end=[100, 21])), EditError),
    ]
    with review() as session:
        session.edit(session.digests[0], move("S", 120, 170))
        before = sha256_of(batch / "out/warp0.json")
        for edit, error in refused:
            with pytest.raises(error):
                session.edit(session.digests[0], edit)
    assert sha256_of(batch / "out/warp0.json") == before


@pytest.mark.parametrize("is_reviewed", [False, True])
def test_a_later_predict_keeps_corrections_and_calibration(review, batch, is_reviewed):
    with review() as session:
        session.edit(session.digests[0], move("S", 120, 170))
        session.edit(session.digests[0], dict(kind="calibration", before=None, after=RULER))
        session.edit(session.digests[0], dict(kind="reviewed", before=False, after=is_reviewed))
        assert cjl("predict", batch / "films/warp0.png", "--out", batch / "out") == 1
    before = read_result(batch / "out/warp0.json")
    flags = "--model", SHIPPED_MODEL_DIR, "--spacing", 0.3
    assert cjl("predict", batch / "films/warp0.png", "--out", batch / "out", *flags) == 0
    after = read_result(batch / "out/warp0.json")
    assert (after["S"].x, after.spacing_mm, after.reviewed) == (120, (0.4, 0.4), is_reviewed)
    assert (after["S"].predicted == before["S"].predicted) == is_reviewed
    assert (after["N"] == before["N"]) == is_reviewed


def test_reviewed_results_are_labels_and_the_others_are_not(review, batch, capsys):
    out = batch / "out"
    cjl("predict", batch / "films", "--out", out, "--formats", "labelme")
    for name in ("warp0", "warp1", "warp2"):
        own = read_result(out / f"{name}.json")["Po"]
        with review(f"films/{name}.png") as session:
            session.edit(session.digests[0], move("Po", own.x + 12, own.y))
            session.edit(session.digests[0], dict(kind="reviewed", before=False, after=True))
    films = attach_films(read_labels(out, AARIZ29), out)
    assert [film.path.resolve() for film in films] == sorted(batch.glob("films/warp*"))

    assert cjl("evaluate", "--predictions", out, "--labels", out, "--json", batch / "a.json") == 0
    figures = json.loads((batch / "a.json").read_text())
    assert (figures["films"], figures["landmark/S/normalised/MRE"]) == (3, 0)
    assert figures["landmark/Po/normalised/MRE"] > 4

    assert cjl("adapt", out, "--out", batch / "model") == 0
    assert Detector(batch / "model")(batch / "films/warp2.png")["Po"].x == pytest.approx(
        own.x + 12, abs=1.5
    )

    assert cjl("report", out, "--out", batch / "reports", "--formats", "sheet") == 0
    assert rows(batch / "reports/study.csv") == rows(out / "study.csv")


def test_no_warning_on_the_page_names_a_flag():
    on_the_page = notices._FACTS | notices._WORDING_ON_THE_PAGE
    assert [code for code, text in on_the_page.items() if "--" in text or "cjl " in text] == []
