"""A clinic's table of norms, and the norms that earlier releases stored."""

from dataclasses import replace

import pytest

from cjl_mm.anatomy import Norm
from cjl_mm.anatomy.norms import norm_for
from cjl_mm.exceptions import LabelError
from cjl_mm.io import Patient, read_model_folder, with_norms
from cjl_mm.io.earlier_norms import upgraded_definitions
from cjl_mm.io.norms import built_in_measurements
from cjl_mm.resources import DEFAULT_MODEL_DIR
from tests.helpers import AARIZ29

BUILT_IN = built_in_measurements()


@pytest.fixture
def changed_by(tmp_path):
    def read(rows, header="measurement,mean,sd"):
        (path := tmp_path / "ours.csv").write_text(f"{header}\n{rows}", "utf-8")
        schema = with_norms(AARIZ29, path)
        return {it.name: it for it in schema.measurements if it != BUILT_IN[it.name]}

    return read


def test_headings_and_a_row_of_units_are_passed_over(changed_by):
    assert changed_by(",deg,deg\nSkeletal\nSNA,80,3") == changed_by("SNA,80,3") != {}


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("SNA", {"Steiner SNA", "Eastman SNA"}),
        ("Steiner ANB", {"Steiner ANB", "Eastman ANB"}),
        ("FMA", {"Tweed FMA", "Mandibular plane", "Ricketts mandibular plane"}),
        ("SN–GoGn", {"SN-GoGn"}),
        ("co–gn", {"Co-Gn"}),
        ("U1-NA\u00a0angle", {"U1-NA angle"}),
        ("L1-MP", {"IMPA", "Eastman L1-MP"}),
        ("FHI", {"FHI"}),
    ],
)
def test_a_name_means_the_clinical_measurement_in_every_analysis(changed_by, name, meant):
    changed = changed_by(f"{name},25,4")
    assert {name: it.deviation(33) for name, it in changed.items()} == dict.fromkeys(meant, 2)


def test_a_row_that_names_an_analysis_keeps_it(changed_by):
    changed = changed_by("Steiner SNA,82,2\nEastman SNA,80,3\nSNA,70,1")
    assert {name: it.ideal for name, it in changed.items()} == {
        "Steiner SNA": 82,
        "Eastman SNA": 80,
    }


def test_rows_may_hold_for_a_sex_or_some_ages_and_give_limits(changed_by):
    rows = "MMPA,30,5,,,,8,14\nMMPA,28,5,,,F,8,14\nMMPA,,,20,30,M,18,"
    mmpa = changed_by(rows, "measurement,mean,sd,low,high,sex,age from,age to")["MMPA"]
    patients = ("male", 14.9), ("female", 8), ("male", 18), ("female", 18), (None, 30)
    norms = [norm_for(mmpa.all_norms, Patient(sex=sex, age=age), {}) for sex, age in patients]
    assert [it.usual for it in norms] == [(25, 35), (23, 33), (20, 30), (23, 31), (23, 31)]
    assert [it.checked for it in norms] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("IMPO,90,5", "nearest are IMPA"),
        ("IMPA,90,0", "line 2: IMPA needs"),
        ("IMPA,90,", "line 2: IMPA needs"),
        ("IMPA,90°,5", "without a unit"),
        ("IMPA,90,5\0", "not text"),
        ("IMPA,90,5\nimpa,91,5", "line 3: IMPA has a second norm"),
        ("IMPA,90,5,F,8,12\nIMPA,91,5,F,12,", "line 3: IMPA has a second norm"),
        ("IMPA,90,5,F,12,8", "age_to is below"),
        ("IMPA,90,5,girls only", "line 2: the sex"),
        ("", "no norms found"),
    ],
)
def test_a_faulty_table_is_refused(changed_by, rows, cause):
    with pytest.raises(LabelError, match=cause):
        changed_by(rows, "measurement,mean,sd,sex,age_from,age_to")


def test_a_model_of_an_earlier_release_gets_todays_norms_and_summary():
    schema = read_model_folder(DEFAULT_MODEL_DIR).schema
    assert (schema.summary, schema.common) == (AARIZ29.summary, AARIZ29.common)
    assert all(it.all_norms == BUILT_IN[it.name].all_norms for it in schema.measurements)
    named = {name for topic in schema.summary for rule in topic.rules for name in rule.of}
    assert named <= {it.name for it in schema.measurements}


def test_a_records_definitions_lose_our_old_norms_and_keep_the_users():
    ours = replace(BUILT_IN["Steiner SNB"], sd=2)
    theirs = replace(BUILT_IN["Steiner ANB"], sd=2.5)
    bound_wrongly = replace(
        BUILT_IN["FMA"], ideal=25, sd=4, source="n.csv", checked=True, benchmark_only=False
    )
    upgraded = upgraded_definitions([ours, theirs, bound_wrongly])
    found = {it.name: it for it in upgraded}
    assert (found["Steiner SNB"], found["Steiner ANB"]) == (BUILT_IN["Steiner SNB"], theirs)
    assert "FMA" not in found
    assert found["Tweed FMA"].all_norms == (Norm("n.csv", 25, 4, checked=True),)
    assert upgraded_definitions(upgraded) == upgraded
