import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from cjl_mm.exceptions import FilmError
from cjl_mm.io import ATLAS_IMAGE, film_from_array, find_films, read_film
from cjl_mm.io.films.identity import detail_hash


def difference(path, pixels):
    return np.abs(read_film(path).pixels.astype(int) - pixels)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("PNG", "L"),
        ("PNG", "RGBA"),
        ("PNG", "P"),
        ("BMP", "RGB"),
        ("TIFF", "CMYK"),
        ("WEBP", "RGB"),
    ],
)
def test_lossless_formats_under_a_wrong_extension(tmp_path, atlas_pixels, kind, mode):
    Image.fromarray(atlas_pixels).convert(mode).save(
        path := tmp_path / "фильм 1.JPG", kind, lossless=True
    )
    assert difference(path, atlas_pixels).max() == 0


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [(np.uint16, 16, 0), (np.uint16, 257, 0), (np.uint16, 3, 40000), (np.float32, 1e-3, -0.1)],
)
def test_deep_films_are_never_clipped(tmp_path, atlas_pixels, dtype, gain, offset):
    Image.fromarray((atlas_pixels * float(gain) + offset).astype(dtype)).save(
        path := tmp_path / "a.tif"
    )
    assert difference(path, atlas_pixels).max() <= 1


def test_a_burnt_in_mark_does_not_flatten_a_deep_film(atlas_pixels):
    deep = atlas_pixels.astype(np.uint16) * 4
    deep[:10, :10] = 65535
    assert np.array_equal(film_from_array(deep).pixels[10:], atlas_pixels[10:])


def test_exif_orientation_is_applied(tmp_path, atlas_pixels):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(atlas_pixels)).save(path := tmp_path / "a.jpg", exif=exif, quality=95)
    assert difference(path, atlas_pixels).mean() < 1


@pytest.mark.parametrize("options", [{}, dict(progressive=True), dict(keep_rgb=True)])
@pytest.mark.parametrize(("tint", "allowed"), [((1, 1, 1), 0), ((0.7, 0.8, 0.9), 1)])
def test_a_colour_jpeg_reads_as_its_lossless_copy(tmp_path, atlas_pixels, options, tint, allowed):
    colour = (20 + 0.8 * atlas_pixels[..., None] * tint).astype(np.uint8)
    Image.fromarray(colour).save(path := tmp_path / "a.jpg", **options)
    Image.open(path).save(copy := tmp_path / "a.png")
    assert difference(path, read_film(copy).pixels).max() <= allowed


def encoded(kind, **options):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8))
    image.save(buffer := io.BytesIO(), kind, append_images=[image] * (kind == "TIFF"), **options)
    return buffer.getvalue()


def png_claiming(width, height):
    png = encoded("PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"some text", "not an image"),
        (encoded("JPEG")[:900], "truncated"),
        (encoded("TIFF", save_all=True), "2 frames"),
        (png_claiming(10_001, 10_000), "100 megapixels"),
        (png_claiming(50_000, 50_000), "100 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    (path := tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(FilmError, match=rf"bad\.png.*{cause}"):
        read_film(path)


@pytest.mark.parametrize("shape", [(64,), (5, 64, 64), (2, 2)])
def test_arrays_that_are_no_image(shape):
    with pytest.raises(FilmError, match="one 2D image"):
        film_from_array(np.zeros(shape))


def test_clutter_is_skipped(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in (
        "a.JPG",
        "sub/b.tif",
        "Thumbs.db",
        "._a.JPG",
        "DICOMDIR",
        "a.overlay.png",
        "a.json",
    ):
        (tmp_path / name).touch()
    assert [path.name for path in find_films(tmp_path)] == ["a.JPG", "b.tif"]


def test_a_tiffs_thumbnail_is_passed_over(tmp_path, atlas_pixels):
    with TiffImagePlugin.AppendingTiffWriter(path := tmp_path / "a.tif", new=True) as pages:
        for pixels, is_reduced in ((atlas_pixels[::8, ::8], 1), (atlas_pixels, 0)):
            Image.fromarray(pixels).save(pages, "TIFF", tiffinfo={254: is_reduced})
            pages.newFrame()
    assert (read_film(path).pixels == atlas_pixels).all()


def test_a_film_still_has_the_hash_that_models_have_stored():
    stored = 0xFC7863C21D94935C5CFDC0C264EA4BB38EEBC9245B5B52613346F0144919EFA8
    assert (int(detail_hash(read_film(ATLAS_IMAGE).pixels), 16) ^ stored).bit_count() <= 5
