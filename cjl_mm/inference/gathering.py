"""Find the films among the files and folders that a command is given."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cjl_mm.io import FILM_SUFFIXES, UNREAD_SUFFIXES, find_films
from cjl_mm.io.films.finder import ARCHIVE_SUFFIXES, LABELME_FOLDER
from cjl_mm.io.labels.folder import unreadable
from cjl_mm.results.layout import ADDED_FOLDER


class FoundFiles(NamedTuple):
    """The films and archives under the paths of a command.

    Args:
        films: Maps each film to how many parts of its path lie below the folder that was given.
        faults: A line for each folder that cannot be read, or holds no film.
        named_alone: The film, if it is the only path that was given.
    """

    films: dict[Path, int]
    faults: list[str]
    archives: list[Path]
    named_alone: Path | None


def gather_films(paths: Sequence[Path], out: Path) -> FoundFiles:
    """Search folders recursively, leaving out the copies that ``out`` holds for LabelMe."""
    named = [path for path in paths if path != out / ADDED_FOLDER]
    found = FoundFiles({}, [], [], named[0] if len(named) == 1 and named[0].is_file() else None)
    suffixes = (*FILM_SUFFIXES, *UNREAD_SUFFIXES, *ARCHIVE_SUFFIXES)
    folders = {path for path in named if path.is_dir()}
    for path in paths:
        if not path.is_dir():
            found.films.setdefault(path, 1)
            continue
        # Among several folders, each one's own name tells whose films it holds.
        above, count = len(path.parts) - (len(folders) > 1 and path in folders), 0
        for file in find_films(path, suffixes, lambda it: found.faults.append(unreadable(it))):
            if file.suffix.lower() in ARCHIVE_SUFFIXES:
                found.archives.append(file)
            elif file.parent.name != LABELME_FOLDER or file.parents[1].resolve() != out.resolve():
                found.films.setdefault(file, len(file.parts) - above)
                count += 1
        if not count:
            found.faults.append(f"{path}: holds no films; give a folder of images")
    return found
