"""How a table's rows name films."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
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
_FULL_PATH = re.compile(r"([a-z]:)?[/\\]", re.I)
_FOLDER = re.compile(r"(sub[- ]?)?(folder|directory)( name)?", re.I)


class RowsByFilm:
    """Rows by the film in their column ``image``. A row that names none is passed over.

    A film is named by its file, with or without the extension, and with any of its folders.
    Full paths from another computer count from the folder that they share.

    Attributes:
        by_name: The rows by the ``name_parts`` of their film.
        stated_folders: For some of those names, the folder that the table puts them in: that shared
            one, or the one in a column ``folder``.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        named = [
            (name, row) for row in rows if name_parts(name := row.text("image").removeprefix("'"))
        ]
        folders = [re.split(r"[/\\]", name)[:-1] for name, _ in named if _FULL_PATH.match(name)]
        levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
        shared, foreign = "".join(f"{names[0]}/" for names in levels), 0
        with suppress(OSError):
            foreign = 0 if Path(shared).is_dir() else len(name_parts(shared))
        self.by_name: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        self.stated_folders: dict[tuple[str, ...], str] = {}
        for name, row in named:
            parts, start = name_parts(name), foreign if _FULL_PATH.match(name) else 0
            self.by_name[parts[start:]].append(row)
            if above := parts[:start] or _folder_in(row):
                self.stated_folders[parts[start:]] = above[-1]
        # A row for "a" may mean "a.jpg" too, so it must agree with that film's own row.
        for (*path, file), rows_of_file in self.by_name.items():
            if (bare := Path(file)).suffix in FILM_SUFFIXES:
                rows_of_file += self.by_name.get((*path, bare.stem), ())

    def of(self, film: Path) -> list[Row]:
        """Return the rows that name a film most fully."""
        return next((self.by_name[it] for it in film_names(film) if it in self.by_name), [])


def _folder_in(row: Row) -> tuple[str, ...]:
    cells = zip(row.table.header, row.cells, strict=False)
    return next((name_parts(cell) for title, cell in cells if _FOLDER.fullmatch(title)), ())


def film_names(film: Path) -> Iterator[tuple[str, ...]]:
    """Yield the ``name_parts`` by which a table may name a film, the fullest first."""
    whole, bare = (name_parts(str(it)) for it in (film.absolute(), film.absolute().with_suffix("")))
    for start in range(len(whole)):
        yield from (whole[start:], bare[start:])


def name_parts(path: str) -> tuple[str, ...]:
    """Split a path into its folders and its file, in lower case."""
    folded = unicodedata.normalize("NFC", path).casefold()
    return tuple(part for part in re.split(r"[/\\]", folded) if part not in ("", "."))
