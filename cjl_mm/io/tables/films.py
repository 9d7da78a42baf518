"""How a table's rows name films."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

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


def path_in(row: Row) -> str:
    """Return a row's film, behind its ``folder`` unless the film's own cell names one."""
    image, folder = (row.text(it).replace("\\", "/") for it in ("image", "folder"))
    return posixpath.join(folder, image) if image and "/" not in image else image


class RowsByFilm:
    """Rows by the film in their column ``image``. A row that names none is passed over.

    A film is named by its file, with or without the extension, and with any of its folders.
    Full paths from another computer count from the folder that they share.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        named = [(name, row) for row in rows if name_parts(name := path_in(row).removeprefix("'"))]
        folders = [name.split("/")[:-1] for name, _ in named if _FULL_PATH.match(name)]
        levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
        shared, foreign = "".join(f"{names[0]}/" for names in levels), 0
        with suppress(OSError):
            foreign = 0 if Path(shared).is_dir() else len(name_parts(shared))
        self.by_name: dict[RowName, list[Row]] = defaultdict(list)
        self._folders: dict[RowName, RowName] = {}
        for name, row in named:
            parts, start = name_parts(name), foreign if _FULL_PATH.match(name) else 0
            self.by_name[parts[start:]].append(row)
            self._folders[parts[start:]] = parts[:start][-1:]
        # A row for "a" may mean "a.jpg" too, so it must agree with that film's own row.
        for (*path, file), rows_of_file in self.by_name.items():
            if (bare := Path(file)).suffix in FILM_SUFFIXES:
                rows_of_file += self.by_name.get((*path, bare.stem), ())

    def name_of(self, film: Path, shown_as: str = "") -> RowName | None:
        """Return the fullest of a film's names that has a row.

        ``shown_as`` has the film's folders below the one that the user gave. They keep a row for
        ``T1.jpg`` in ``C:/Green`` from naming ``Brown/T1.jpg``.
        """
        for name in (it for it in film_names(film) if it in self.by_name):
            own, stated = name_parts(shown_as)[: -len(name)][-1:], self._folders[name]
            if not (own and stated) or own == stated:
                return name
        return None

    def of(self, film: Path, shown_as: str = "") -> list[Row]:
        """Return the rows that name a film most fully."""
        return self.by_name[name] if (name := self.name_of(film, shown_as)) else []


def film_names(film: Path) -> Iterator[RowName]:
    """Yield the ``name_parts`` by which a table may name a film, the fullest first."""
    whole, bare = (name_parts(str(it)) for it in (film.absolute(), film.absolute().with_suffix("")))
    for start in range(len(whole)):
        yield from (whole[start:], bare[start:])


def name_parts(path: str) -> tuple[str, ...]:
    """Split a path into its folders and its file, in lower case."""
    folded = unicodedata.normalize("NFC", path).casefold()
    return tuple(part for part in re.split(r"[/\\]", folded) if part not in ("", "."))
