"""Read a film from a file, by its content and not by its name."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError, features

from cjl_mm.exceptions import FilmError
from cjl_mm.imaging import Size, size_of
from cjl_mm.io.films.film import MAX_FILM_BYTES, Film, film_from_array, require_workable_size
from cjl_mm.io.films.finder import looks_like_dicom

_FORMATS = (
    "JPEG",
    "PNG",
    "BMP",
    "TIFF",
    "WEBP",
    "JPEG2000",
    "GIF",
    *["AVIF"] * bool(features.modules.get("avif")),
)
_PHOTOMETRIC_TAG, _WHITE_IS_ZERO = 262, 0
_SUBFILE_TAG, _REDUCED = 254, 1
_ORIENTATION_TAG, _ON_ITS_SIDE = 274, (5, 6, 7, 8)


def read_film(path: str | Path) -> Film:
    """Read an image or DICOM file as a viewer shows it, or raise ``FilmError``."""
    path = Path(path)
    if not path.is_file():
        raise FilmError(f"{path}: no such file; check the path")
    if not path.stat().st_size:
        raise FilmError(f"{path}: the file is empty; copy it again")
    if path.stat().st_size > MAX_FILM_BYTES:
        raise FilmError(f"{path}: is larger than 1 GB; export the film alone")
    if looks_like_dicom(path):
        from cjl_mm.io.films.dicom import read_dicom  # pydicom is slow to import

        return read_dicom(path)
    try:
        return film_from_array(_decode(path), path)
    except Image.DecompressionBombError as error:
        raise FilmError(f"{path}: it is over 100 megapixels; scale it down") from error
    except UnidentifiedImageError as error:
        raise FilmError(
            f"{path}: not an image that we read; give DICOM, {', '.join(_FORMATS)}"
        ) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise FilmError(f"{path}: cannot be read ({error}); copy or export it again") from error


def film_size(path: Path) -> Size:
    """Return a film's (width, height) as a viewer shows it, from its header where that tells."""
    with (
        suppress(OSError, Image.DecompressionBombError),
        Image.open(path, formats=_FORMATS) as image,
    ):
        if image.format == "JPEG":
            turned = image.getexif().get(_ORIENTATION_TAG) in _ON_ITS_SIDE
            return (image.height, image.width) if turned else image.size
    return size_of(read_film(path).pixels)


def _decode(path: Path) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # we have our own limit
        with Image.open(path, formats=_FORMATS) as image:
            _seek_the_film(image, path)
            require_workable_size(path, *image.size)
            image.draft("L", None)  # a JPEG then skips its colour channels
            # In one piece, as a thread waits for the interpreter's lock after each.
            image.decodermaxblock = path.stat().st_size
            return pixels_of(image)


def pixels_of(image: Image.Image) -> np.ndarray:
    """Return the grey values of a PIL image as a viewer shows it."""
    polarity = getattr(image, "tag_v2", {}).get(_PHOTOMETRIC_TAG)
    if image.getexif().get(_ORIENTATION_TAG, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode != "F" and not image.mode.startswith("I"):
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    # Pillow honours a TIFF's polarity only up to 8 bits.
    return -np.asarray(image, np.float32) if polarity == _WHITE_IS_ZERO else np.asarray(image)


def _seek_the_film(image: Any, path: Path) -> None:
    """Go to a file's one frame that is no preview."""
    if (count := getattr(image, "n_frames", 1)) == 1 or image.format == "MPO":  # a camera's JPEG
        return
    frames = list(range(count))
    if image.format == "TIFF":
        kinds = [page.getexif().get(_SUBFILE_TAG, 0) for page in ImageSequence.Iterator(image)]
        frames = [at for at, kind in enumerate(kinds) if not kind & _REDUCED]
    if len(frames) != 1:
        raise FilmError(f"{path}: has {count} frames; export the film alone")
    image.seek(frames[0])
