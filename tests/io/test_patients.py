from dataclasses import replace
from datetime import date
from pathlib import Path

import pydicom
import pytest
from pydicom.data import get_testdata_file

from cjl_mm.exceptions import LabelError
from cjl_mm.io import Patient, PatientTable
from cjl_mm.io.patients import DICOM, read_patients

FILM = Path("films/Ann.jpg")
ANN = Patient("Ann Lee", "007", "female", None, date(2012, 3, 25), date(2024, 5, 4))
HEADER = "image,name,id,sex,birth date,date\n"


def patients(folder, text, films=(FILM,)):
    (path := folder / "patients.csv").write_text(text, "utf-8")
    return [Patient(**it) for it in PatientTable(path).details_of(films).values()]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "Ann.jpg,Ann Lee,007,female,2012-03-25,2024-05-04",
        HEADER + "ann,Ann  Lee,007,F,25/03/2012,04/05/2024",
        HEADER + "films\\ANN.JPG,Ann Lee,007,girl,3/25/2012,5/4/2024",
        HEADER + 'Ann,Ann Lee,007,f,25 March 2012,"May 4, 2024"',
        HEADER + "Ann,Ann Lee,007,f,20120325,2024-05-04 00:00:00",
        "Our patients\n\nFile name;First name;Surname;Patient ID;Gender;DOB;Study date\n"
        "Ann;Ann;Lee;007;W;25.03.2012;04.05.2024\n",
    ],
)
def test_tables_as_clinics_save_them(tmp_path, text):
    assert patients(tmp_path, text) == [ANN]


@pytest.mark.parametrize("age", ["12.5", "12,5", "12y 6m", "12 years, 6 months", "150M"])
def test_ages(tmp_path, age):
    assert patients(tmp_path, f"image\tage\nAnn\t{age}\n") == [Patient(age=12.5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,date\nAnn,04/05/2024", "day or the month"),
        ("image,birth date\nAnn,2012", "not a date"),
        ("image,birth date\nAnn,25.03.12", "not a date"),
        ("image,sex\nAnn,1", "not F, M"),
        ("image,age\nAnn,2012", "not an age"),
        ("image,age,dob,date\nAnn,30,2012-03-25,2024-05-04", "the dates give 12.1"),
        ("image,name\nAnn,Ann\nann,Bea", "earlier row"),
        ("image,name,id\nBea,Bea,1\nAnn,Lee, Ann,7\nCy,Cy,2", "more cells"),
        ("name,age\nAnn,12", "no patients found"),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, text, cause):
    with pytest.raises(LabelError, match=cause):
        patients(tmp_path, text)


def test_a_name_of_rare_characters_stays_whole(tmp_path):
    name = "疤瓜凹蛊" * 3
    assert patients(tmp_path, f"image,name,id\nAnn,{name},1\n") == [Patient(name, "1")]


def test_one_row_never_names_two_films(tmp_path):
    films = Path("a/ceph.jpg"), Path("b/ceph.jpg")
    with pytest.raises(LabelError, match="fits both"):
        patients(tmp_path, "image,name\nceph.jpg,Ann", films)
    found = patients(tmp_path, "image,name\nb/ceph.jpg,Bea\na/ceph,Ann", films)
    assert [it.name for it in found] == ["Ann", "Bea"]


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
    found = read_patients(DICOM, [path, other])
    assert {film: Patient(**it) for film, it in found.items()} == {
        path: replace(ANN, name="Lee, Ann")
    }
