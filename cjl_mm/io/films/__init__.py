"""The one reader of films, for prediction and training alike."""

from cjl_mm.io.films.reader import Film, read_film

__all__ = ["Film", "read_film"]
