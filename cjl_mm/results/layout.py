"""Where the files of a results folder lie, and what films are called there."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from cjl_mm.io import OVERLAY_SUFFIX, REPORT_SUFFIX, atomic_path, sha256_of
from cjl_mm.io.films.finder import LABELME_FOLDER
from cjl_mm.io.labels.earlier_folders import CACHE_FOLDER
from cjl_mm.io.labels.records import SUPERSEDED_FOLDER

# By format, the pictures that are drawn from a record and its film.
PICTURES = dict(
    png="{}" + OVERLAY_SUFFIX,
    pdf="{}" + REPORT_SUFFIX,
    svg="{}.tracing.svg",
    labelme=LABELME_FOLDER + "/{}.png",
)
_LONGEST_STEM = 200  # bytes; file systems allow 255 with the suffix


@dataclass(frozen=True)
class FilmFiles:
    """The files of one film, which share a stem."""

    folder: Path
    stem: str

    @property
    def record(self) -> Path:
        """The result's JSON file."""
        return self.folder / f"{self.stem}.json"

    @property
    def labelme(self) -> Path:
        """The points, as they are offered for correction in LabelMe."""
        return self.folder / LABELME_FOLDER / f"{self.stem}.json"

    @property
    def backup(self) -> Path:
        """A copy of a record that holds a person's work. It is read only if that is damaged."""
        return self.folder / CACHE_FOLDER / "backup" / f"{self.stem}.json"

    @property
    def stamp(self) -> Path:
        """Holds a digest of what the pictures show."""
        return self.folder / CACHE_FOLDER / "drawn" / self.stem

    def picture(self, kind: str) -> Path:
        """Return the path of the film's picture in one of the ``PICTURES``."""
        return self.folder / PICTURES[kind].format(self.stem)

    def move_to(self, other: "FilmFiles") -> None:
        """Move all files. The record goes last, so the next command finishes a killed move."""
        self.stamp.unlink(missing_ok=True)
        other.stamp.unlink(missing_ok=True)
        for own, new in zip(self._visible(), other._visible(), strict=True):
            if own.exists():
                new.parent.mkdir(parents=True, exist_ok=True)
                own.replace(new)
        self.backup.unlink(missing_ok=True)

    def remove(self) -> None:
        """Delete all files."""
        for path in (self.stamp, self.backup, *self._visible()):
            path.unlink(missing_ok=True)

    def _visible(self) -> list[Path]:
        return [*map(self.picture, PICTURES), self.labelme, self.record]


def waiting_room(folder: Path, digest: str) -> Path:
    """Return the folder in which the files of a replaced film wait for its return."""
    return folder / SUPERSEDED_FOLDER / digest[:12]


def keep_a_copy(folder: Path, file: Path) -> Path:
    """Copy a file that may hold a person's work, before it is written anew. Return the copy."""
    copy = folder / SUPERSEDED_FOLDER / f"{file.stem}.{sha256_of(file)[:8]}{file.suffix}"
    with atomic_path(copy) as partial:
        shutil.copyfile(file, partial)
    return copy


def stems_for(image: str | None) -> Iterator[str]:
    """Yield the stems that a film may have, the best first: its own, then STEM-2, and so on."""
    base = Path(image or "film").stem.lstrip(".") or "film"
    while len(os.fsencode(base)) > _LONGEST_STEM:
        base = base[:-1]
    return (base if number == 1 else f"{base}-{number}" for number in count(1))


def suits(stem: str, image: str | None) -> bool:
    """Tell whether a stem is among those that a film may have."""
    return bool(re.fullmatch(rf"{re.escape(next(stems_for(image)))}(-\d+)?", stem))


def distinct_names(paths: list[Path]) -> dict[Path, str]:
    """Name each film by its file, with as many of its folders as tell it from its namesakes."""
    namesakes: dict[str, dict[Path, tuple[str, ...]]] = defaultdict(dict)
    for path in paths:
        namesakes[path.name][path] = path.absolute().parts
    names: dict[Path, str] = {}
    for group in namesakes.values():
        places = set(group.values())
        depth = next(n for n in count(1) if len({it[-n:] for it in places}) == len(places))
        names |= {path: "/".join(parts[-depth:]) for path, parts in group.items()}
    return {path: names[path] for path in paths}
