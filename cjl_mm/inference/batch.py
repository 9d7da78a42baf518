"""Run a detector over files and folders."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm import tqdm

from cjl_mm.exceptions import FilmError
from cjl_mm.findings import (
    FilmSpacing,
    Spacing,
    measured,
    spacing_of,
    with_definitions,
    with_spacing,
)
from cjl_mm.findings.measuring import with_shape_confirmed
from cjl_mm.inference.detector import Detector
from cjl_mm.io import FILM_SUFFIXES, UNREAD_SUFFIXES, Film, Result, find_films, read_film
from cjl_mm.io.films.finder import ARCHIVE_SUFFIXES, LABELME_FOLDER
from cjl_mm.io.labels.folder import unreadable
from cjl_mm.notices import Notice, code_of
from cjl_mm.reporting import Outputs, Particulars
from cjl_mm.results import ResultsFolder


def predict_files(
    detector: Detector,
    paths: Sequence[Path],
    out: Path,
    formats: Collection[str],
    spacing: Spacing = None,
    force: bool = False,
    pixel_aspect: float | None = None,
    particulars: Particulars | None = None,
) -> tuple[int, int]:
    """Write the results of films and folders. Return how many were done and how many refused.

    A refusal is printed as one line, and does not stop the batch. A film that has a record in
    ``out`` counts as done. It is run again only if another model was chosen.
    """
    settings = spacing, force, pixel_aspect, particulars
    with open_batch(detector, paths, out, formats, *settings) as batch:
        return len(batch.digests), len(batch.refusals)


@contextmanager
def open_batch(
    detector: Detector,
    paths: Sequence[Path],
    out: Path,
    formats: Collection[str],
    spacing: Spacing = None,
    force: bool = False,
    pixel_aspect: float | None = None,
    particulars: Particulars | None = None,
) -> Iterator["Batch"]:
    """Do as ``predict_files`` does, and hold the folder until the ``with`` block ends."""
    films, refusals = _gather_films(paths, out)
    with ResultsFolder(out, detector.plain_schema, detector.tracer) as folder:
        digests = folder.match(films)
        (particulars := particulars or Particulars()).match(list(digests))
        with Outputs(folder, formats) as outputs:
            batch = Batch(detector, outputs, spacing, force, pixel_aspect, particulars, refusals)
            batch.run(digests)
            yield batch


@dataclass
class _Job:
    """One film on its way through a batch. It has its ``film`` if the model is to run on it."""

    path: Path
    digest: str
    spacing: FilmSpacing = None
    aspect: float | None = None
    film: Film | None = None
    result: Result | None = None


@dataclass
class Batch:
    """Give each film a record with the settings of one call.

    While the model runs on one film, a thread decodes the next and another draws the last.

    Attributes:
        refusals: A line for each input that has no record, or could not take the settings.
        digests: Those of the films that have a record.
    """

    detector: Detector
    outputs: Outputs
    spacing: Spacing
    force: bool
    pixel_aspect: float | None
    particulars: Particulars
    refusals: list[str]
    digests: list[str] = field(default_factory=list)
    _kept: Counter[str] = field(default_factory=Counter)  # by model
    _without_spacing: int = 0

    def run(self, films: dict[Path, str | None]) -> None:
        """Work through films, which map to their digests."""
        jobs = [_Job(path, digest or "") for path, digest in films.items()]
        prepared = _one_ahead(self._prepare, jobs)
        with ThreadPoolExecutor(1) as writer:
            written: Future[None] | None = None
            for future in tqdm(
                prepared, total=len(jobs), unit="film", disable=len(jobs) < 2 or None
            ):
                try:
                    if (job := future.result()).film:
                        job.result = self.detector.detect(
                            job.film, job.path, job.spacing, self.force, job.aspect
                        )
                except FilmError as error:
                    self.refusals.append(str(error))
                    _say(f"error: {error}")
                    continue
                if written:
                    written.result()
                written = writer.submit(self._write, job)
            if written:
                written.result()
        self._sum_up()

    def _prepare(self, job: _Job) -> _Job:
        folder, detector = self.outputs.folder, self.detector
        earlier = folder.read(job.digest) if job.digest in folder.entries else None
        job = replace(job, result=earlier)
        try:
            job.spacing = spacing_of(job.path, self.spacing)
        except FilmError:
            # A table of today's films need not list those that have a spacing already.
            if not (earlier and (earlier.given_spacing or earlier.calibration)):
                raise
        if earlier:  # details that contradict the record refuse the film here
            self.particulars.applied(earlier, job.path)
        job.aspect = self.pixel_aspect or (earlier.given_aspect if earlier else None)
        if (
            earlier is None
            or job.aspect != earlier.given_aspect
            or (
                detector.is_chosen
                and not earlier.reviewed
                and earlier.model_sha256 != detector.sha256
            )
        ):
            job.film = read_film(job.path)
        return job

    def _write(self, job: _Job) -> None:
        folder, result = self.outputs.folder, job.result
        assert result is not None
        digest = result.image_sha256 or job.digest
        if job.film:
            result = folder.add(job.path, result)
        else:
            self._kept[result.model] += 1
        before = result
        if job.spacing not in (None, result.given_spacing):
            result = with_spacing(result, folder.film(digest), folder.schema, job.spacing)
        if (given := self.detector.definitions) is not None:
            # A schema that differs from the model's in nothing takes the earlier ones back.
            result = (
                with_definitions(result, given, folder.schema)
                if given
                else replace(result, definitions=())
            )
            result = measured(result, folder.schema)
        if self.force:
            result = with_shape_confirmed(result, folder.schema)
        is_news = job.film or result != before
        if (result := self.particulars.applied(result, job.path)) != before:
            result = folder.save(digest, result)
        self.outputs.draw(digest, self.outputs.formats, job.film.pixels if job.film else None)
        self.digests.append(digest)
        for warning in result.warnings if is_news else ():
            if code_of(warning) == "no_spacing":
                self._without_spacing += 1
            else:
                _say(f"warning: {job.path}: {warning}")

    def _sum_up(self) -> None:
        for model, count in self._kept.items():
            hint = f"hint: {count} films keep the points that they had"
            if model != self.detector.manifest.name and not self.detector.is_chosen:
                hint += f", from the model {model}; `--model default` would replace them"
            _say(hint)
        if count := self._without_spacing:
            _say(f"hint: on {count} of {len(self.digests)} films {Notice.of('no_spacing')}")


def _one_ahead(prepare: Callable[[_Job], _Job], jobs: Iterable[_Job]) -> Iterator[Future[_Job]]:
    with ThreadPoolExecutor(1) as reader:
        waiting: deque[Future[_Job]] = deque()
        for job in jobs:
            waiting.append(reader.submit(prepare, job))
            if len(waiting) > 1:
                yield waiting.popleft()
        yield from waiting


def _gather_films(paths: Sequence[Path], out: Path) -> tuple[list[Path], list[str]]:
    """Return the films among files and folders, and a line for each folder that gave none."""
    films: list[Path] = []
    faults: list[str] = []
    suffixes = (*FILM_SUFFIXES, *UNREAD_SUFFIXES, *ARCHIVE_SUFFIXES)
    copies = (out / LABELME_FOLDER).resolve()
    for path in paths:
        if not path.is_dir():
            films.append(path)
            continue
        count = len(films)
        for file in find_films(path, suffixes, lambda error: faults.append(unreadable(error))):
            if file.suffix.lower() in ARCHIVE_SUFFIXES:
                _say(f"warning: {file}: is passed over; unpack it if it holds films")
            elif file.parent.resolve() != copies:
                films.append(file)
        if len(films) == count:
            faults.append(f"{path}: holds no films; give a folder of images")
    for fault in faults:
        _say(f"error: {fault}")
    return list(dict.fromkeys(films)), faults


def _say(line: str) -> None:
    tqdm.write(line, file=sys.stderr)
