"""A batch under review. Its records hold every change."""

import hashlib
import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import CJLError, FilmError
from cjl_mm.findings import restored, schema_of
from cjl_mm.findings.deriving import ruler_on
from cjl_mm.findings.superimposition import superimpose_on_all
from cjl_mm.imaging import rms_radius
from cjl_mm.inference import Detector, open_batch
from cjl_mm.inference.batch import Batch
from cjl_mm.io import Film, PatientTable, Result, find_films
from cjl_mm.io.kept_schema import keep_schema
from cjl_mm.reporting.analyses import shown_analyses
from cjl_mm.reporting.before_and_after import comparison_pdf
from cjl_mm.reporting.study_tables import table_content
from cjl_mm.results.layout import ADDED_FOLDER
from cjl_mm.results.request import ReportOptions, Spacing
from cjl_mm.results.rows import further_cells
from cjl_mm.review import messages
from cjl_mm.review.defining import measurement_of, with_a_landmark
from cjl_mm.review.edits import checked, parsed
from cjl_mm.review.intake import FileStamps, Intake, file_stamps
from cjl_mm.review.proposing import Proposer
from cjl_mm.review.views import as_message, film_details, film_summary

_FORMATS = ("json", "csv", "sheet")
_QUIET_SECONDS = 3  # without a change, after which pictures and tables are brought up to date
_log = logging.getLogger(__name__)


@contextmanager
def open_review(
    detector: Detector,
    paths: Sequence[Path],
    out: Path,
    spacing: Spacing = None,
    force: bool = False,
    pixel_aspect: float | None = None,
    options: ReportOptions | None = None,
    is_blind: bool = False,
) -> Iterator["ReviewSession"]:
    """Predict the films that ``out`` lacks, and hold that folder while the batch is reviewed.

    The batch has the films of ``paths``, or without any all that ``out`` knows, and always those
    that were added through the page. If it ``is_blind``, nothing is proposed, and the films are
    shuffled and go by codes.
    """
    if paths and not any(path.exists() for path in paths):
        raise FilmError(f"{paths[0]}: no such file or folder; check the path")
    added = out / ADDED_FOLDER
    if not paths:
        added.mkdir(parents=True, exist_ok=True)
    known = file_stamps(watched := [*paths, added], out)
    # A folder without films is no fault here, as films may come.
    filled = [it for it in watched if (find_films(it) if it.is_dir() else it is not added)]
    settings = spacing, force, pixel_aspect, options
    with open_batch(detector, filled, out, _FORMATS, *settings) as batch:
        entries = batch.outputs.folder.entries
        digests = batch.digests if paths else [it for it in entries if entries[it].is_there]
        with closing(ReviewSession(batch, digests, watched, known, is_blind)) as session:
            yield session


class ReviewSession:
    """The films of a review, by their digests. Threads may share it.

    The films that most need checking are listed first, and those that arrive later follow.
    """

    def __init__(
        self,
        batch: Batch,
        digests: Sequence[str],
        paths: Sequence[Path],
        known: FileStamps,
        is_blind: bool = False,
    ) -> None:
        self.refusals = batch.refusals
        self._outputs, self._folder = batch.outputs, batch.outputs.folder
        patients = batch.request.options.patients
        self._table = patients if isinstance(patients, PatientTable) else None
        self.path = self._folder.path
        self._is_blind, detector = is_blind, batch.detector
        self._found_by_networks = len(detector.network_landmarks)
        proposed = [] if is_blind else detector.to_place
        self._proposer = Proposer(self._folder, proposed, detector.network_landmarks)
        records = {digest: self._folder.entries[digest].record for digest in digests}
        if is_blind:
            in_order = sorted(records, key=self._code_of)
        else:
            in_order = sorted(records, key=lambda it: review_priority(records[it]), reverse=True)
        self._listed = {digest: self._summary(digest, records[digest]) for digest in in_order}
        self._timer = self._started_timer()
        self.intake = Intake(batch, paths, known, self._list)

    @property
    def digests(self) -> list[str]:
        """The digests of the listed films, without any whose file now holds another film."""
        return [digest for digest in list(self._listed) if digest in self._folder.entries]

    def has_a_record(self, digest: str) -> bool:
        """Tell whether a film can be edited. A tab may still show one of an earlier call."""
        return digest in self._folder.entries

    def overview(self) -> messages.Overview:
        """Return what the page shows of the whole batch."""
        schema = self._folder.schema
        on_the_atlas = {it.name for it in schema.atlas}
        return messages.Overview(
            folder=str(self.path),
            added_folder=str(self.path.absolute() / ADDED_FOLDER),
            films=[self._listed[digest] for digest in self.digests],
            waiting=self.intake.waiting,
            refusals=list(self.refusals),
            passed_over=self.intake.passed_over,
            further_columns=self._table.further_columns if self._table else [],
            learning=self._proposer.progress(),
            optional=[name for name in self._to_place if name in on_the_atlas],
            is_cephalometric=schema.is_cephalometric,
        )

    def details(self, digest: str) -> messages.Film:
        """Return all that the page shows of a film."""
        self._folder.refresh(digest)
        self._proposer.propose(digest)
        return self._shown(digest, self._folder.read(digest))

    def film(self, digest: str) -> Film:
        """Return a film, or raise ``FilmError`` if it is no longer the one that was predicted."""
        return self._folder.film(digest)

    def upload(self, name: str, content: IO[bytes]) -> messages.Summary:
        """Add a film that the page sends, or raise ``FilmError``."""
        return self._listed[self.intake.upload(name, content)]

    def edit(self, digest: str, edit: object) -> messages.Film:
        """Make one change, given as the JSON of a ``messages.Edit``, and return the film."""
        result = self._save(digest, parsed(edit, messages.Edit))
        self._postpone_catching_up()
        self._proposer.notice_changes()
        return self._shown(digest, result)

    def add_landmark(self, name: object) -> None:
        """Give the folder one more landmark to place."""
        with self._folder.lock:
            self._keep(schema := with_a_landmark(self._folder.schema, parsed(name, str)))
            if not self._is_blind:
                self._proposer.names = [*self._proposer.names, schema.names[-1]]
            self._list(self.digests)

    def add_measurement(self, body: object) -> None:
        """Measure on every film what the JSON of a ``messages.NewMeasurement`` defines."""
        new = parsed(body, messages.NewMeasurement)
        with self._folder.lock:
            schema = self._folder.schema
            added = measurement_of(schema, new.name, new.landmarks)
            self._keep(replace(schema, measurements=(*schema.measurements, added)))
            for digest in list(self._folder.entries):
                self._folder.apply(digest)
        self._postpone_catching_up()

    def choose_analyses(self, names: object) -> None:
        """Give every film the analyses of a list of names."""
        analyses = parsed(names, list[str])
        for digest in self.digests:
            self._save(digest, messages.AnalysesEdit([], analyses))
        self._postpone_catching_up()

    def ruler(self, digest: str) -> messages.Ruler | None:
        """Read a film's ruler, for a person to confirm."""
        ruler = ruler_on(self.film(digest), self._folder.read(digest), self._folder.schema)
        return as_message(ruler, messages.Ruler | None)

    def report(self, digest: str) -> bytes:
        """Write a film's PDF into the folder, and return it."""
        self.film(digest)  # without it there could only be an earlier PDF
        self._outputs.draw(digest, ["pdf"])
        self._outputs.require_written(path := self._folder.entries[digest].files.picture("pdf"))
        return path.read_bytes()

    def comparison(self, before: str, after: str) -> bytes:
        """Return the PDF of every way to superimpose two films, with the later one's analyses."""
        schema, later = self._folder.schema, self._folder.read(after)
        laid = superimpose_on_all(self._folder.read(before), later, schema)
        return comparison_pdf(laid, schema, shown_analyses(later, schema_of(later, schema)))

    def sheet(self, name: str, with_patients: bool) -> bytes:
        """Return the study's sheet. It is not stored, so that no name is left in the folder."""
        rows = self._outputs.rows()
        if self._table:
            for digest, own in rows.items():
                record = self._folder.entries[digest].record
                rows[digest] = own._replace(further=further_cells(self._table, record))
        return b"".join(table_content(name, [*rows.values()], self._folder.schema, with_patients))

    def close(self) -> None:
        """Stop working in the background. Leaving the batch finishes every file."""
        self.intake.close()
        self._proposer.close()
        with self._folder.lock:
            self._timer.cancel()
        self._timer.join()

    def _list(self, digests: Sequence[str]) -> None:
        for digest in digests:
            self._listed[digest] = self._summary(digest, self._folder.entries[digest].record)
        self._postpone_catching_up()

    @property
    def _to_place(self) -> list[str]:
        """The landmarks that no network finds. Learned ones count, as older films may lack them."""
        return self._folder.schema.names[self._found_by_networks :]

    def _summary(self, digest: str, result: Result) -> messages.Summary:
        summary = film_summary(digest, result, self._to_place)
        if self._is_blind:
            summary.name = f"Film {self._code_of(digest)}"
        return summary

    def _code_of(self, digest: str) -> str:
        """Return a film's code for a blind tracing, which differs from folder to folder."""
        seed = os.fsencode(self.path.resolve()) + digest.encode()
        return hashlib.sha256(seed).hexdigest()[:6]

    def _keep(self, schema: Schema) -> None:
        keep_schema(self.path, schema)
        self._folder.schema = schema

    def _save(self, digest: str, edit: messages.Edit) -> Result:
        with self._folder.lock:
            self._folder.refresh(digest)
            record = self._folder.read(digest)
            return self._folder.apply(
                digest, checked(edit, record, self._proposals(digest, record))
            )

    def _proposals(self, digest: str, record: Result) -> dict[str, messages.Point | None]:
        """Map each landmark to place to its proposal, if it has one."""
        accepted = {name: record.given.corrections[name][:2] for name in record.given.proposed}
        known = self._proposer.shown(digest) | accepted
        return {name: known.get(name) for name in self._to_place}

    def _shown(self, digest: str, result: Result) -> messages.Film:
        self._listed[digest] = summary = self._summary(digest, result)
        to_place = self._proposals(digest, result)
        return film_details(summary, result, schema_of(result, self._folder.schema), to_place)

    def _postpone_catching_up(self) -> None:
        with self._folder.lock:
            self._timer.cancel()
            self._timer = self._started_timer()

    def _started_timer(self) -> threading.Timer:
        timer = threading.Timer(_QUIET_SECONDS, self._catch_up)
        timer.daemon = True
        timer.start()
        return timer

    def _catch_up(self) -> None:
        try:
            self._outputs.catch_up()
        except (CJLError, OSError) as error:  # closing tries again, and then it is an error
            _log.warning(f"warning: {error}")


def review_priority(result: Result) -> tuple[int, float]:
    """Rank a film by the landmarks that the model flagged, and then by the size of its ellipses."""
    own = [restored(landmark) for landmark in result.landmarks]
    sizes = [landmark.ellipse.major for landmark in own if landmark.ellipse]
    flagged = sum(landmark.review + 2 * (not landmark.seen) for landmark in own)
    return flagged, float(np.mean(sizes or [0])) / rms_radius(result.points)
