"""The sheet that the page downloads."""

import io
import statistics

import openpyxl
import pytest

from cjl_mm.io import PatientTable
from cjl_mm.results.request import ReportOptions
from cjl_mm.review import open_review

TABLE = """image,name,Study group,note
warp0,Ann,=treated,first
warp1,Bea,control,
warp2,Cy,control,
"""


def tabs(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    tables = {sheet.title: list(sheet.values) for sheet in book}
    return {
        title: {row[0]: dict(zip(header, row, strict=True)) for row in rows}
        for title, (header, *rows) in tables.items()
    }


@pytest.mark.slow
def test_a_sheet_for_a_thesis(detector, batch):
    for name, folder in dict(warp0="T1", warp1="T1", warp2="T2", ruler="T2").items():
        (place := batch / "study" / folder).mkdir(parents=True, exist_ok=True)
        (batch / f"films/{name}.png").rename(place / f"{name}.png")
    (table := batch / "patients.csv").write_text(TABLE)
    out, options = batch / "new", ReportOptions(PatientTable(table))
    with open_review(detector, [batch / "study"], out, options=options) as session:
        ids = {film.name: film.id for film in session.overview().films}
        session.edit(ids["T2/ruler.png"], dict(kind="rejected", before=False, after=True))
        cy = session.details(ids["T2/warp2.png"]).patient
        nobody = dict.fromkeys(cy.__struct_fields__)
        session.edit(ids["T2/warp2.png"], dict(kind="patient", before=cy, after=nobody))
        named, plain = (tabs(session.sheet("study.xlsx", it)) for it in (True, False))

    films = named["films"]
    assert {name: (it["patient_name"], it["Study group"]) for name, it in films.items()} == {
        "T1/warp0.png": ("Ann", "=treated"),
        "T1/warp1.png": ("Bea", "control"),
        "T2/warp2.png": (None, None),
        "T2/ruler.png": (None, None),
    }
    assert films["T1/warp0.png"]["note_2"] == "first"
    assert not {"patient_name", "Study group"} & plain["films"]["T1/warp0.png"].keys()
    assert not any(b"treated" in it.read_bytes() for it in out.rglob("*") if it.is_file())

    (sna,) = (row for name, row in named["summary"].items() if name.endswith("SNA"))
    first = [films[f"T1/warp{number}.png"]["SNA"] for number in (0, 1)]
    figures = [2, statistics.mean(first), statistics.stdev(first), 1, films["T2/warp2.png"]["SNA"]]
    assert list(sna.values())[2:] == pytest.approx([*figures, None], abs=1e-3)
    assert list(sna)[2:5] == ["T1: n", "T1: mean", "T1: SD"]
