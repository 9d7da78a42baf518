"""What ``cjl report`` writes: every kind of output, from records or labels and with no model."""

import logging
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import CJLError, FilmError, LabelError
from cjl_mm.findings import split_schema, tracer_for, with_findings
from cjl_mm.findings.labelled import record_of_labels
from cjl_mm.findings.outlines import with_contours
from cjl_mm.io import (
    Film,
    LabelledFilm,
    PatientTable,
    Result,
    SpacingTable,
    read_film,
    read_result,
    sha256_of,
)
from cjl_mm.io.labels.entries import Report
from cjl_mm.io.records.edits import stating
from cjl_mm.reporting.outputs import Outputs
from cjl_mm.reporting.sources import Source, names_of, read_sources, records_beside
from cjl_mm.results import ResultsFolder
from cjl_mm.results.matching import match_films
from cjl_mm.results.request import EditPlan, ReportOptions, Request, Spacing

_log = logging.getLogger(__name__)


def report_labels(
    labels: Path,
    out: Path,
    schema: Schema,
    formats: Collection[str],
    images: Path | None = None,
    spacing: Spacing = None,
    pixel_aspect: float | None = None,
    options: ReportOptions | None = None,
) -> tuple[int, int]:
    """Write the results of labels in any format. Return how many films were done and refused.

    ``images`` is the films' folder, by default that of the labels. Nothing in ``out`` is read
    back, unless it is the folder of the records themselves.
    """
    faults: list[str] = []

    def refuse(fault: str) -> None:
        faults.append(fault)
        tqdm.write(f"error: {fault}", file=sys.stderr)

    sources = read_sources(labels, images, schema, refuse)
    plain, definitions = split_schema(schema)
    options = options or ReportOptions()
    alone = sources[0].film if labels.is_file() and len(sources) == 1 else None
    request = Request(spacing, pixel_aspect, options, definitions or None, alone)
    with ResultsFolder(out, plain, tracer_for(None, schema)) as folder:
        report = _report_in_place if _is_the_folder_of(sources, folder) else _report_copies
        done = report(folder, sources, formats, request, refuse)
    table = options.patients
    return done, len(faults) + (len(table.faults) if isinstance(table, PatientTable) else 0)


def _report_in_place(
    folder: ResultsFolder,
    sources: Sequence[Source],
    formats: Collection[str],
    request: Request,
    refuse: Report,
) -> int:
    matched = match_films(folder, {source.film: 1 for source in sources})
    digests = {path: digest for path, digest in matched.items() if digest in folder.entries}
    records = {path: folder.entries[digest].record for path, digest in digests.items()}
    others = [*(it.record for it in folder.entries.values()), *folder.waiting.records.values()]
    plan, done = EditPlan(request, records, others, folder.schema, folder.name_of), set()
    with Outputs(folder, formats) as outputs:
        for path in tqdm(plan.order, unit="film", disable=None):
            try:
                result = plan.edited(path, records[path])
            except FilmError as error:
                refuse(str(error))
                continue
            if result is not records[path]:
                folder.apply(digests[path], stating(**vars(result.given)))
            outputs.draw(digests[path], formats)
            done.add(digests[path])
    plan.sum_up(done, folder.changed)
    return len(done)


def _report_copies(
    folder: ResultsFolder,
    sources: Sequence[Source],
    formats: Collection[str],
    request: Request,
    refuse: Report,
) -> int:
    records = {source.film: source.record for source in sources}
    # A row may have served a film that is not reported, as it is gone or was replaced.
    has_a_table = request.options.patients or isinstance(request.spacing, SpacingTable)
    others = records_beside(sources) if has_a_table else []
    names = names_of(sources)
    shown = {source.film: image for source, (image, _) in zip(sources, names, strict=True)}
    request = replace(request, is_for_copies=True)
    plan = EditPlan(request, records, others, folder.schema, shown.__getitem__)
    done: dict[str, Path] = {}
    with Outputs(folder, formats, done) as outputs:
        for source, (image, stem) in zip(
            tqdm(sources, unit="film", disable=None), names, strict=True
        ):
            try:
                film = read_film(source.film)
                result = plan.edited(source.film, _record_of(source, film, folder.schema))
                if first := done.get(digest := result.image_sha256 or sha256_of(source.film)):
                    raise LabelError(f"{source.file}: labels {first} a second time; keep one")
            except (FilmError, LabelError) as error:
                refuse(str(error))
                continue
            result = replace(result, film=replace(result.film, image=image, image_sha256=digest))
            result = with_findings(result, folder.schema, folder.tracer, film)
            folder.add_copy(source.film, stem, result)
            done[digest] = source.film
            outputs.draw(digest, formats, film.pixels)
    plan.sum_up(set(), set())
    if left := [entry.files.stem for key, entry in folder.entries.items() if key not in done]:
        _log.warning(
            f"warning: {folder.path}: its earlier reports of these films stay as they were: "
            + ", ".join(left)
        )
    return len(done)


def _record_of(source: Source, film: Film, schema: Schema) -> Result:
    if isinstance(source.content, LabelledFilm):
        return record_of_labels(source.content, film, schema)
    # Outlines are read only now, as those of a large folder would fill the memory.
    return with_contours(
        source.content, read_result(source.file).contours if source.file.exists() else ()
    )


def _is_the_folder_of(sources: Sequence[Source], folder: ResultsFolder) -> bool:
    """Tell whether the sources are the folder's own records. No others may overwrite those."""
    if all(entry.record.is_copy for entry in folder.entries.values()):
        return False
    if not all(it.record and it.file.parent.samefile(folder.path) for it in sources):
        raise CJLError(f"{folder.path}: holds results of its own; give the report another --out")
    return True
