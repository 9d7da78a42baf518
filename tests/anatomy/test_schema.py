import json
from dataclasses import replace

import pytest

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.exceptions import SchemaError
from cjl_mm.io.earlier_norms import upgraded_schema
from tests.helpers import AARIZ29, ISBI19

TWO_POINTS = dict(name="hand", landmarks=[dict(name="a"), dict(name="b")])


def test_landmarks_keep_the_order_of_the_isbi_files():
    assert " ".join(ISBI19.names) == "S N Or Po A B Pog Me Gn Go L1 U1 UL LL Sn SoftPog PNS ANS Ar"
    assert AARIZ29.names[:19] == ISBI19.names
    assert " ".join(AARIZ29.names[19:]) == "Pn R Co LPM LMT UPM UIA UMT LIA SoftN"


def test_an_extension_replaces_contours_of_the_same_name_in_place():
    assert [each.name for each in AARIZ29.contours] == [each.name for each in ISBI19.contours]
    assert AARIZ29.contours[3].landmarks == ("Co", *ISBI19.contours[3].landmarks)


@pytest.mark.parametrize(
    ("landmark", "contour"),
    [("Ar", "mandible"), ("A", "maxilla"), ("U1", "upper alveolus"), ("S", None), ("Or", None)],
)
def test_first_directional_contour(landmark, contour):
    position = ISBI19.directional_contours.get(ISBI19.index(landmark))
    assert (position and ISBI19.contours[position].name) == contour


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        (" sella ", "S"),
        ("Pog`", "SoftPog"),
        ("POG\u2019", "SoftPog"),
        ("UIT", "U1"),
        ("A-point", "A"),
    ],
)
def test_synonyms(spelling, name):
    assert AARIZ29.names[AARIZ29.index(spelling)] == name


def test_an_unknown_name_lists_the_nearest():
    with pytest.raises(SchemaError, match="nearest are Go,"):
        ISBI19.index("Gonoin")


def test_a_stored_schema_reads_back_equal():
    assert Schema.from_dict(json.loads(json.dumps(AARIZ29.to_dict()))) == AARIZ29


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (dict(name="hand"), "missing required field `landmarks`"),
        ({**TWO_POINTS, "landmarks": [dict(name="a", titel="b")]}, "unknown field 'titel'"),
        ({**TWO_POINTS, "format_version": 2}, "upgrade"),
        ({**TWO_POINTS, "landmarks": [dict(name="a"), dict(name="A")]}, "two landmarks are called"),
        ({**TWO_POINTS, "contours": [dict(name="c", landmarks=["a"])]}, "two landmarks or more"),
        (
            {**TWO_POINTS, "contours": [dict(name="c", landmarks=["a", "z"])]},
            "unknown landmark 'z'",
        ),
        ([1, 2], "not a valid schema"),
    ],
)
def test_a_faulty_schema_names_the_file_and_the_cause(tmp_path, content, cause):
    (path := tmp_path / "hand.json").write_text(json.dumps(content))
    with pytest.raises(SchemaError, match=rf"hand\.json.*{cause}"):
        load_schema(path)


@pytest.mark.parametrize(("change", "mean"), [(dict(sd=3), (-2, 3)), (dict(ideal=0), (0, 2))])
def test_half_a_mean_is_completed_as_in_version_0_2_where_norms_now_go_by_age(change, mean):
    entry = dict(name="LL-E", **change)
    schema = load_schema(
        dict(format_version=1, name="ours", extends="aariz29", measurements=[entry])
    )
    assert [(it.ideal, it.sd) for it in schema.measurements if it.name == entry["name"]] == [mean]


def test_only_built_in_norms_are_marked_as_unchecked(tmp_path):
    terms = [dict(of="length", lines=[["S", "N"]])]
    quoted = load_schema("aariz29").measurements[0].source
    measurements = [
        dict(name="Mine", terms=terms, ideal=70, sd=3),
        dict(name="By age", terms=terms, norms=[dict(ideal=70, sd=3, ages=[18, None])]),
        dict(name="IMPA", ideal=95),
        dict(name="Copied", terms=terms, ideal=70, sd=3, source=quoted),
        dict(name="Doubted", terms=terms, ideal=70, sd=3, checked=False),
    ]
    stored = dict(name="ours", extends="aariz29", measurements=measurements)
    (path := tmp_path / "ours.json").write_text(json.dumps(stored))
    schema = load_schema(path)
    checked = {it.name for it in schema.measurements if any(norm.checked for norm in it.all_norms)}
    assert checked == {"Mine", "By age", "IMPA"}


def test_a_models_copy_of_a_built_in_schema_gains_the_measurements_added_since():
    today = load_schema("aariz29")
    older = replace(
        today,
        measurements=tuple(it for it in today.measurements if it.name != "UL-E"),
        common=tuple(name for name in today.common if name != "UL-E"),
    )
    upgraded = upgraded_schema(older, has_summary=True)
    assert (upgraded.measurements[-1].name, upgraded.common[-1]) == ("UL-E", "UL-E")
    own = replace(older, name="ours")
    assert upgraded_schema(own, has_summary=True) == own
