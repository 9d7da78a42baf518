"""Any points come back from every format, and any damage gives labels or a clear error."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cjl_mm.io import load_atlas, read_label_file, read_one_film
from tests.helpers import AARIZ29

SIZE = 1900, 2400
NAMES = AARIZ29.names[:19]


def rows(lines):
    return "\n".join(",".join(map(str, line)) for line in lines)


def long_table(points):
    named = (("a.png", name, *point) for name, point in zip(NAMES, points, strict=True))
    return "image,landmark,x,y\n" + rows(named)


def numbered_table(points):
    header = [f"{number}_{axis}" for number in range(1, 20) for axis in "xy"]
    return rows([["image", *header], ["a.png", *points.ravel()]])


def tps(points):
    lines = (f"{x} {SIZE[1] - 1 - y}" for x, y in points)
    return "\n".join(["LM=19", *lines, "IMAGE=a.png"])


def yolo(points):
    return "0 0.5 0.5 1 1 " + " ".join(f"{x:.9f} {y:.9f} 2" for x, y in (points + 0.5) / SIZE)


def coco(points):
    keypoints = [value for x, y in points for value in (x, y, 2)]
    images = [dict(id=1, file_name="a.png")]
    return json.dumps(dict(images=images, annotations=[dict(image_id=1, keypoints=keypoints)]))


def labelme(points):
    shapes = [
        dict(label=name, shape_type="point", points=[list(point + 0.5)])
        for name, point in zip(NAMES, points, strict=True)
    ]
    return json.dumps(dict(imagePath="a.png", shapes=shapes))


WRITERS = {
    "a row a point": long_table,
    "decimal commas": lambda points: (
        long_table(points).replace(",", ";").replace(".", ",").replace("a,png", "a.png")
    ),
    "numbered columns": numbered_table,
    "no header": lambda points: rows([["a.png", *points.ravel()]]),
    "ISBI": rows,
    "TPS": tps,
    "YOLO": yolo,
    "COCO": coco,
    "LabelMe": labelme,
}
hundredths = st.integers(100, 180_000).map(lambda value: value / 100)
any_points = st.lists(st.tuples(hundredths, hundredths), min_size=19, max_size=19).map(np.array)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    Image.new("L", SIZE).save(folder / "a.png", "JPEG")  # whose size is known without decoding
    return folder / "a.txt"


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=15)
@given(any_points, st.sampled_from(["utf-8", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_points_come_back_as_written(path, form, points, encoding, newline):
    path.write_text(WRITERS[form](points), encoding, newline=newline)
    np.testing.assert_allclose(read_one_film(path, AARIZ29).points(AARIZ29)[:19], points, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("form", WRITERS)
@given(where=st.floats(0, 1), cut=st.integers(0, 9), patch=st.text(max_size=4))
def test_damage_gives_finite_labels_or_names_the_file(path, form, where, cut, patch):
    text = WRITERS[form](load_atlas().points(AARIZ29)[:19])
    start = int(where * len(text))
    path.write_text(text[:start] + patch + text[start + cut :], "utf-8")
    faults = []
    films = read_label_file(path, AARIZ29, faults.append)
    assert films or faults
    assert all(np.isfinite(list(film.landmarks.values())).all() for film in films)
    assert all(fault.startswith(str(path)) for fault in faults)
