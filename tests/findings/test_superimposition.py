from dataclasses import replace
from datetime import date

import pytest

from cjl_mm.exceptions import LabelError
from cjl_mm.findings import superimpose
from cjl_mm.findings.superimposition import superimpose_on_all
from cjl_mm.imaging import transform_points, view_matrix
from cjl_mm.io import ATLAS_IMAGE, FoundLandmark, Patient, load_atlas, write_atlas_warp
from tests.helpers import AARIZ29, ROOT, changed, cjl, pdf_pages, result_of, rows

POINTS = load_atlas().points(AARIZ29)
LOWER_JAW = AARIZ29.indices(["B", "Pog", "Gn", "Me", "Go", "L1", "LIA"])


def result(points, spacing):
    landmarks = tuple(
        FoundLandmark(name, *xy) for name, xy in zip(AARIZ29.names, points, strict=True)
    )
    return changed(result_of(landmarks, (2000, 2000), spacing), reviewed=True)


@pytest.fixture
def advanced():
    """The lower jaw 5 mm forward, on a film that is mirrored, tilted and twice as fine."""
    points = POINTS.copy()
    points[LOWER_JAW, 0] += 20
    return transform_points(view_matrix((360, 440), (-2, 2), (2000, 2000), 12), points)


@pytest.mark.parametrize(
    ("on", "jaw", "skull"), [("cranial-base", 5, 0), ("maxilla", 5, 0), ("mandible", 0, -5)]
)
def test_a_known_movement_is_found_whatever_the_films_framing(advanced, on, jaw, skull):
    laid = superimpose(result(POINTS, 0.25), result(advanced, 0.125), AARIZ29, on)
    moves = {it.name: (it.forward, it.down) for it in laid.movements}
    assert [*moves["Pog"], *moves["N"]] == pytest.approx([jaw, 0, skull, 0], abs=1e-6)
    changes = {it.before.name: it for it in laid.changes}
    assert changes["SNB"].change > changes["SNB"].margin > 0
    assert changes["SNA"].change == pytest.approx(0, abs=2e-3)
    assert not laid.warnings


def test_the_margin_grows_away_from_the_point_of_registration():
    laid = superimpose(result(POINTS, 0.25), result(POINTS, 0.25), AARIZ29)
    margins = {it.name: it.forward_margin for it in laid.movements}
    # Two labellers' errors on each of two films, each with an SD of 0.6 mm.
    assert margins["N"] == pytest.approx(1.645 * 2 * 0.6, rel=0.15)
    assert margins["S"] == pytest.approx(0)
    assert margins["Me"] > 1.3 * margins["N"]


@pytest.mark.parametrize(
    ("spacing", "warning"),
    [(None, "scaled to 70 mm"), (0.25, "scaled to 70 mm"), (0.15, "differs by 20 %")],
)
def test_a_missing_or_wrong_spacing_gets_a_warning(advanced, spacing, warning):
    assert (
        warning in superimpose(result(POINTS, 0.25), result(advanced, spacing), AARIZ29).warnings[0]
    )


def test_an_unseen_point_of_registration_is_refused():
    whole = result(POINTS, 0.25)
    without = changed(whole, landmarks=(replace(whole["S"], seen=False), *whole.landmarks[1:]))
    with pytest.raises(LabelError, match="needs S, which is not seen"):
        superimpose(whole, without, AARIZ29)
    assert "S" not in {it.name for it in superimpose(whole, without, AARIZ29, "maxilla").movements}
    others = superimpose_on_all(whole, without, AARIZ29)
    assert [it.registration.name for it in others] == ["maxilla", "mandible"]
    assert "the cranial base is left out" in others[0].warnings[-1]


@pytest.mark.slow
def test_the_command_takes_a_result_and_a_film(tmp_path, capsys):
    cjl("predict", ATLAS_IMAGE, "--out", tmp_path, "--formats", "json")
    after = write_atlas_warp(tmp_path / "after.png", 1).path
    out = tmp_path / "out"
    assert cjl("compare", tmp_path / "atlas.json", after, "--out", out) == 0
    (sna,) = (row for row in rows(out / "changes.csv") if row["measurement"] == "SNA")
    assert float(sna["change"]) == pytest.approx(
        float(sna["after"]) - float(sna["before"]), abs=2e-3
    )
    assert len(rows(out / "movements.csv")) == 29
    first, *tables = pdf_pages(out / "superimposition.pdf")
    assert all(text in first for text in ("Along S–N, at S", "templates", "NOT REVIEWED"))
    namesakes = "IMPA", "L1-mandibular", "Eastman L1-MP"
    assert [" ".join(tables).count(name) for name in namesakes] == [0, 0, 1]
    assert "life size of a film is unknown" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        cjl("compare", after, after, "--out", out, "--on", "nose")


@pytest.mark.slow
def test_all_ways_stand_side_by_side_and_every_output_names_its_films(tmp_path, capsys):
    films, out = tmp_path / "films", tmp_path / "out"
    films.mkdir()
    for seed, name in enumerate(("start.png", "end.png")):
        write_atlas_warp(films / name, seed)
    schema = "--schema", ROOT / "examples/ramus.json"
    assert cjl("predict", films, "--out", tmp_path, "--formats", "json", *schema) == 0
    pair = tmp_path / "start.json", tmp_path / "end.json", "--out", out
    assert cjl("compare", *pair, "--on", "all", "--analyses", "steiner,eastman,ours") == 0
    first, second = pdf_pages(out / "superimposition.pdf")
    assert all(f"Along {it}" in first for it in ("S–N", "ANS–PNS", "Me–Go"))
    assert [second.count(it) for it in ("SNA", "Ramus to FH", "FMIA")] == [1, 1, 0]
    assert {(it["before_image"], it["after_image"]) for it in rows(out / "changes.csv")} == {
        ("start.png", "end.png")
    }
    still = [it for it in rows(out / "movements.csv") if float(it["forward_margin_mm"]) == 0]
    assert [(it["landmark"], it["registration"], it["unit"]) for it in still] == [
        ("S", "cranial-base", "normalised mm"),
        ("ANS", "maxilla", "normalised mm"),
        ("Me", "mandible", "normalised mm"),
    ]
    with pytest.raises(SystemExit, match="2"):
        cjl("compare", *pair, "--analyses", "stiener")
    assert "no analysis 'stiener'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("second", "codes"),
    [
        (Patient(id="1", date=date(2025, 1, 1)), []),
        (Patient(id="2"), ["other_patient"]),
        (Patient(id="1", date=date(2023, 1, 1)), ["swapped_pair"]),
    ],
)
def test_films_of_two_patients_or_in_the_wrong_order_are_noticed(second, codes):
    patients = Patient(id="1", date=date(2024, 1, 1)), second
    films = (changed(result(POINTS, 0.25), patient_details=it) for it in patients)
    assert [it.code for it in superimpose(*films, AARIZ29, "cranial-base").warnings] == codes
