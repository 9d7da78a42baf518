"""The picture of an anatomy's mean shape."""

import numpy as np
from PIL import Image

from cjl_mm.anatomy import Landmark, Schema
from cjl_mm.io import LabelledFilm
from cjl_mm.planning.shape import draw_mean_shape


def test_films_with_two_landmarks_are_aligned_in_the_picture(tmp_path):
    schema, films = Schema("bar", (Landmark("a"), Landmark("b"))), []
    for row in (50, 250):
        pixels = np.zeros((300, 300), np.uint8)
        pixels[row - 20 : row + 20, 100:200] = 255
        Image.fromarray(pixels).save(path := tmp_path / f"{row}.png")
        films.append(LabelledFilm(path, dict(a=(100, row), b=(200, row))))
    shape = np.array([(100.0, 150), (200, 150)])
    draw_mean_shape(path := tmp_path / "mean.png", films, schema, shape, (300, 300))
    picture = np.asarray(Image.open(path).convert("L").resize((300, 300)))
    assert picture[[50, 150, 250], 150].tolist() == [0, 255, 0]
