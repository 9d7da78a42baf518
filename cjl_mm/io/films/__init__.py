"""The one reader of films, for prediction and training alike."""

from cjl_mm.io.films.film import Film, film_from_array
from cjl_mm.io.films.finder import find_films
from cjl_mm.io.films.reader import read_film

__all__ = ["Film", "film_from_array", "find_films", "read_film"]
