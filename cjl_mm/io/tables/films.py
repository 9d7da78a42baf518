"""How a table's rows name films."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from cjl_mm.exceptions import LabelError
from cjl_mm.io.films.finder import FILM_SUFFIXES
from cjl_mm.io.tables.table import Column, Row

FILM = Column(
    (
        "(image|file|film)( file)?( name)?",
        "(image |file |film )?path",
        "(ceph|cephalogram|x ray|radiograph)( file| image)?( name)?",
        "(image|file|film|ceph|cephalogram) id",
    )
)
FOLDER = Column(("(sub )?(folder|directory)( name)?",))
_FULL_PATH = re.compile(r"([a-z]:)?/", re.I)

RowName = tuple[str, ...]  # the ``name_parts`` of a row's film


def describes_films(fields: Set[str]) -> bool:
    """Tell whether a header has a column of films, and one that says something about them."""
    return "image" in fields and bool(fields - {"image", "folder"})


def with_paths(rows: Iterable[Row]) -> Iterator[tuple[str, Row]]:
    """Yield each row with its film's path, which the column ``folder`` may begin."""
    follows_a_folder = False
    for row in rows:
        image, folder = (row.text(it).replace("\\", "/") for it in ("image", "folder"))
        is_a_note = not image or sum(map(bool, row.cells)) == 1
        # People leave the cell empty both for "as above" and for "none".
        if follows_a_folder and not (folder or is_a_note or "/" in image):
            raise LabelError(
                f"{row.origin}: has no folder; fill it in, or write . if the film lies in none"
            )
        follows_a_folder |= bool(name_parts(folder))
        has_the_folder = set(name_parts(folder)[-1:]) <= set(name_parts(image)[:-1])
        is_whole = has_the_folder or _FULL_PATH.match(image)
        yield image if is_whole or not image else posixpath.join(folder, image), row


class RowsByFilm:
    """Rows by the film in their column ``image``. A row that names none is passed over.

    A film is named by its file, with or without the extension, and with any of its folders.
    Full paths from another computer count from the folder that they share.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        paths = ((path.removeprefix("'"), row) for path, row in with_paths(rows))
        named = [(path, row) for path, row in paths if name_parts(path)]
        folders = [name.split("/")[:-1] for name, _ in named if _FULL_PATH.match(name)]
        levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
        shared, foreign = "".join(f"{names[0]}/" for names in levels), 0
        with suppress(OSError):
            foreign = 0 if Path(shared).is_dir() else len(name_parts(shared))
        self.by_name: dict[RowName, list[Row]] = defaultdict(list)
        self._foreign_folders: dict[RowName, RowName] = {}
        self._first_of_file: dict[RowName, tuple[int, str]] = {}  # the row's line and its path
        self._subfolders = {it for _, row in named for it in name_parts(row.text("folder"))[-1:]}
        self._may_be = cache(_may_be)
        for name, row in named:
            parts, start = name_parts(name), foreign if _FULL_PATH.match(name) else 0
            self.by_name[parts[start:]].append(row)
            self._foreign_folders[parts[start:]] = parts[:start]
            self._first_of_file.setdefault(parts[-1:], (row.line, name))
        # A row for "a" may mean "a.jpg" too, so it must agree with that film's own row.
        for (*path, file), rows_of_file in self.by_name.items():
            if (bare := Path(file)).suffix in FILM_SUFFIXES:
                rows_of_file += self.by_name.get((*path, bare.stem), ())

    def names_like(self, film: Path) -> Iterator[RowName]:
        """Yield those of a film's names that have a row, the fullest first."""
        return (name for name in film_names(film) if name in self.by_name)

    def name_of(self, film: Path, shown_as: str = "") -> RowName | None:
        """Return the fullest of a film's names whose row is not for another folder's namesake.

        ``shown_as`` has the film's folders below the one that the user gave.
        """
        for name in self.names_like(film):
            subfolder, stated = name_parts(shown_as)[: -len(name)][-1:], self._foreign_folders[name]
            folder = Path(*film.absolute().parts[: -len(name)])
            if stated:
                fits = subfolder == stated[-1:] if subfolder else self._may_be(folder, stated)
            elif self._subfolders and len(name) == 1:  # the row says that its film lies in none
                fits = not subfolder and self._subfolders.isdisjoint(name_parts(folder.name))
            else:
                fits = True
            if fits:
                return name
        return None

    def of(self, film: Path, shown_as: str = "") -> list[Row]:
        """Return the rows that name a film most fully."""
        return self.by_name[name] if (name := self.name_of(film, shown_as)) else []

    def about_a_namesake(self, film: Path) -> str:
        """Return a remark on the row that has a film's name in another folder, if there is one."""
        found = (self._first_of_file.get(name_parts(it)) for it in (film.name, film.stem))
        line, path = min(filter(None, found), default=(0, ""))
        return f" (line {line} is for {path})" if path else ""


def _may_be(folder: Path, foreign: RowName) -> bool:
    """Tell whether a folder may be another computer's, and is not one in it or beside it."""
    if (own := name_parts(str(folder)))[-1:] == foreign[-1:]:
        return True
    near = (name_parts(it.name) for place in (folder, folder.parent) for it in place.glob("*/"))
    return {*own[-2:]}.isdisjoint(foreign) and foreign[-1:] not in near


def film_names(film: Path) -> Iterator[RowName]:
    """Yield the ``name_parts`` by which a table may name a film, the fullest first."""
    whole, bare = (name_parts(str(it)) for it in (film.absolute(), film.absolute().with_suffix("")))
    for start in range(len(whole)):
        yield from (whole[start:], bare[start:])


def name_parts(path: str) -> tuple[str, ...]:
    """Split a path into its folders and its file, in lower case."""
    folded = unicodedata.normalize("NFC", path).casefold()
    return tuple(part for part in re.split(r"[/\\]", folded) if part not in ("", "."))
