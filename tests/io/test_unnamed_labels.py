"""Labels by number or order, and labels that do not fit their film."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from cjl_mm.exceptions import LabelError
from cjl_mm.io import ATLAS_IMAGE, attach_films, check_folder, load_atlas, read_labels
from tests.helpers import AARIZ29, ISBI19

POINTS = load_atlas().points(ISBI19)
SIZE = WIDTH, HEIGHT = Image.open(ATLAS_IMAGE).size
FLAT = ",".join(map(str, POINTS.ravel()))


def tps(points=POINTS):
    lines = "".join(f"{x} {HEIGHT - 1 - y}\r\n" for x, y in points)
    return f"LM={len(points)}\r\n{lines}IMAGE=C:\\Study\\film.png\r\nID=0\r\nSCALE=0.25\r\n"


def yolo(*visibility):
    rows = [[*shares, *visibility] for shares in (POINTS + 0.5) / SIZE]
    return "0 0.5 0.5 0.9 0.9 " + " ".join(str(value) for row in rows for value in row)


def coco(points=POINTS, size=SIZE):
    image = dict(id=1, file_name="film.png", width=size[0], height=size[1], spacing=0.25)
    keypoints = [value for point in points for value in (*point, 2)]
    annotations = [dict(image_id=1, category_id=1, keypoints=keypoints)]
    return json.dumps(dict(images=[image], categories=[dict(id=1)], annotations=annotations))


def wide(title, first):
    columns = [title.format(axis=axis, n=n + first) for n in range(19) for axis in "xy"]
    return f"image_path,{','.join(columns)}\nfilm.png,{FLAT}"


def long(points, header="x,y", more=""):
    rows = (
        f"film.png,{name},{x},{y}{more}\n"
        for name, (x, y) in zip(ISBI19.names, points, strict=True)
    )
    return f"image,landmark,{header}\n" + "".join(rows)


# name: (file, content, spacing)
FORMS = {
    "TPS": ("film.tps", tps(), 0.25),
    "TPS with decimal commas": (
        "all.txt",
        tps().lower().replace(".", ",").replace(",png", ".png"),
        0.25,
    ),
    "YOLO": ("labels/train/film.txt", yolo(2), None),
    "YOLO without visibility": ("labels/train/film.txt", yolo(), None),
    "COCO without names": ("labels.json", coco(), 0.25),
    "numbered columns": ("labels.csv", wide("{n}_{axis}", 1), None),
    "numbered from 0": ("labels.csv", wide("{axis}{n}", 0), None),
    "no header": ("labels.csv", f"film.png,{FLAT}", None),
    "no header, with classes": ("labels.csv", f"A title\nfilm.png,{FLAT}" + ",1" * 8, None),
    "millimetres": ("labels.csv", long(POINTS / 4, "x (mm),y (mm),pixel spacing", ",0.25"), 0.25),
}


@pytest.fixture
def folder(tmp_path):
    def folder(name, text):
        film = tmp_path / ("images/train/film.png" if "/" in name else "film.png")
        for path, content in ((film, ATLAS_IMAGE.read_bytes()), (tmp_path / name, text.encode())):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return tmp_path

    return folder


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_labels(folder, form):
    name, text, spacing = FORMS[form]
    (film,) = attach_films(read_labels(root := folder(name, text), AARIZ29), root)
    assert_allclose(film.points(ISBI19), POINTS, atol=1e-6)
    assert film.spacing_mm == (spacing and (spacing, spacing))
    assert check_folder(root, AARIZ29) == (1, [])


def test_a_point_that_tpsdig_marks_as_missing_keeps_the_others_in_place(folder):
    text = tps().replace(f"{POINTS[0, 0]} {HEIGHT - 1 - POINTS[0, 1]}", "-1 -1")
    (film,) = read_labels(folder("film.tps", text), AARIZ29)
    assert list(film.landmarks) == list(ISBI19.names[1:])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", coco(size=(300, 400)), f"labels a film of 300×400, but film.png is {WIDTH}×"),
        ("a.json", coco(POINTS[:17]), "17 points without names, and aariz29 needs 19 or 29"),
        ("a.tps", tps().replace("film.png", "gone.png"), "needs the size of the film gone"),
        ("a.tps", tps().replace("LM=19", "LM=20"), "LM=20 needs as many lines"),
        ("film.txt", f"{yolo(2)}\n{yolo(2)}", "has 2 lines"),
        ("a.csv", long(POINTS, "x (mm),y (mm)"), "gives millimetres; add a column spacing"),
        ("a.csv", "image,landmark,x,y\nfilm.png,Thumb,1,2", "unknown landmark 'Thumb'"),
        ("a.csv", wide("{n}_{axis}", 1).replace("image_path", "patient"), "unknown columns"),
        ("a.txt", "<annotations/>", "XML are not read; give CSV, TPS"),
        ("a.json", '{"markups": []}', "no labels found; give CSV, TPS"),
    ],
    ids=lambda value: value[:12],
)
def test_labels_that_cannot_be_used_are_refused(folder, name, text, cause):
    with pytest.raises(LabelError, match=cause):
        attach_films(read_labels(root := folder(name, text), AARIZ29), root)


@pytest.mark.parametrize(
    ("points", "fault"),
    [
        (POINTS[[7, *range(1, 7), 0, *range(8, 19)]], "form no skull"),
        (np.roll(POINTS, 1, axis=0), "form no skull"),
        (POINTS * [1, -1] + [0, HEIGHT], "shows no skull where its labels lie"),
        (POINTS * 0.9, "shows no skull where its labels lie"),
    ],
    ids=["two swapped", "another order", "y up", "another scale"],
)
def test_the_check_finds_labels_that_form_no_skull_on_their_film(folder, points, fault):
    (found,) = check_folder(folder("labels.csv", long(points)), AARIZ29)[1]
    assert fault in found


def test_extra_marks_are_left_out_with_one_warning_and_a_circle_is_its_centre(folder, caplog):
    shapes = [
        dict(label="S", shape_type="circle", points=[[10.5, 20.5], [15, 20]]),
        dict(label="Ba", shape_type="point", points=[[1, 1]]),
        dict(label="Basion", shape_type="point", points=[[1, 1]]),
        dict(label="ruler", shape_type="line", points=[[1, 1], [2, 2]]),
    ]
    (film,) = read_labels(folder("film.json", json.dumps(dict(shapes=shapes))), AARIZ29)
    assert film.landmarks == {"S": (10, 20)}
    (warning,) = caplog.messages
    assert warning.endswith("ruler (a line), Ba, Basion")


def test_a_table_may_give_each_axis_its_own_spacing(folder):
    text = long(POINTS * (0.25, 0.5), "x (mm),y (mm),spacing_x_mm,spacing_y_mm", ",0.25,0.5")
    (film,) = read_labels(folder("labels.csv", text), AARIZ29)
    assert film.spacing_mm == (0.25, 0.5)
    assert_allclose(film.points(ISBI19), POINTS, atol=1e-6)
