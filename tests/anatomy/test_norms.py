"""The choice of a norm for a patient, and the graded words that follow from it."""

from collections import Counter
from datetime import date

import numpy as np
import pytest

from cjl_mm.anatomy import Measured, assess, load_schema
from cjl_mm.anatomy.grading import Grade
from cjl_mm.exceptions import SchemaError
from cjl_mm.io import Patient, with_norms
from cjl_mm.reporting.analysis_rows import row_of
from cjl_mm.reporting.summary import sentence_of
from tests.helpers import AARIZ29, ISBI19

UNITS = {it.name: it.unit for it in AARIZ29.measurements}
UNCERTAIN = "(Uncertain: it may be normal.)"


def assessed(values, patient=None, schema=AARIZ29, margin=None):
    measured = [
        Measured(name, it, UNITS[name], interval=margin and (it - margin, it + margin))
        for name, it in values.items()
    ]
    return assess(schema.measurements, measured, patient)


def row(name, value, patient=None, schema=AARIZ29, **others):
    return row_of(assessed({name: value, **others}, patient, schema)[name])


def sentence(name, value, margin=None, schema=AARIZ29):
    (rule,) = (rule for topic in schema.summary for rule in topic.rules if name in rule.of)
    return sentence_of(rule, assessed({name: value}, None, schema, margin)).text


def extended(**fields):
    return load_schema(dict(name="our clinic", extends="aariz29", **fields))


@pytest.mark.parametrize(
    ("name", "sex", "age", "norm"),
    [
        ("Facial depth", "male", 9, "85 ± 3"),
        ("Facial depth", "male", 40, "90 ± 3"),
        ("Facial depth", "female", 40, "87 ± 3"),
        ("Ricketts mandibular plane", None, 10.5, "25.5 ± 4"),
        ("LL-E", "female", 8, "-1.2 ± 2"),
        ("LL-E", "male", 30, "-5 ± 2"),
        ("Co-A", "male", 12, "85.3 ± 3.8"),  # 92.1 ± 4.1, less 8 %
        ("Co-A", "male", 17.99, "93.4 ± 3.6"),
        ("Co-A", "male", 18, "92.4 ± 5.6"),
        ("Co-A", "other", 30, "88.4 ± 6.3"),  # the sexes' difference widens it
    ],
)
def test_a_norm_goes_by_age_and_sex(name, sex, age, norm):
    assert row(name, 1, Patient(sex=sex, age=age)).norm == f"{norm} †"


@pytest.mark.parametrize("patient", [None, Patient(sex="male"), Patient(birth_date=date.today())])
def test_without_an_age_no_norm_depends_on_it(patient):
    found = assessed(dict.fromkeys(UNITS, 80.0), patient)
    assert not any(it.norm.ages for it in found.values() if it.norm)
    assert (found["Co-A"].why_no_norm.code, found["Co-A"].deviation) == ("age_unknown", None)
    assert found["Eastman SNA"].norm.ideal == 81


def test_an_age_beyond_a_norms_scope_has_none():
    assert row("Co-A", 70, Patient(age=4)).reason == "it has no norm for this age"


def test_the_mandible_is_judged_against_the_patients_own_midface():
    small = {"Co-A": 85 / 1.08}  # Table V pairs 85 mm with 105 to 108
    readings = [row("Co-Gn", mm / 1.08, **small).reading for mm in (100, 106, 112)]
    assert readings == ["short for Co-A", "usual for Co-A", "long for Co-A"]
    assert row("Co-Gn", 100, **small).norm == "97.2 to 100 †"
    assert "beyond the source's table" in row("Co-Gn", 100, **{"Co-A": 70}).reason
    assert row("Co-Gn", 100).reason == "Co-A is unknown"


def test_the_norms_of_women_serve_only_a_patient_who_may_be_one():
    women = with_norms(AARIZ29, "women")
    patients = None, Patient(sex="male", age=30), Patient(birth_date=date.today())
    norms = [row("Co-A", 80, it, women).norm for it in patients]
    assert norms == ["84.3 ± 4 †", "92.4 ± 5.6 †", "none"]


def test_ranges_and_goals_never_serve_as_standard_deviations():
    found = assessed(dict.fromkeys(UNITS, 80.0), Patient(age=30))
    authors = "Steiner", "Downs", "Tweed", "Holdaway"
    theirs = [it for it in found.values() if it.norm and it.norm.source.startswith(authors)]
    assert len(theirs) > 25
    assert {it.deviation for it in theirs} == {None}
    assert (row("FMIA", 57).reading, row("FMIA", 55).reading) == ("usual", "proclined")
    goal = row("Steiner SNB", 77.3)
    assert (goal.norm, goal.reading, goal.grade) == ("about 80 †", "2.7° less", Grade.NONE)


@pytest.mark.parametrize(
    ("name", "value", "margin", "text"),
    [
        ("Eastman SNB", 74.96, None, "The mandible is normally placed."),  # it prints as 75.0
        ("Eastman SNB", 73, 1, "The mandible is slightly retrusive."),
        ("Eastman SNB", 74.5, 2, "The mandible is borderline retrusive."),
        ("Eastman SNB", 71, 2, "The mandible is retrusive."),
        ("Eastman SNB", 71, 5, f"The mandible is retrusive. {UNCERTAIN}"),
        ("Eastman ANB", 6.8, 1.8, f"A tendency to Class II. {UNCERTAIN}"),
        ("Eastman ANB", 5.4, 1.8, "Borderline Class II."),
        ("Eastman ANB", 6.5, 1, "A tendency to Class II."),
        ("Eastman ANB", 0.5, 1, "Borderline Class III."),
        ("Overbite", -3.4, 1, "Anterior open bite."),
        ("Overbite", -0.8, 1, "Borderline anterior open bite."),
        ("Overbite", 0.7, None, "The overbite is reduced."),
        ("Overjet", 0, 1, "No overjet (edge to edge)."),
        ("Overjet", -2, 1, "Reverse overjet."),
        ("Overjet", 6, 1, "The overjet is increased."),
    ],
)
def test_the_summary_is_graded(name, value, margin, text):
    assert sentence(name, value, margin) == text


def test_the_tables_name_a_bite_as_the_summary_does():
    bites = row("Overbite", -3.4), row("Overjet", 0), row("Overjet", -2)
    assert [it.reading for it in bites] == ["open bite", "edge to edge", "reverse overjet"]


@pytest.mark.parametrize("schema", [AARIZ29, ISBI19], ids=["aariz29", "isbi19"])
def test_few_children_with_normal_occlusion_get_an_unqualified_sentence(schema):
    """Kim and Vietas 1978, Table I. They give no SN-GoGn: it is their FMA plus the atlas's 4.8°."""
    means = {
        "Eastman SNA": (80.62, 3.55), "Eastman SNB": (77.32, 3.29), "Eastman ANB": (3.3, 1.82),
        "Convexity": (5.23, 3.71), "MMPA": (24.57, 5.25), "SN-GoGn": (25.91 + 4.8, 5.58),
    }  # fmt: skip
    rules = [rule for topic in schema.summary for rule in topic.rules if {*rule.of} <= {*means}]
    count, unqualified = 1000, Counter()
    # One draw moves all of a face's values, which is the worst case for a rule of several.
    for sds in np.random.default_rng(0).standard_normal(count):
        face = assessed({name: mean + sds * sd for name, (mean, sd) in means.items()}, None, schema)
        sentences = (sentence_of(rule, face) for rule in rules)
        unqualified.update(it.text for it in sentences if it.grade is Grade.MARKED)
    assert len(rules) == 5
    assert 0 < max(unqualified.values()) <= 0.12 * count


def test_a_schemas_own_figures_replace_the_tables_and_lead_the_summary():
    changed = [dict(name="Co-Gn", ideal=108, sd=5.4), dict(name="Steiner SNB", ideal=70, sd=2)]
    schema = extended(measurements=changed)
    length = row("Co-Gn", 110, Patient(age=9), schema)
    assert (length.deviation, length.source.split(",")[0]) == (2, "our clinic")
    (rule,) = (it for it in schema.summary[0].rules if "Eastman SNB" in it.of)
    found = sentence_of(rule, assessed({"Eastman SNB": 78, "Steiner SNB": 78}, None, schema))
    assert found.text == "The mandible is protrusive."
    assert found.basis == "Steiner SNB 78.0°; norm 70 ± 2 (our clinic)"


def test_a_summary_of_version_0_2_is_graded_too():
    rule = dict(of=["Steiner ANB"], low="Klasse III.", usual="Klasse I.", high="Klasse II.")
    schema = extended(summary=[dict(name="Skeletal class", rules=[rule])])
    face = assessed({"Steiner ANB": 6, "Eastman ANB": 6}, None, schema)
    assert sentence_of(schema.summary[0].rules[0], face).text == "Klasse II. (slightly)"


def test_adult_norms_of_version_0_2_are_kept_from_children():
    schema = extended(adult_norms=["Saddle angle"])
    norms = [row("Saddle angle", 120, Patient(age=age), schema).norm for age in (10, 30)]
    assert norms == ["none", "123 ± 5 †"]


@pytest.mark.parametrize(
    ("norm", "need"),
    [
        (dict(sd=2), "an `ideal`"),
        (dict(normal=[5, 1]), "lower one first"),
        (dict(ideal=1, by="age"), "both `by` and a `table`"),
        (dict(by="age", table=[dict(at=9, ideal=1), dict(at=6, ideal=1)]), "rising order"),
        (dict(by="age", table=[dict(at=6, ideal=1), dict(at=9, ideal=1, sd=1)]), "same figures"),
    ],
)
def test_a_faulty_norm_is_refused(norm, need):
    with pytest.raises(SchemaError, match=f"'IMPA' needs .*{need}"):
        extended(measurements=[dict(name="IMPA", norms=[norm])])
