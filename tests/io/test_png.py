import numpy as np
import pytest
from PIL import Image

from cjl_mm.io.png import write_png


@pytest.mark.parametrize("shape", [(1, 1), (37, 53), (37, 53, 3)])
def test_a_picture_is_read_back_as_it_was(tmp_path, shape):
    picture = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[:, ::-1]
    write_png(path := tmp_path / "a.png", picture)
    with Image.open(path) as image:
        image.verify()  # the checksums
    with Image.open(path) as image:
        assert np.array_equal(image, picture)
