import numpy as np
import pytest
from PIL import Image

from cjl_mm.findings import read_ruler
from cjl_mm.imaging import Orientation, size_of, transform_points, view_matrix, warp
from cjl_mm.io import default_data_root, load_atlas, read_aariz, read_film, read_result
from cjl_mm.reporting.overlay import RULER
from tests.helpers import AARIZ29, cjl, needs_real_films, with_a_ruler

POINTS = load_atlas().points(AARIZ29)


@pytest.mark.parametrize(("tick_mm", "spacing"), [(1, 0.2), (1, 0.26), (2, 0.23)])
def test_ticks_of_either_size_give_the_spacing(atlas_pixels, tick_mm, spacing):
    ruler = read_ruler(with_a_ruler(atlas_pixels, tick_mm, spacing, 20), POINTS, AARIZ29)
    assert ruler.spacing() == pytest.approx((spacing, spacing), rel=0.01)


def test_a_mirrored_turned_inverted_or_tilted_film(atlas_pixels):
    film, turned = with_a_ruler(atlas_pixels), Orientation(True, 1, True)
    tilt = view_matrix((360, 440), 1, (1100, 1100), 17)
    for pixels, matrix in (
        (turned.apply(film), turned.matrix(size_of(film))),
        (warp(film, tilt, (1100, 1100)), tilt),
    ):
        ruler = read_ruler(pixels, transform_points(matrix, POINTS), AARIZ29)
        assert ruler.spacing()[0] == pytest.approx(0.23, rel=0.015)


@pytest.mark.parametrize(
    "change",
    [
        lambda film: film,
        lambda film: with_a_ruler(film, 5),
        lambda film: with_a_ruler(film, 1, count=6),
        lambda film: film + 20 * np.sin(np.arange(len(film)) * 1.4)[:, None],
        lambda film: film + np.random.default_rng(0).normal(0, 25, film.shape),
    ],
    ids=["no ruler", "5 mm marks", "too few", "scan lines", "noise"],
)
def test_no_spacing_rather_than_a_wrong_one(atlas_pixels, change):
    assert read_ruler(change(atlas_pixels), POINTS, AARIZ29) is None


@pytest.mark.slow
def test_predict_reads_the_ruler_and_shows_it(atlas_pixels, tmp_path):
    Image.fromarray(with_a_ruler(atlas_pixels)).save(film := tmp_path / "a.png")
    assert (
        cjl("predict", film, load_atlas().path, "--out", tmp_path / "out", "--spacing", "ruler")
        == 0
    )
    read, unread = (read_result(tmp_path / "out" / name) for name in ("a.json", "atlas.json"))
    assert read.spacing_mm == pytest.approx((0.23, 0.23), rel=0.01)
    assert read.spacing_mm == read.ruler.spacing()
    overlay = np.asarray(Image.open(tmp_path / "out/a.overlay.png").convert("RGB"))
    assert (overlay == RULER).all(axis=2).sum() > 100
    assert unread.spacing_mm is None
    assert "no ruler could be read" in unread.warnings[-1]


@pytest.mark.slow
@needs_real_films
def test_a_device_that_it_was_not_tuned_on():
    films = [
        it for it in read_aariz(default_data_root() / "aariz", "valid") if "ProMax" in it.device
    ]
    rulers = [
        read_ruler(read_film(it.path).pixels, it.points(AARIZ29), AARIZ29) for it in films[:10]
    ]
    spacings = [ruler.spacing()[0] for ruler in rulers if ruler]
    assert len(spacings) >= 7
    assert spacings == pytest.approx([0.127] * len(spacings), rel=0.03)
