"""Run a detector over files and folders."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from cjl_mm.cores import usable_cores
from cjl_mm.exceptions import FilmError
from cjl_mm.findings.measuring import awaits_confirmation
from cjl_mm.inference.detector import Detector
from cjl_mm.inference.gathering import gather_films
from cjl_mm.io import Film, PatientTable, Result, read_film
from cjl_mm.io.films.finder import real_place
from cjl_mm.io.kept_schema import keep_schema
from cjl_mm.io.records.edits import stating
from cjl_mm.io.records.record import FilmFacts, Given
from cjl_mm.notices import Notice, code_of
from cjl_mm.reporting import Outputs
from cjl_mm.resources import DEFAULT_MODEL_DIR
from cjl_mm.results import ResultsFolder
from cjl_mm.results.matching import match_films, warn_of_a_copy
from cjl_mm.results.memo import keep_model, model_of
from cjl_mm.results.request import EditPlan, ReportOptions, Request, Spacing

Item = TypeVar("Item")


def predict_files(
    detector: Detector,
    paths: Sequence[Path],
    out: Path,
    formats: Collection[str],
    spacing: Spacing = None,
    force: bool = False,
    pixel_aspect: float | None = None,
    options: ReportOptions | None = None,
) -> tuple[int, int]:
    """Write the results of films and folders. Return how many were done and how many refused.

    A refusal is printed as one line, and does not stop the batch. A film that has a record in
    ``out`` counts as done. It is run again only if another model was chosen.
    """
    settings = spacing, force, pixel_aspect, options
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
    options: ReportOptions | None = None,
) -> Iterator["Batch"]:
    """Do as ``predict_files`` does, and hold the folder until the ``with`` block ends."""
    films, faults, archives, named_alone = gather_films(paths, out)
    options = options or ReportOptions()
    request = Request(spacing, pixel_aspect, options, detector.definitions, named_alone)
    with (
        ResultsFolder(out, detector.plain_schema, detector.tracer) as folder,
        Outputs(folder, formats) as outputs,
    ):
        if detector.schema.names != detector.network_landmarks:
            keep_schema(out, detector.plain_schema)
        batch = Batch(detector, outputs, request, force)
        for archive in archives:
            _print_line(f"warning: {archive}: is passed over; unpack it if it holds films")
        for fault in faults:
            batch.refuse(fault)
        batch.run(match_films(folder, films))
        yield batch


@dataclass
class _Job:
    """One film on its way through a batch. It gets its ``film`` if the model runs on it."""

    path: Path
    digest: str
    earlier: Result | None
    result: Result
    needs_the_model: bool
    film: Film | None = None


class Batch:
    """Predict films and store their records, with the settings of one command.

    Every core decodes, predicts and draws films. One thread stores their records, in their order.

    Attributes:
        digests: The SHA-256 of each film that has a record.
        refusals: A line for each input that has no record, or could not take the settings.
    """

    def __init__(self, detector: Detector, outputs: Outputs, request: Request, force: bool) -> None:
        self.detector, self.outputs, self.request, self.force = detector, outputs, request, force
        self.digests: list[str] = []
        self.refusals: list[str] = []

    def run(
        self, films: Mapping[Path, str | None], go_on: Callable[[str], bool] = lambda _: True
    ) -> None:
        """Work through the films that ``match_films`` returned.

        ``go_on`` is called with the digest of each finished film, and returns False to stop.
        """
        _BatchRun(self, films).run(go_on)
        if isinstance(table := self.request.options.patients, PatientTable):
            self.refusals += [it for it in table.faults if it not in self.refusals]
        # The flags were for the film as it was then, and not for another that takes its name.
        self.request = replace(self.request, named_alone=None)

    def refuse(self, fault: str) -> None:
        """Report an input that cannot be analysed."""
        self.refusals.append(fault)
        _print_line(f"error: {fault}")


class _BatchRun:
    """The work on the films that a batch is given together."""

    def __init__(self, batch: Batch, digests: Mapping[Path, str | None]) -> None:
        self._batch, self._digests = batch, digests
        self._detector, self._outputs = batch.detector, batch.outputs
        self._folder = folder = batch.outputs.folder
        records = [it.record for it in folder.entries.values()]
        self._records = {path: self._record_of(digest) for path, digest in digests.items()}
        others = [*records, *folder.waiting.records.values()]
        self._plan = EditPlan(batch.request, self._records, others, folder.schema, folder.name_of)
        self._other_model = self._unavailable_model(records)
        self._places = {it.record.film.pixels_sha256: it.film for it in folder.entries.values()}
        self._counts: Counter[str] = Counter()
        self._known: set[str] = set()
        self._kept_models: set[str] = set()

    def run(self, go_on: Callable[[str], bool]) -> None:
        if self._detector.is_chosen:
            keep_model(self._folder.path, self._detector.folder)
        cores, total = usable_cores(), len(self._digests)
        drawings: deque[Future[None]] = deque()
        with ThreadPoolExecutor(cores) as pool:
            # Few films are under way at a time, as each holds its pixels until it is drawn.
            jobs = _prefetched((self._started(path, pool) for path in self._plan.order), cores)
            for started in tqdm(jobs, total=total, unit="film", disable=total < 2 or None):
                try:
                    if not self._store(job := started()):
                        continue
                except FilmError as error:
                    self._batch.refuse(str(error))
                    continue
                if not self._outputs.is_drawn(job.digest):
                    drawings.append(pool.submit(self._draw, job))
                while len(drawings) > cores:
                    drawings.popleft().result()
                if not go_on(job.digest):
                    break
            for drawing in drawings:
                drawing.result()
        self._sum_up()

    def _started(self, path: Path, pool: ThreadPoolExecutor) -> Callable[[], _Job]:
        """Start a film's job. Return a function that waits for it, or raises its error."""
        try:
            job = self._job(path)
        except FilmError as error:
            (refused := Future[_Job]()).set_exception(error)
            return refused.result
        return pool.submit(self._predicted, job).result if job.needs_the_model else lambda: job

    def _record_of(self, digest: str | None) -> Result | None:
        """Return a film's record, or what is left of a damaged one."""
        if digest in self._folder.entries:
            return self._folder.entries[digest].record
        remains = self._folder.waiting.of(digest)
        return self._folder.waiting.records[remains] if remains else None

    def _unavailable_model(self, records: Sequence[Result]) -> str | None:
        """Name the model of the folder's records, if it is not the one that is loaded."""
        detector = self._detector
        if detector.is_chosen or model_of(self._folder.path) == detector.folder.resolve():
            return None
        models = {
            it.model: it.model.rpartition("-")[0] for it in records if it.prediction.landmarks
        }
        family = detector.name.rpartition("-")[0]
        others = [name for name, own in models.items() if own != family]
        adapted = [name for name in others if models[name].endswith("-adapted")]
        return next(iter(adapted or (others if family not in models.values() else ())), None)

    def _job(self, path: Path) -> _Job:
        digest, record, detector = self._digests[path] or "", self._records[path], self._detector
        if not (entry := self._folder.entries.get(digest)):
            if self._other_model:
                raise FilmError(
                    f"{path}: the other films of {self._folder.path} have the model "
                    f"{self._other_model}; give its folder as --model, or --model default"
                )
            blank = Result(FilmFacts(path.name, 0, 0), given=record.given if record else Given())
            return _Job(path, digest, None, self._plan.edited(path, blank), True)
        result = self._plan.edited(path, earlier := entry.record)
        has_another_model = (
            detector.is_chosen
            and earlier.model_sha256 != detector.sha256
            and not earlier.reviewed
            and self._plan.reaches(path, earlier, "--model")
        )
        is_reshaped = result.given_aspect != earlier.given_aspect and not earlier.reviewed
        return _Job(path, digest, earlier, result, has_another_model or is_reshaped)

    def _predicted(self, job: _Job) -> _Job:
        job.film, record, force = read_film(job.path), job.result, self._batch.force
        sha256 = self._folder.index.digest(real_place(job.path))
        if job.earlier:  # an image that was forced in once is not refused now
            force |= record.prediction.noticed.foreign_image or record.prediction.noticed.two_skulls
        else:
            record = replace(record, film=FilmFacts.of(job.film, job.path.name, sha256))
        if sha256 != record.image_sha256 or not (job.earlier or sha256 == job.digest):
            raise FilmError(f"{job.path}: has changed meanwhile; run the command again")
        job.result = self._detector.detect(job.film, job.path, record, force)
        return job

    def _store(self, job: _Job) -> bool:
        """Save a film's record if it is new or has changed. Tell whether the film has one."""
        folder, earlier, stored = self._folder, job.earlier, None
        if earlier is None:
            if (pixels := job.result.film.pixels_sha256) in self._places:
                warn_of_a_copy(folder, job.path, self._places[pixels])
                return False
            stored, self._places[pixels] = folder.add(job.path, job.result), job.path
        elif job.film:
            stored = folder.save(job.digest, job.result)
        elif job.result is not earlier:
            stored = folder.apply(job.digest, stating(**vars(job.result.given)))
        is_confirmed = self._batch.force and job.path == self._batch.request.named_alone
        if is_confirmed and awaits_confirmation(stored or folder.read(job.digest)):
            stored = folder.apply(job.digest, stating(shape_confirmed=True))
        self._batch.digests.append(job.digest)
        self._counts["done"] += 1
        if earlier:
            self._known.add(job.digest)
        if earlier and earlier.prediction.landmarks and not (earlier.reviewed or job.film):
            self._kept_models.add(earlier.model)
        if stored:
            job.result = stored
            self._warn(job.path, stored)
        return True

    def _draw(self, job: _Job) -> None:
        pixels, saved = (
            job.film.pixels if job.film else None,
            job.result if job.result.measured_from else None,
        )
        self._outputs.draw(job.digest, self._outputs.formats, pixels, saved)

    def _warn(self, path: Path, result: Result) -> None:
        for warning in result.warnings:
            if code_of(warning) == "no_spacing":
                self._counts["no_spacing"] += 1
            else:
                _print_line(f"warning: {path}: {warning}")

    def _sum_up(self) -> None:
        self._plan.sum_up(self._known, self._folder.changed)
        if not self._detector.is_chosen:
            folder = self._detector.folder
            loaded = "default" if folder == DEFAULT_MODEL_DIR else folder
            for model in sorted(self._kept_models - {self._detector.name}):
                _print_line(
                    f"hint: films keep the points of {model}; `--model {loaded}` would replace them"
                )
        if count := self._counts["no_spacing"]:
            _print_line(
                f"hint: on {count} of {self._counts['done']} films {Notice.of('no_spacing')}"
            )


def _prefetched(items: Iterator[Item], count: int) -> Iterator[Item]:
    """Yield the items of an iterator, while prefetching ``count`` of them."""
    taken = deque(islice(items, count))
    for item in items:
        taken.append(item)
        yield taken.popleft()
    yield from taken


def _print_line(line: str) -> None:
    tqdm.write(line, file=sys.stderr)
