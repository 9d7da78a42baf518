from dataclasses import replace
from datetime import date
from pathlib import Path

import openpyxl
import pydicom
import pytest
from pydicom.data import get_testdata_file

from cjl_mm.exceptions import LabelError
from cjl_mm.io import Patient, PatientTable
from cjl_mm.io.patients import header_details
from cjl_mm.io.records.record import Given
from cjl_mm.results.rows import patient_edits

FILM = Path("films/Ann.jpg")
ANN = Patient("Ann Lee", "007", "female", None, date(2012, 3, 25), date(2024, 5, 4))
HEADER = "image,name,id,sex,birth date,date\n"


def details_of(table, films):
    """The patient that a table gives to each of some new films."""
    edits = patient_edits(table, dict.fromkeys(films), (), lambda it: it.name)
    return {film: edit(Given()).patient_details or Patient() for film, edit in edits.items()}


def patients(folder, text, films=(FILM,)):
    (path := folder / "patients.csv").write_text(text, "utf-8")
    return list(details_of(PatientTable(path), films).values())


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "Ann.jpg,Ann Lee,007,female,2012-03-25,2024-05-04",
        HEADER + "ann,Ann  Lee,007,F,25/03/2012,04/05/2024",
        HEADER + "films\\ANN.JPG,Ann Lee,007,girl,3/25/2012,5/4/2024",
        HEADER + 'Ann,Ann Lee,007,f,25 March 2012,"May 4, 2024"',
        HEADER + "Ann,Ann Lee,007,f,20120325,2024-05-04 00:00:00",
        HEADER + "Ann,Ann Lee,007,weiblich,25-Mar-12,45416\n,Bert,008,m,,\nTotal,2",
        HEADER + "D:\\X-rays\\Ann.jpg,Ann Lee,007,femme,03.25.2012,05.04.2024",
        HEADER + "Ann,Ann Lee,007,女,2012年3月25日,2024/5/4",
        HEADER + "Ann,Ann Lee,007,f,3/25/12,5/4/24",
        HEADER + "Ann,Ann Lee,007,M,2012-03-25,2024-05-04\nBert,Bert,008,H,,",
        "No.,X-ray,Name,Surname,Patient No.,Sex (M/F),D.O.B. (dd/mm/yyyy),Date of film\n"
        "1,Ann,Ann,Lee,007,F,25/03/2012,04/05/2024",
        "Our patients\n\nFile name;First name;Surname;Patient ID;Gender;DOB;Study date\n"
        "Ann;Ann;Lee;007;W;25.03.2012;04.05.2024\n",
    ],
)
def test_tables_as_clinics_save_them(tmp_path, text):
    assert patients(tmp_path, text) == [ANN]


@pytest.mark.parametrize(
    "age", ["12.5", "12,5", "12y 6m", "12 years, 6 months", "150M", "4566 days"]
)
def test_ages(tmp_path, age):
    assert patients(tmp_path, f"image\tage\nAnn\t{age}\n") == [Patient(age=12.5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,date\nAnn,04/05/2024", "2024-04-05 or 2024-05-04"),
        ("image,date\nAnn,04.05.2024\nBo,25.05.2024\nCy,05.25.2024", "do not tell"),
        ("image,dob\nAnn,25/03/2530", "between 1900 and today"),
        ("image,dob\nAnn,0014-03-25", "between 1900 and today"),
        ("image,birth date\nAnn,2012", "not a date"),
        ("image,birth date\nAnn,25.03.12", "2012-03-25 or 2025-03-12"),
        ("image,sex\nAnn,1", "not F, M"),
        ("image,age\nAnn,2012", "not an age"),
        ("image,age,dob,date\nAnn,30,2012-03-25,2024-05-04", "the dates give 12.1"),
        ("image,name\nAnn,Ann\nann,Bea", "another row"),
        ("image,name,id\nBea,Bea,1\nAnn,Lee, Ann,7\nCy,Cy,2", "more cells"),
    ],
)
def test_what_cannot_be_told_costs_its_row_only(tmp_path, caplog, text, cause):
    found = patients(tmp_path, text + "\nZoe", [FILM, Path("Zoe.png")])
    assert found == [Patient()]
    assert cause in caplog.text


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.csv", "no header found"), ("a.xls", "save it as .xlsx"), ("a.ods", "save it as .xlsx")],
)
def test_a_file_without_a_table_is_refused(tmp_path, name, cause):
    (path := tmp_path / name).write_text("name,age\nAnn,12")
    with pytest.raises(LabelError, match=cause):
        PatientTable(path)


def test_an_import_says_what_it_understood(tmp_path, caplog):
    assert patients(tmp_path, "Number,File,Patient,Sex\n1,Ann,Zoë,NA") == [Patient("Zoë")]
    assert "'File' as image, 'Patient' as name, 'Sex' as sex; not used: 'Number'" in caplog.text
    assert "spelling of 'Zoë'," in caplog.text
    patients(tmp_path, "image,name\nAnn,Zoë\nBo,José\nCy,Peńa")
    assert "spelling of 'Zoë' and 'Peńa'," in caplog.text


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1250", "Jiří Dvořák"),
        ("cp1251", "Иванов Пётр"),
        ("cp1252", "José Müller"),
        ("cp1252", "Søren Ågård"),
        ("cp1252", "João Gonçalves"),
        ("cp1252", "Tomé Simões"),
        ("cp1252", "Geneviève Martin"),
        ("cp1252", "Irène"),
        ("cp1252", "Sean Ó Murchu"),
        ("cp1254", "Şükrü Y\u0131lmaz"),
        ("cp1256", "محمد علي"),
        ("mac_roman", "François Lefèvre"),
        ("mac_roman", "José Müller"),
        ("gbk", "王小明"),
        ("shift_jis", "山田太郎"),
        ("cp949", "김민수"),
    ],
)
def test_code_pages(tmp_path, encoding, name):
    (path := tmp_path / "a.csv").write_text(f"image,name\n1.png,{name}\n", encoding)
    assert details_of(PatientTable(path), [Path("1.png")]) == {Path("1.png"): Patient(name)}


@pytest.mark.parametrize(
    ("own", "encoding", "name"),
    [
        ("cp1252", "cp1252", "Kari Bøe"),
        ("cp1250", "cp1250", "Gergő Szűcs"),
        ("cp1254", "cp1254", "Ayşe Doğan"),
        ("cp1250", "utf-8", "Gergő Szűcs"),
        ("cp1252", "cp1251", "Иванов Пётр"),
    ],
)
def test_the_computers_own_code_page_is_favoured(tmp_path, monkeypatch, own, encoding, name):
    monkeypatch.setattr("locale.getpreferredencoding", lambda do_setlocale: own)
    test_code_pages(tmp_path, encoding, name)


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    old, notes, sheet = book.active, book.create_sheet(), book.create_sheet()
    old.sheet_state = "hidden"
    old.append(["image", "name"])
    old.append(["a", "Old Draft"])
    notes.append(["Read me"])
    sheet.append(["image", "name", "id", "born", "name"])
    sheet.append(["a", "Ann Lee", 7, date(2012, 3, 25), "Hidden Column"])
    sheet.append(["b", None, 4711])
    sheet.append(["b", "Hidden Row"])
    sheet.merge_cells("B2:B3")
    sheet["C2"].number_format, sheet["C3"].number_format = "000", '"P"00\\-000'
    sheet.column_dimensions["E"].hidden = sheet.row_dimensions[4].hidden = True
    for line in range(5, 1000):
        sheet.cell(line, 16384).number_format = "0"
    book.save(path := tmp_path / "a.xlsx")
    found = details_of(PatientTable(path), [Path("a.png"), Path("b.png")])
    assert list(found.values()) == [
        Patient("Ann Lee", "007", birth_date=date(2012, 3, 25)),
        Patient("Ann Lee", "P04-711"),
    ]


def test_a_name_of_rare_characters_stays_whole(tmp_path):
    name = "疤瓜凹蛊" * 3
    assert patients(tmp_path, f"image,name,id\nAnn,{name},1\n") == [Patient(name, "1")]


def test_one_row_never_names_two_films(tmp_path, caplog):
    films = Path("a/ceph.jpg"), Path("b/ceph.jpg")
    assert patients(tmp_path, "image,name\nceph.jpg,Ann", films) == []
    assert "fits both" in caplog.text
    found = patients(tmp_path, "image,name\nC:\\x\\c\\ceph.jpg,Cy\nC:\\x\\b\\ceph.jpg,Bea", films)
    assert found == [Patient("Bea")]
    found = patients(tmp_path, "image,name\nb/ceph.jpg,Bea\na/ceph,Ann", films)
    assert [it.name for it in found] == ["Ann", "Bea"]


def test_rows_with_and_without_the_extension_must_agree(tmp_path, caplog):
    assert patients(tmp_path, "image,name\nAnn,Ann\nAnn.jpg,Ann") == [Patient("Ann")]
    assert patients(tmp_path, "image,name\nAnn,Ann\nAnn.jpg,Bea") == []
    assert "line 2: its film has another row that differs" in caplog.text


@pytest.mark.parametrize("second", ['b,"Bob",2', "b,Bob,2"])
def test_an_open_quote_takes_no_cells_from_the_next_rows(tmp_path, second):
    with pytest.raises(LabelError, match="line 2: has an open quote"):
        patients(tmp_path, f'image,name,id\nAnn,"Ann,1\n{second}\nc,Cy,3\n')
    whole = f'image,name,id\nAnn,"Ann\nLee",1\n{second}\n'
    assert patients(tmp_path, whole) == [Patient("Ann Lee", "1")]


def test_a_list_that_is_pasted_below_another_must_have_its_columns(tmp_path):
    first = "image,name,id\nb,Bob,2\n\n"
    assert patients(tmp_path, first + "Image,Name,Patient ID\nAnn,Ann,1") == [Patient("Ann", "1")]
    with pytest.raises(LabelError, match="line 4: is a second header"):
        patients(tmp_path, first + "image,id,name\nAnn,1,Ann")


@pytest.mark.parametrize(("cell", "name"), [("#N/A", None), ("N/A", None), ("Na", "Na")])
def test_a_spreadsheets_mark_for_no_value_is_no_name(tmp_path, cell, name):
    assert patients(tmp_path, f"image,name,id\nAnn,{cell},1") == [Patient(name, "1")]


@pytest.mark.parametrize(
    ("below", "cause"),
    [
        (",of birth,taken", "continues the header"),
        ("image,earlier,later", "continues the header"),
        ("image,of birth,taken", "is a second header"),
    ],
)
def test_a_title_over_two_columns_is_not_taken_for_the_first_of_them(tmp_path, below, cause):
    with pytest.raises(LabelError, match=f"line 2: {cause}"):
        patients(tmp_path, f"image,Date,\n{below}\nAnn,2012-03-25,2024-05-04")
    assert patients(tmp_path, "image,age\n,(years)\nAnn,12") == [Patient(age=12)]


def test_childhood_ends_on_the_eighteenth_birthday():
    born = date(2004, 3, 1)
    days = date(2022, 2, 28), date(2022, 3, 1)
    assert [Patient(birth_date=born, date=day).is_a_child for day in days] == [True, False]
    assert Patient(birth_date=date(date.today().year - 5, 1, 1)).is_a_child


def test_a_dicom_header(tmp_path):
    header = pydicom.dcmread(get_testdata_file("CT_small.dcm"))
    header.PatientName, header.PatientID, header.PatientSex = "Lee^Ann", "007", "F"
    header.PatientBirthDate, header.StudyDate, header.PatientAge = "20120325", "20240504", "099Y"
    header.save_as(path := tmp_path / "IM1")
    (other := tmp_path / "a.png").write_bytes(b"no header")
    found = header_details([path, other])
    assert {film: Patient(**it) for film, it in found.items()} == {
        path: replace(ANN, name="Lee, Ann")
    }


def from_a_header(folder, **tags):
    header = pydicom.dcmread(get_testdata_file("CT_small.dcm"))
    del header.SpecificCharacterSet
    header.update({"StudyDate": "20240504", "PatientAge": "034Y", **tags})
    header.save_as(path := folder / "a.dcm")
    return Patient(**header_details([path])[path])


@pytest.mark.parametrize("born", ["19000101", "20240504", "19700101", "00010101"])
def test_a_stated_age_wins_over_a_placeholder(tmp_path, caplog, born):
    patient = from_a_header(tmp_path, PatientBirthDate=born)
    assert (patient.years, patient.birth_date) == (34, None)
    assert "left out the patient's birth date" in caplog.text


def test_an_age_in_weeks(tmp_path):
    assert from_a_header(tmp_path, PatientAge="520W").years == 9.96


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("declared", "stored", "name"),
    [
        ("", "Müller^Jörg".encode(), "Müller, Jörg"),
        ("ISO_IR 100", "Müller^Jörg".encode(), "Müller, Jörg"),
        ("ISO_IR 100", "Müller^Jörg".encode("latin-1"), "Müller, Jörg"),
        ("ISO_IR 144", "Иванов".encode("iso8859-5"), "Иванов"),
        ("ISO_IR 192", "^^=山田^太郎".encode(), "山田, 太郎"),
        ("", "Иванов".encode("cp1251"), None),
        ("ISO_IR 149", "시험^가나".encode("cp949"), None),
        ("ISO_IR 192", "Müller".encode("latin-1"), None),
    ],
)
def test_a_headers_name_is_right_or_left_out(tmp_path, caplog, declared, stored, name):
    assert from_a_header(tmp_path, SpecificCharacterSet=declared, PatientName=stored).name == name
    assert ("left out the patient's name" in caplog.text) == (name is None)
