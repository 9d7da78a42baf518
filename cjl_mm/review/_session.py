"""A batch under review. Its JSON results hold every change, and the other files follow them."""

import logging
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cjl_mm.exceptions import CJLError, FilmError, LabelError
from cjl_mm.findings import Spacing, measured, retraced
from cjl_mm.inference import Detector, gather_films, predict_into
from cjl_mm.io import Film, Result, read_film, read_result, sha256_of
from cjl_mm.reporting import SHEET, ResultsFolder
from cjl_mm.review._edits import edited
from cjl_mm.review._page_data import details, doubt, summary

_FORMATS = ("json", "csv", "sheet")
_SETTINGS = "edited in cjl review"
_QUIET_SECONDS = 3  # without a change, after which pictures and tables are brought up to date
_log = logging.getLogger(__name__)


class _Entry(NamedTuple):
    film: Path
    stem: str
    summary: dict[str, Any]


@contextmanager
def open_review(
    detector: Detector, paths: Sequence[Path], out: Path, spacing: Spacing = None
) -> Iterator["ReviewSession"]:
    """Predict the films that ``out`` lacks, and hold that folder while the batch is reviewed."""
    films, refused = gather_films(paths, out)
    with ResultsFolder(out, detector.schema, _FORMATS) as results:
        stems = {film: results.stem_of(film) for film in films}
        missing = [film for film, stem in stems.items() if stem is None]
        refused += predict_into(results, detector, missing, spacing)[1]
        stems |= {film: results.stem_of(film) for film in missing}
        session = ReviewSession(
            results, detector, {film: stem for film, stem in stems.items() if stem}, refused
        )
        try:
            yield session
        finally:
            session.close()


class ReviewSession:
    """The films of a review, by their positions: the most doubtful first. Threads may share it.

    Args:
        stems: Each film's stem in ``results``.
        refused: How many inputs have no result.
    """

    def __init__(
        self, results: ResultsFolder, detector: Detector, stems: dict[Path, str], refused: int = 0
    ) -> None:
        self.refused = refused
        self._results, self._schema, self._tracer = results, detector.schema, detector.tracer
        self._entries = self._ranked(stems)
        self._film = lru_cache(maxsize=3)(self._read_film)
        # Drawing is slow, so it has a lock of its own, and never holds up a change.
        self._editing, self._drawing = threading.Lock(), threading.RLock()
        self._timer: threading.Timer | None = None
        self._catch_up_soon()  # a session that was killed may have left pictures out of date

    def __len__(self) -> int:
        return len(self._entries)

    def summaries(self) -> list[dict[str, Any]]:
        """Return each film's entry in the page's list."""
        return [entry.summary for entry in self._entries]

    def details(self, position: int) -> dict[str, Any]:
        """Return all that the page shows of a film."""
        return details(measured(self._result(position), self._schema), self._schema)

    def film(self, position: int) -> Film:
        """Return a film, or raise ``FilmError`` if it is no longer the one that was predicted."""
        return self._film(position)

    def edit(self, position: int, edit: Any) -> dict[str, Any]:
        """Make one change, save it, and return the film's details."""
        with self._editing:
            before = self._result(position)
            result = edited(before, edit)
            if result.landmarks != before.landmarks:
                result = retraced(result, self.film(position), self._schema, self._tracer)
            result = measured(result, self._schema)
            self._results.save(self._entries[position].stem, result)
            self._entries[position] = self._entries[position]._replace(summary=summary(result))
            self._catch_up_soon()
        return details(result, self._schema)

    def report(self, position: int) -> Path:
        """Write a film's PDF into the folder, and return its path."""
        self._draw(position, also=["pdf"])
        return self._results.file("pdf", self._entries[position].stem)

    def sheet(self) -> Path:
        """Write the folder's tables, and return the path of the study's sheet."""
        with self._drawing:
            self._results.write_tables()
        return self._results.folder / SHEET

    def close(self) -> None:
        """Bring every film's pictures up to date."""
        with self._editing:
            if self._timer:
                self._timer.cancel()
        self._redraw()

    def _ranked(self, stems: dict[Path, str]) -> list[_Entry]:
        ranked = []
        for film, stem in stems.items():
            try:
                result = read_result(self._results.file("json", stem))
            except LabelError as error:
                self.refused += 1
                _log.warning(f"error: {error}")
                continue
            ranked.append((doubt(result), _Entry(film, stem, summary(result))))
        if not ranked:
            raise FilmError(f"{self._results.folder}: holds no result of these films to review")
        return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0], reverse=True)]

    def _result(self, position: int) -> Result:
        return read_result(self._results.file("json", self._entries[position].stem))

    def _read_film(self, position: int) -> Film:
        result, film = self._result(position), read_film(path := self._entries[position].film)
        if sha256_of(path) != result.image_sha256:
            raise FilmError(f"{path}: has changed since it was predicted; start the review again")
        return film

    def _catch_up_soon(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(_QUIET_SECONDS, self._catch_up)
        self._timer.daemon = True
        self._timer.start()

    def _catch_up(self) -> None:
        try:
            with self._drawing:
                self._results.write_tables()
                self._redraw()
        except OSError as error:  # closing tries again, and then it is an error
            _log.warning(f"warning: {self._results.folder}: is not up to date ({error.strerror})")

    def _redraw(self) -> None:
        with self._drawing:
            for position, entry in enumerate(self._entries):
                try:
                    if not self._results.is_finished(entry.stem):
                        self._draw(position)
                except CJLError as error:
                    _log.warning(f"warning: {error}")

    def _draw(self, position: int, also: Collection[str] = ()) -> None:
        with self._drawing:
            stem, result = self._entries[position].stem, self._result(position)
            self._results.draw(
                stem, self.film(position).pixels, measured(result, self._schema), also
            )
            with self._editing:
                if not self._results.is_finished(stem) and self._result(position) == result:
                    self._results.finish(stem, result, _SETTINGS)
