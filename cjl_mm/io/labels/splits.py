"""Which films are trained on, which guide the settings, and which are tested."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cjl_mm.exceptions import DataError, LabelError
from cjl_mm.io.labels.entries import LabelledFilm
from cjl_mm.io.labels.tables import GROUPS
from cjl_mm.io.tables.films import FILM, FOLDER, RowsByFilm, describes_films, with_paths
from cjl_mm.io.tables.table import Layout, Row, read_table

# A film of no split is trained on.
_ROLE_OF_SPLIT = {
    **dict.fromkeys(("", "train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing", "test1", "test2"), "test"),
}
_LAYOUT = Layout(dict(image=FILM, folder=FOLDER, **GROUPS), describes_films, "image,split")


def role_of(split: str, labels: Path) -> str:
    """Return ``train``, ``val`` or ``test`` for a split as labels name it."""
    if (role := _ROLE_OF_SPLIT.get(split.casefold())) is None:
        raise DataError(
            f"{labels}: unknown split {split!r}; use train, val or test, or give the protocol's "
            "entry a `split`"
        )
    return role


def name_in(film: LabelledFilm, images: Path) -> str:
    """Return the name under which a table of splits lists a film of a folder."""
    path, folder = film.path.absolute(), images.absolute()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name


def assigned(films: Iterable[LabelledFilm], table: Path, images: Path) -> list[LabelledFilm]:
    """Give films the split, the patient and the fold that a table states for them.

    The table names a film by its path under ``images``, or more loosely, as any table may.
    """
    rows = read_table(table, _LAYOUT).rows
    by_film, by_name = RowsByFilm(rows), defaultdict(list)
    for path, row in with_paths(rows):
        by_name[path].append(row)
    names = ((film, name_in(film, images)) for film in films)
    return [
        replace(it, **_stated(by_name[name] or by_film.of(it.path, name))) for it, name in names
    ]


def _stated(rows: list[Row]) -> dict[str, Any]:
    stated: dict[str, str] = {}
    for row in rows:
        for field, cell in row.values().items():
            if field in GROUPS and cell and stated.setdefault(field, cell) != cell:
                raise LabelError(f"{row.origin}: gives its film a second {field}; keep one")
    return stated
