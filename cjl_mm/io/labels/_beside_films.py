"""Labels that make sense only with their film's size: tpsDig's TPS, and YOLO pose."""

import math
import re
from pathlib import Path

import numpy as np

from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.imaging import Size
from cjl_mm.io.films.finder import FILM_SUFFIXES
from cjl_mm.io.films.reader import film_size
from cjl_mm.io.labels.numbers import NumberReader
from cjl_mm.io.labels.record import Entry, numbered

_TPS_START = re.compile(r"^[ \t]*LM *= *([0-9]{1,9})", re.I | re.M)
_YOLO_LINE = re.compile(r"\d+(\s+[-+.\de]+){10}[-+.\de\s]*")
_YOLO_BOX = 5  # numbers before the points: the class, and the box's centre and size


def is_tps(text: str) -> bool:
    """Tell whether a text holds a TPS record."""
    return bool(_TPS_START.search(text))


def is_yolo(text: str) -> bool:
    """Tell whether a text starts with a class, a box and points."""
    return bool(_YOLO_LINE.fullmatch(text.strip().partition("\n")[0].strip()))


def parse_tps(path: Path, text: str) -> list[Entry]:
    """Read TPS records, whose y counts up from the film's bottom row. Curves are left out."""
    number, entries = NumberReader((), "."), []
    _, *parts = _TPS_START.split(text)
    for index, (count, record) in enumerate(zip(parts[::2], parts[1::2], strict=True), start=1):
        origin = f"{path}, record {index}"
        lines = [line.strip() for line in record.splitlines()[1:] if line.strip()]
        rows = [line.replace(",", ".").split() for line in lines[: int(count)]]
        if len(rows) != int(count) or any(len(row) != 2 for row in rows):
            raise LabelError(f"{origin}: LM={count} needs as many lines of x and y; correct it")
        pairs = (line.partition("=") for line in lines[int(count) :])
        fields = {key.strip().upper(): value.strip() for key, _, value in pairs}
        # tpsDig writes the film's whole path on the machine where it was labelled.
        image = re.split(r"[/\\]", fields.get("IMAGE") or path.name)[-1]
        film, size = _film_and_size(path, image)
        points = np.array([[number(cell, origin) for cell in row] for row in rows]).reshape(-1, 2)
        points[(points < 0).any(axis=1)] = np.nan  # tpsDig's mark for a missing landmark
        points[:, 1] = size[1] - 1 - points[:, 1]
        scale = number(fields.get("SCALE", "").replace(",", "."), origin)
        spacing = (scale, scale) if 0 < scale < math.inf else None
        marks = numbered(points.tolist(), origin)
        entries.append(Entry(str(film), marks, spacing, declared_size=size))
    return entries


def parse_yolo(path: Path, text: str) -> list[Entry]:
    """Read one head's points, in shares of the film's size, with or without their visibilities."""
    line, *others = text.strip().splitlines()
    if others:
        raise LabelError(f"{path}: has {1 + len(others)} lines; keep the one of the head")
    number = NumberReader((), ".")
    values = np.array([number(cell, str(path)) for cell in line.split()[_YOLO_BOX:]])
    if len(values) % 3 == 0 and np.isin(values[2::3], (0, 1, 2)).all():
        shares = np.where(values[2::3, None] > 0, values.reshape(-1, 3)[:, :2], np.nan)
    elif len(values) % 2 == 0:
        shares = values.reshape(-1, 2)
    else:
        raise LabelError(f"{path}: is not YOLO's class, box and points; export the labels again")
    if (shares > 1.5).any():
        raise LabelError(f"{path}: YOLO needs shares of the film's size; export the labels again")
    shares[~shares.any(axis=1)] = np.nan
    film, size = _film_and_size(path, path.name)
    points = shares * size - 0.5  # YOLO counts from a pixel's corner, we from its centre
    return [Entry(str(film), numbered(points.tolist(), str(path)), declared_size=size)]


def _film_and_size(labels: Path, image: str) -> tuple[Path, Size]:
    """Find a film beside its labels, or under ``images`` where they are under ``labels``."""
    folder = labels.absolute().parent
    folders = [folder, folder / "images"]
    for above in (folder, *folder.parents):
        if above.name.casefold() == "labels":
            folders.append(above.with_name("images") / folder.relative_to(above))
    stem = Path(image).stem
    names = [stem + spelling for suffix in FILM_SUFFIXES for spelling in (suffix, suffix.upper())]
    if image != labels.name:
        names.insert(0, image)
    try:
        for film in (folder / name for folder in folders for name in names):
            if film.is_file():
                return film, film_size(film)
    except (FilmError, OSError) as error:
        raise LabelError(f"{labels}: needs its film's size, but {error}") from error
    raise LabelError(f"{labels}: needs the size of the film {stem}; put that beside it")
