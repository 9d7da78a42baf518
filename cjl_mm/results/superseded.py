"""The folder ``superseded``, which keeps the records of replaced films, and older files."""

import json
import logging
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cjl_mm.io import Result, write_atomically, write_result
from cjl_mm.io.films.finder import CACHE_FOLDER, LABELME_FOLDER, SUPERSEDED_FOLDER
from cjl_mm.io.own_files import titles_in
from cjl_mm.io.records.labelme import film_of_labelme
from cjl_mm.io.records.migrations import upgraded
from cjl_mm.io.records.patient_edits import IDENTITY, cells_of
from cjl_mm.io.records.reading import precedence, stored_results
from cjl_mm.io.records.record import FilmFacts
from cjl_mm.results.layout import FilmFiles, keep_a_copy, superseded_folder_of

INCOMPLETE = ""  # the model of a record that has lost some of its landmarks
_JOURNAL = "moving"
_log = logging.getLogger(__name__)


class WaitingRecords:
    """The records of films that were replaced, and what could be read of damaged records."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def records(self) -> dict[FilmFiles, Result]:
        """Each record by its files."""
        return {
            FilmFiles(room, file.stem): upgraded(file, result).without_outlines()
            for room in sorted((self._folder / SUPERSEDED_FOLDER).glob("*/"))
            for file, result in stored_results(room)
            if isinstance(result, Result)
            and room == superseded_folder_of(self._folder, result.image_sha256 or "")
        }

    def of(self, sha256: str | None, pixels: str | None = None) -> FilmFiles | None:
        """Return the files of the film that has this file, or these pixels."""
        own = [
            files
            for files, it in self.records.items()
            if it.image_sha256 == sha256 or (pixels and it.film.pixels_sha256 == pixels)
        ]
        return max(own, key=lambda it: precedence(it.record, self.records[it]), default=None)

    def take_in(self, files: FilmFiles, result: Result) -> Path:
        """Move a film's files into ``superseded``, and return the folder that now holds them."""
        if earlier := self.of(result.image_sha256):
            retire(earlier, "is followed by a newer record of its film")
            del self.records[earlier]
        room = FilmFiles(superseded_folder_of(self._folder, result.image_sha256 or ""), files.stem)
        move(self._folder, files, room)
        self.records[room] = result
        return room.folder

    def give_back(self, files: FilmFiles, target: FilmFiles) -> Result:
        """Move a film's files back out of ``superseded``, and return its record."""
        # One of version 0.1 is upgraded where it lies, away from its successor's tables.
        write_result(files.record, upgraded(files.record, Result.load(files.record)))
        move(self._folder, files, target)
        return self.records.pop(files)

    def keep_remains(self, stem: str, remains: Result) -> None:
        """Keep what is left of a damaged record, until its film is predicted again."""
        files = FilmFiles(superseded_folder_of(self._folder, remains.image_sha256 or ""), stem)
        write_result(files.record, remains)
        self.records[files] = remains

    def remove_remains(self, film: FilmFacts) -> None:
        """Delete what is left of a film's damaged record, now that it has a new one."""
        if (files := self.of(film.image_sha256)) and self.records[files].model == INCOMPLETE:
            files.remove()
            del self.records[files]

    def take_back_labelme(self, sha256: str, files: FilmFiles) -> None:
        """Restore a film's LabelMe file, which version 0.1 could supersede without a result."""
        for path in superseded_folder_of(self._folder, sha256).glob(f"{LABELME_FOLDER}/*.json"):
            if not files.labelme.exists() and film_of_labelme(path) == sha256:
                files.labelme.parent.mkdir(exist_ok=True)
                path.replace(files.labelme)


def retire(files: FilmFiles, reason: str) -> None:
    """Take a record out of its folder, and keep the files that a person may have worked on."""
    kept = [keep_a_copy(files.folder, it) for it in (files.labelme, files.record) if it.exists()]
    files.remove()
    _log.warning(f"warning: {files.record}: {reason}, and is now {kept[-1]}")


def move(folder: Path, source: FilmFiles, target: FilmFiles) -> None:
    """Move a film's files within a folder, so that ``finish_move`` can end it after a kill."""
    ends = [(it.folder.relative_to(folder).as_posix(), it.stem) for it in (source, target)]
    write_atomically(journal := folder / CACHE_FOLDER / _JOURNAL, json.dumps(ends))
    source.move_to(target)
    journal.unlink()


def finish_move(folder: Path) -> None:
    """End the move during which a command was killed, if there was one."""
    journal = folder / CACHE_FOLDER / _JOURNAL
    with suppress(FileNotFoundError, TypeError, ValueError):
        source, target = (
            FilmFiles(folder / it, stem) for it, stem in json.loads(journal.read_bytes())
        )
        is_inside = all(
            it.record.resolve().is_relative_to(folder.resolve()) for it in (source, target)
        )
        if is_inside and not target.record.exists():
            source.move_to(target)
        journal.unlink()


def erase_cleared_details(files: FilmFiles, before: Result, after: Result) -> None:
    """Take a name, id or birth date that was cleared out of our copies of a film's files."""
    old, new = cells_of(before.patient_details), cells_of(after.patient_details)
    if not (cleared := {it: old[it] for it in IDENTITY if old[it] and not new[it]}):
        return
    digests = [it.encode() for it in (before.image_sha256, *before.film.earlier_sha256) if it]
    for path in (files.folder / SUPERSEDED_FOLDER).glob("*.*"):
        content = path.read_bytes()
        if path.stem.rpartition(".")[0] == files.picture("pdf").stem:
            path.unlink()
        elif path.suffix == ".json" and any(it in content for it in digests):
            for field, cell in cleared.items():  # as text, since the copy may be of a damaged file
                for is_ascii in (True, False):
                    pair = f'"{field}": {json.dumps(cell, ensure_ascii=is_ascii)}'
                    content = content.replace(
                        pair.encode(errors="replace"), f'"{field}": null'.encode()
                    )
            write_atomically(path, content)
        elif path.suffix in (".csv", ".xlsx") and "patient_name" in titles_in(path):
            _log.warning(f"warning: {path}: is an earlier sheet with the patients; delete it too")
