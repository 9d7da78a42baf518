"""Read films, in the same way for prediction and for training."""

from cjl_mm.io.films.film import Film, film_from_array
from cjl_mm.io.films.finder import (
    FILM_SUFFIXES,
    OVERLAY_SUFFIX,
    REPORT_SUFFIX,
    UNREAD_SUFFIXES,
    find_films,
)
from cjl_mm.io.films.reader import read_film

__all__ = [
    "FILM_SUFFIXES",
    "OVERLAY_SUFFIX",
    "REPORT_SUFFIX",
    "UNREAD_SUFFIXES",
    "Film",
    "film_from_array",
    "find_films",
    "read_film",
]
