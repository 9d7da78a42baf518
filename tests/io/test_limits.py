"""Past each stated limit, a file is refused by name and cause, and with little memory."""

import json
import tracemalloc
import zlib

import numpy as np
import pytest
from pydicom import uid

from cjl_mm.anatomy import load_schema
from cjl_mm.exceptions import CJLError
from cjl_mm.io import SpacingTable, read_film, read_label_file, read_result
from tests.helpers import AARIZ29
from tests.io.test_dicom import dicom

pytestmark = pytest.mark.slow

MEMORY_CAP = 250_000_000
HEADER = "image,landmark,x,y\n"


def read_labels(path):
    return read_label_file(path, AARIZ29)


def refusal(read, path):
    tracemalloc.start()
    try:
        with pytest.raises(CJLError) as caught:
            read(path)
        assert tracemalloc.get_traced_memory()[1] < MEMORY_CAP
    finally:
        tracemalloc.stop()
    assert str(caught.value).startswith(str(path))
    return str(caught.value)


@pytest.mark.parametrize("read", [read_labels, SpacingTable, read_result, load_schema, read_film])
def test_a_huge_file_is_not_read(tmp_path, read):
    with (path := tmp_path / "huge.json").open("wb") as file:
        file.truncate(1_000_000_001)
    assert "is larger than" in refusal(read, path)


@pytest.mark.parametrize("read", [read_labels, read_result, load_schema])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "[" * 33 + "]" * 33, "32 levels"),
        (lambda: '{"a":' * 200_000, "32 levels"),
        (lambda: "[" + "[]," * 5_000_000 + "[]]", "10,000,000 values"),
    ],
)
def test_json_past_a_limit(tmp_path, read, make, cause):
    (path := tmp_path / "a.json").write_text(make())
    assert cause in refusal(read, path)


def test_a_table_of_too_many_values(tmp_path):
    (path := tmp_path / "a.csv").write_text(HEADER + "a,S,1,2,,,,,,,,,,,,,,,,\n" * 500_000)
    assert "10,000,000 values" in refusal(read_labels, path)


@pytest.mark.parametrize("read", [read_labels, SpacingTable])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "image" + ",S_x" * 4096, "4,096 columns"),
        (lambda: HEADER + "a" * 4097 + ",S,1,2", "4,096 characters"),
        (lambda: HEADER + 'a,S,1,2\n"' + "b,S,1,2\n" * 20_000, "an open quote"),
    ],
)
def test_a_table_past_a_limit(tmp_path, read, make, cause):
    (path := tmp_path / "a.csv").write_text(make())
    assert cause in refusal(read, path)


def coco_of(films):
    images = [dict(id=number, file_name=f"{number}.png") for number in range(films)]
    return json.dumps(dict(images=images, annotations=[]))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: coco_of(100_001), "100,000 films"),
        (lambda: HEADER + "a.png,S,1,2\n" * 2001, "2,000 points for a.png"),
        (lambda: "0" + " 1" * 10_000_001, "10,000,000 values"),
        (lambda: "LM=999999999\n1 2\n", "needs as many lines"),
    ],
)
def test_labels_past_a_limit(tmp_path, make, cause):
    (path := tmp_path / "a.txt").write_text(make())
    assert cause in refusal(read_labels, path)


def test_labels_may_be_nested_up_to_the_limit(tmp_path):
    extra = "[" * 31 + "]" * 31
    (path := tmp_path / "a.json").write_text(f'{coco_of(2)[:-1]}, "info": {extra}}}')
    assert len(read_labels(path)) == 2


def test_a_deflated_film_is_read_unless_it_inflates_too_far(tmp_path, atlas_pixels):
    dataset = dicom(atlas_pixels)
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(path := tmp_path / "a.dcm", enforce_file_format=True)
    np.testing.assert_array_equal(read_film(path).pixels, atlas_pixels)

    content = path.read_bytes()
    meta = content[: 144 + int.from_bytes(content[140:144], "little")]
    deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    megabyte = deflater.compress(bytes(10**6)) + deflater.flush(zlib.Z_FULL_FLUSH)
    path.write_bytes(meta + megabyte * 1100)
    assert "inflates to more than 1 GB" in refusal(read_film, path)
