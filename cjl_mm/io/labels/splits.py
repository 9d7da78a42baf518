"""Which films are trained on, which guide the settings, and which are tested."""

from pathlib import Path

from cjl_mm.exceptions import DataError
from cjl_mm.io.labels.entries import LabelledFilm
from cjl_mm.io.text import read_rows, read_text

# A film of no split is trained on.
_ROLE_OF_SPLIT = {
    **dict.fromkeys(("", "train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing", "test1", "test2"), "test"),
}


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


def read_splits(path: Path) -> dict[str, str]:
    """Read a table that gives each film, by its path under the films' folder, its split."""
    rows = [cells for _, cells in read_rows(read_text(path))[0]]
    for position, cells in enumerate(rows):
        if {"image", "split"} <= set(titles := [cell.casefold() for cell in cells]):
            listed = (dict(zip(titles, row, strict=False)) for row in rows[position + 1 :])
            # An apostrophe keeps a name such as "=a.png" from being a formula.
            return {it.get("image", "").removeprefix("'"): it.get("split", "") for it in listed}
    raise DataError(f"{path}: needs the columns image and split; add that header")
