"""Identify films by their content, also after they were moved or saved again."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from stat import S_ISREG

from cjl_mm.exceptions import FilmError
from cjl_mm.io.atomic import sha256_of
from cjl_mm.io.films.finder import FILM_SUFFIXES, LABELME_FOLDER, find_films, is_a_film
from cjl_mm.io.films.reader import read_film


def stamp_of(path: Path) -> str:
    """Return what changes whenever a file does, or "" if there is no such file, or it is empty."""
    try:
        it = path.stat()
    except OSError:
        return ""
    # Size and time alone would miss two films of one archive that have swapped their names.
    stamp = f"{it.st_size} {it.st_mtime_ns} {it.st_ctime_ns} {it.st_ino}"
    return stamp if it.st_size and S_ISREG(it.st_mode) else ""


@dataclass
class Digests:
    """A file's digest, and that of its pixels if it was decoded. They hold while its stamp does."""

    stamp: str
    file: str
    pixels: str | None = None


class FilmIndex:
    """The digests of films. A file is read again only when it has changed.

    Args:
        earlier: What another index had as ``known``.

    Attributes:
        known: The digests of the files that it was asked about, by their paths.
        under: Returns the films in and under a folder, by their digests.
    """

    def __init__(self, earlier: dict[str, Digests] | None = None) -> None:
        self._earlier = earlier or {}
        self.known: dict[str, Digests] = {}
        self._near = cache(self._digests_near)
        self.under = cache(lambda folder: self.by_digest(find_films(folder)))

    def digest(self, path: Path) -> str | None:
        """Return the digest of a file, or None if it cannot be read."""
        if not (stamp := stamp_of(path)):
            return None
        known = self.known.get(key := str(path)) or self._earlier.get(key)
        try:
            self.known[key] = (
                known if known and known.stamp == stamp else Digests(stamp, sha256_of(path))
            )
        except OSError:
            return None
        return self.known[key].file

    def pixels(self, path: Path) -> str | None:
        """Return the digest of a film's pixels, or None if it cannot be decoded."""
        if self.digest(path) is None:
            return None
        known = self.known[str(path)]
        try:
            known.pixels = known.pixels or read_film(path).pixels_sha256
        except FilmError:
            return None
        return known.pixels

    def by_digest(self, films: Iterable[Path]) -> dict[str | None, Path]:
        """Return the first film of each content."""
        return {self.digest(film): film for film in reversed(list(films))}

    def locate(self, digest: str, last_seen: Path, pixels: str | None = None) -> Path | None:
        """Find a film where it was last seen, or where renaming it or its folder has put it.

        With the digest of its ``pixels``, it is found too if it was saved again under its stem.
        """
        if self.digest(last_seen) == digest:
            return last_seen
        if last_seen.parent.is_dir():
            near = self._near(last_seen.parent)
            namesakes = (it for it in near.values() if pixels and it.stem == last_seen.stem)
            return near.get(digest) or next(
                (it for it in namesakes if self.pixels(it) == pixels), None
            )
        above = next((folder for folder in last_seen.parents if folder.is_dir()), None)
        if above is None:
            return None
        below_the_renamed = last_seen.relative_to(above).parts[1:]
        namesakes = (folder.joinpath(*below_the_renamed) for folder in sorted(above.glob("*")))
        return next((path for path in namesakes if self.digest(path) == digest), None)

    def _digests_near(self, folder: Path) -> dict[str | None, Path]:
        # One level down is enough for films that were sorted, and spares a search of a whole disk.
        paths = sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")])
        films = (it for it in paths if it.parent == folder or it.parent.name != LABELME_FOLDER)
        return self.by_digest(path for path in films if is_a_film(path, FILM_SUFFIXES))
