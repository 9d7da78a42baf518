"""Where the files of a results folder lie, and what films are called there."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from cjl_mm.io.atomic import sha256_of, write_atomically
from cjl_mm.io.films.finder import (
    CACHE_FOLDER,
    LABELME_FOLDER,
    OVERLAY_SUFFIX,
    REPORT_SUFFIX,
    SUPERSEDED_FOLDER,
)

ADDED_FOLDER = "added-films"  # those that came through the review page
# By format, the pictures that are drawn from a record and its film.
PICTURES = dict(
    png="{}" + OVERLAY_SUFFIX,
    pdf="{}" + REPORT_SUFFIX,
    svg="{}.tracing.svg",
    labelme=LABELME_FOLDER + "/{}.png",
)


@dataclass(frozen=True)
class FilmFiles:
    """The files of one film, which share a stem."""

    folder: Path
    stem: str

    @cached_property
    def record(self) -> Path:
        """The result's JSON file."""
        return self.folder / f"{self.stem}.json"

    @cached_property
    def labelme(self) -> Path:
        """The points, as they are offered for correction in LabelMe."""
        return self.folder / f"{LABELME_FOLDER}/{self.stem}.json"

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
        """Move all files. The record goes last, so that a killed move can be made again."""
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


def superseded_folder_of(folder: Path, digest: str) -> Path:
    """Return the folder that keeps the files of a replaced film, in case it comes back."""
    return folder / SUPERSEDED_FOLDER / digest[:12]


def keep_a_copy(folder: Path, file: Path, content: bytes | None = None) -> Path:
    """Copy a file that may hold a person's work, or this part of it. Return the copy."""
    copy = folder / SUPERSEDED_FOLDER / f"{file.stem}.{sha256_of(file)[:8]}{file.suffix}"
    write_atomically(copy, file.read_bytes() if content is None else content)
    return copy


def distinct_names(
    paths: Iterable[Path], least: Mapping[Path, int] | None = None
) -> dict[Path, str]:
    """Name each film by its file, with as many of its folders as tell it from its namesakes.

    ``least`` gives, for some films, the smallest number of path parts that the name must have.
    """
    namesakes: dict[str, dict[Path, tuple[str, ...]]] = defaultdict(dict)
    for path in (paths := list(paths)):
        namesakes[path.name][path] = path.absolute().parts
    names: dict[Path, str] = {}
    for group in namesakes.values():
        for depth in count(1):
            ends = {
                it: parts[-max(depth, (least or {}).get(it, 1)) :] for it, parts in group.items()
            }
            if len(set(ends.values())) >= len(set(group.values())):
                break
        names |= {path: "/".join(parts) for path, parts in ends.items()}
    return {path: names[path] for path in paths}
