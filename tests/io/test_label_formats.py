import json
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cjl_mm.exceptions import LabelError
from cjl_mm.io import read_label_file, read_labels, read_one_film
from cjl_mm.io.labels import formats
from cjl_mm.io.labels.entries import Mark, ParsedLabels
from tests.helpers import AARIZ29

EXPECTED = {"S": (835.5, 996.0), "SoftPog": (1473.0, 1029.25)}
LONG = "image,landmark,x,y\na.png,S,835.5,996\na.png,SoftPog,1473,1029.25\n"
FORMS = {
    "long": LONG,
    "synonyms": LONG.replace(",S,", ",Sella,").replace("SoftPog", "pog'"),
    "old Mac lines": LONG.replace("\n", "\r"),
    "full width": LONG.replace("S,835", "\uff33,\uff1835"),
    "tabs": LONG.replace(",", "\t"),
    "decimal commas": "sep=;\r\nimage;landmark;x;y\na.png;S;835,5;996\na.png;SoftPog;1473;1029,25",
    "thousands": LONG.replace("1473,1029.25", '"1,473","1,029.25"'),
    "German thousands": "image;landmark;x;y\na.png;S;835,5;996\na.png;SoftPog;1.473;1.029,25",
    "title and blanks": "Tracings 2024,,,\n\n" + LONG.replace("\n", "\n,,,\n"),
    "order, case, spaces": " Y , X (px),Landmark,File Name\n996 , 835.5, s ,a.png\n"
    "1029.25,1473,SoftPog,a.png",
    "missing": LONG + "a.png,N,,\na.png,Or,NA,NA\na.png,Po,0,0\na.png,Go,-1,-1\n",
    "wide": "image,S_x,S_y,N_x,N_y,y Pog`,x Pog`\na.png,835.5,996,,,1029.25,1473",
    "COCO": json.dumps(
        dict(
            images=[dict(id=7, file_name="a.png")],
            categories=[dict(id=1, keypoints=["Sella", "N", "SoftPog"])],
            annotations=[
                dict(
                    image_id=7, category_id=1, keypoints=[835.5, 996, 2, 5, 5, 0, 1473, 1029.25, 1]
                )
            ],
        )
    ),
    "LabelMe": json.dumps(
        dict(
            imagePath="..\\films\\a.png",
            shapes=[
                dict(label="S", shape_type="point", points=[[836, 996.5]]),
                dict(label="ruler", shape_type="line", points=[[1, 1], [2, 2]]),
                dict(label="SoftPog", shape_type="point", points=[[1473.5, 1029.75]]),
            ],
        )
    ),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_labels(tmp_path, form, encoding):
    (path := tmp_path / "labels").write_bytes(FORMS[form].encode(encoding))
    film = read_one_film(path, AARIZ29)
    assert (film.path.name, film.landmarks) == ("a.png", EXPECTED)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["Müller.png", "José 2.png", "Søren_ß.png", "d\u2019Éon.png"])
def test_a_name_with_accents_survives_a_file_without_a_byte_order_mark(tmp_path, name, encoding):
    (path := tmp_path / "labels.csv").write_bytes(LONG.replace("a.png", name).encode(encoding))
    assert read_one_film(path, AARIZ29).path.name == name


@pytest.mark.parametrize("line", ["835.5,996", "835,5;996", "835,5\t996,0", "835.5 996"])
def test_an_isbi_file_may_have_any_delimiter(tmp_path, line):
    (path := tmp_path / "001.txt").write_text(f"{line}\n" * 19 + "1\n" * 8)
    assert read_one_film(path, AARIZ29).landmarks["Ar"] == (835.5, 996)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LONG + "a.png,Sella,1,2", "line 4: S is given twice"),
        (LONG + "a.png,N,12 px,2", "line 4: '12 px' is not a number"),
        (LONG + "a.png,N,1,5,2,5", "line 4: .*more cells"),
        (
            "image;landmark;x;y\na.png;S;1,473;996",
            "line 2: '1,473' may have a decimal or a thousands",
        ),
        ("image,landmark,x,x,y\n", "two columns"),
        ("image,S_x,S_y,N_x\n", "both an x and a y"),
        (LONG + "b.png,,1,2", "line 4: lacks a name"),
        ("a.png,S,1,2", "add the header"),
        ("#DIV/0!,2\n" * 19, "line 1: .* is not a number"),
    ],
)
def test_faults_name_the_line_and_the_cause(tmp_path, text, cause):
    (path := tmp_path / "labels.csv").write_text(text)
    with pytest.raises(LabelError, match=cause):
        read_label_file(path, AARIZ29)


@pytest.mark.parametrize("first", ["NA,5", ",5", "x,y\nnan,3"])
def test_a_missing_isbi_point_keeps_the_others_in_place(tmp_path, first):
    (path := tmp_path / "001.txt").write_text(f"{first}\n7,8\n" + "1,2\n" * 17)
    landmarks = read_one_film(path, AARIZ29).landmarks
    assert ("S" in landmarks, landmarks["N"]) == (False, (7, 8))


@st.composite
def damaged_forms(draw):
    content = draw(st.sampled_from(list(FORMS.values()))).encode()
    start = draw(st.integers(0, len(content)))
    patch = st.binary(max_size=4) | st.sampled_from(
        [b"null", b"[]", b"1e999", b'"', b",", b"\0", b"9" * 400]
    )
    return content[:start] + draw(patch) + content[start + draw(st.integers(0, 8)) :]


@pytest.mark.slow
@settings(max_examples=600)
@given(st.binary() | damaged_forms())
def test_any_bytes_give_labels_or_a_clear_error(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "labels").write_bytes(content)
    faults = []
    for film in read_label_file(path, AARIZ29, faults.append):
        assert all(abs(x + y) < float("inf") for x, y in film.landmarks.values())
    assert all(fault.startswith(str(path)) for fault in faults)


def test_one_row_adds_a_format_and_its_parsers_errors_name_the_file(tmp_path, monkeypatch):
    def parse(file):
        point = ElementTree.fromstring(file.text).attrib
        return [ParsedLabels("a.png", [Mark.of("S", point["x"], point["y"], str(file.path))])]

    (path := tmp_path / "a.xml").write_text('<point x="3" y="4"/>')
    with pytest.raises(LabelError, match=r"holds no labels, and its \.xml files are not read"):
        read_labels(tmp_path, AARIZ29)
    row = formats.LabelFormat((".xml",), lambda it: it.starts_with("<"), parse)
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, row))
    assert read_labels(path, AARIZ29)[0].landmarks == {"S": (3, 4)}
    path.write_text("<point")
    with pytest.raises(LabelError, match=r"a\.xml: malformed labels"):
        read_labels(path, AARIZ29)


def test_names_that_start_like_clutter_or_a_comment_are_read(tmp_path):
    shapes = [dict(label="S", points=[[5, 6]], shape_type="point")]
    (tmp_path / "Licenko.json").write_text(json.dumps(dict(shapes=shapes)))
    (tmp_path / "LICENSE.txt").write_text("Not labels.")
    (tmp_path / "a.csv").write_text("image,landmark,x,y\n# by us, today\n# 12 Smith.jpg,S,1,2\n")
    names = [film.path.name for film in read_labels(tmp_path, AARIZ29)]
    assert names == ["Licenko.json", "# 12 Smith.jpg"]
