"""Recognise a film under another name or encoding, by digests that reveal nothing of it."""

import hashlib
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cjl_mm.imaging import standardise

_SAMPLE_BYTES = 1 << 16
_DETAIL_SIDE = 96
_SAME_DETAIL = 0.9  # correlation
_HASH_BITS, _SAME_HASH = 256, 40  # of which at most so many differ between copies of a film


class FilmIdentity(NamedTuple):
    """Digests of a film, which reveal neither its name nor its picture.

    Args:
        content: Of its file.
        name: Of its name, if it is an official film.
        official: Whether it is a film of a public data set, in an official split.
        detail: The ``detail_hash`` of its pixels, if they were read.
    """

    content: str
    name: str
    official: bool
    detail: str = ""

    @classmethod
    def of(cls, path: Path, official: bool, pixels: np.ndarray | None = None) -> "FilmIdentity":
        """Identify a film by its file, and by its pixels too if they are given."""
        name = _digest(path.stem.encode(errors="replace")) if official else ""
        detail = "" if pixels is None else detail_hash(pixels)
        return cls(_digest(_sample_of(path)), name, official, detail)


class KnownFilms:
    """Films, such as those that a model trained on. ``in`` also finds a copy of one of them."""

    def __init__(self, films: Iterable[FilmIdentity]) -> None:
        films = list(films)
        self._official_names = {film.name for film in films if film.official}
        self._all = _Contents(films)
        self._unofficial = _Contents([film for film in films if not film.official])

    def __contains__(self, film: FilmIdentity) -> bool:
        # The official splits repeat a few films under other names, and are kept as published.
        if film.official and film.name in self._official_names:
            return True
        known = self._unofficial if film.official else self._all
        return film.content in known.files or known.resemble(film.detail)

    def shows(self, pixels: np.ndarray) -> bool:
        """Tell whether pixels are those of one of the films, in any encoding or size."""
        return bool(self._all.details) and self._all.resemble(detail_hash(pixels))


class _Contents:
    """The digests of some films' files, and the hashes of their pixels as numbers."""

    def __init__(self, films: list[FilmIdentity]) -> None:
        self.files = {film.content for film in films}
        self.details = [int(film.detail, 16) for film in films if film.detail]

    def resemble(self, detail: str) -> bool:
        if not detail:
            return False
        bits = int(detail, 16)
        return any((bits ^ known).bit_count() <= _SAME_HASH for known in self.details)


def fingerprint(pixels: np.ndarray) -> np.ndarray:
    """Return fine detail at an even contrast, in which what a device's films share is faint."""
    size = _DETAIL_SIDE, _DETAIL_SIDE
    # OpenCV alone gives the same thumbnail, and takes four times as long.
    small = cv2.resize(_band_means(pixels), size, interpolation=cv2.INTER_AREA).round()
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.5)
    return standardise(np.tanh(detail / 2)).ravel()


def _band_means(pixels: np.ndarray) -> np.ndarray:
    """Average the rows in bands of equal height, which may end within a row."""
    edges = np.linspace(0, len(pixels), _DETAIL_SIDE + 1)
    rows = edges.astype(int).clip(max=len(pixels) - 1)
    bands = (pixels[first : last + 1] for first, last in pairwise(rows.tolist()))
    sums = np.vstack([cv2.reduce(it, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F) for it in bands])
    # Of a row that an edge cuts, each of the two bands has only its own part.
    cut = pixels[rows]
    above = (edges - rows).astype(np.float32)[:, None] * cut
    return (sums - above[:-1] - (cut - above)[1:]) / (len(pixels) / _DETAIL_SIDE)


def are_the_same(fingerprints: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell for each pair of two sets of films whether they are one film."""
    return fingerprints @ others.T / fingerprints.shape[1] > _SAME_DETAIL


def detail_hash(pixels: np.ndarray) -> str:
    """Return the signs of random projections of a fingerprint, in which copies nearly agree."""
    return hash_of_fingerprint(fingerprint(pixels))


def hash_of_fingerprint(detail: np.ndarray) -> str:
    """Return the ``detail_hash`` of the film that has this ``fingerprint``."""
    # Unlike a matrix product, this makes no copy of the projections as floats.
    projected = np.einsum("ij,j->i", _projections(), detail)
    return np.packbits(projected > 0).tobytes().hex()


@cache
def _projections() -> np.ndarray:
    # Stored hashes depend on these, so they come from no generator that a release could change.
    stream = hashlib.shake_128(b"cjl_mm").digest(_HASH_BITS * _DETAIL_SIDE**2 // 8)
    bits = np.unpackbits(np.frombuffer(stream, np.uint8)).reshape(_HASH_BITS, -1)
    return 2 * bits.view(np.int8) - 1


def _sample_of(path: Path) -> bytes:
    """Return a file's size and its middle, which tell films apart without reading gigabytes."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - _SAMPLE_BYTES, 0) // 2)
        return b"%d:%b" % (size, file.read(_SAMPLE_BYTES))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
