"""Migrate the records and results folders of earlier releases to the current format.

Version 0.1 had a second copy of each result in its cache, read corrections back from
``landmarks.csv``, and stated a film's norms in ``measurements.csv`` alone. It and the next release
stored a film's scale and values, and told only in their warnings what those followed from.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from cjl_mm.anatomy import Measurement
from cjl_mm.exceptions import LabelError
from cjl_mm.io.atomic import sha256_of
from cjl_mm.io.earlier_norms import definition_with, upgraded_definitions
from cjl_mm.io.films.finder import CACHE_FOLDER, SUPERSEDED_FOLDER
from cjl_mm.io.labels.tables import parse_table
from cjl_mm.io.norms import built_in_measurements
from cjl_mm.io.records.edits import placing, stating
from cjl_mm.io.records.merging import (
    Merge,
    Point,
    merged,
    seen_points,
    with_moved_points_as_corrections,
)
from cjl_mm.io.records.patient_edits import overruled
from cjl_mm.io.records.record import Noticed, Result
from cjl_mm.io.records.scale import BY_EDIT, BY_FLAG, BY_LABELS, RULER
from cjl_mm.io.tables.sheets import read_sheets
from cjl_mm.io.text import read_text
from cjl_mm.notices import FREE_TEXT, Notice

_CACHE_KEYS = ("settings", "formats")
_TABLES = ("landmarks.csv", "measurements.csv")
# Version 0.1 stored sentences alone. These are their beginnings, and must never change.
_CODE_BY_BEGINNING = {
    "the pixel spacing is unknown": "no_spacing",
    "no ruler could be read": "no_ruler",
    "the file does not say whether": "unknown_calibration",
    "lengths are at the detector": "spacing_at_detector",
    "this spacing makes": "implausible_spacing",
    "this film is unlike": "unusual_film",
    "this does not look like": "foreign_image",
    "the film is ": "reoriented",
    "the picture shows two": "two_skulls",
    "the model was exported without": "no_ellipses",
    "the labels do not fit": "misplaced_labels",
    "not seen: ": "not_seen",
}


def upgraded_fields(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the fields of a result's file with those that its release did not store."""
    stored = {**stored, "warnings": stored.get("warnings", ()), "warning_codes": _codes(stored)}
    if "noticed" in stored:
        return stored
    codes = {it["code"]: it for it in stored["warning_codes"]}
    noticed = {
        it: codes[it].get("how", "turned" if it == "reoriented" else True)
        for it in vars(Noticed())
        if it in codes
    }
    # The row's own name was not kept, so the film's fullest name stands for it.
    row = stored.get("path") or stored["image"]
    imported = stored.get("patient_as_imported", {})
    basis = stored.get("measured_from")
    definitions = msgspec.convert(stored.get("definitions", ()), tuple[Measurement, ...])
    return {
        **_scale_fields(stored, row),
        "patient_rows": [row] if row and imported else [],
        **stored,
        "noticed": noticed,
        "definitions": msgspec.to_builtins(upgraded_definitions(definitions)),
        "patient_as_imported": overruled(imported, stored.get("patient_details") or {}),
        "measured_from": basis and dict(basis, release=""),
    }


def _codes(stored: Mapping[str, Any]) -> list[dict[str, Any]]:
    sentences, codes = stored.get("warnings", ()), stored.get("warning_codes", [])
    if len(codes) == len(sentences):
        return codes
    ours = {}  # version 0.1 wrote no codes, and another program may have added a sentence
    for coded in codes:
        with suppress(KeyError):
            ours[str(Notice.of(**coded))] = coded
    return [ours.get(it) or _code_by_beginning(it) for it in sentences]


def _code_by_beginning(sentence: str) -> dict[str, Any]:
    for start, code in _CODE_BY_BEGINNING.items():
        if sentence.startswith(start):
            how = dict(how=sentence.removeprefix(start).partition(";")[0])
            return dict(code=code, **how if code == "reoriented" else {})
    return dict(code=FREE_TEXT)


def _scale_fields(stored: Mapping[str, Any], row: str | None) -> dict[str, Any]:
    """Tell the file's scale, a person's and the ruler's apart, by the source of the one in use."""
    below = stored.get("before_calibration")
    mm, source = (
        (below["mm"], below["source"])
        if below
        else (stored["spacing_mm"], stored["spacing_source"])
    )
    codes = [it["code"] for it in _codes(below or stored)]
    by_ruler = bool(stored.get("ruler")) or "no_ruler" in codes
    fields = dict(by_ruler=by_ruler, ruler_sought=by_ruler, ruler_found=stored.get("ruler"))
    aspect = 1 if stored.get("given_aspect") else stored.get("pixel_aspect_ratio", 1)
    if mm and source in (BY_FLAG, BY_LABELS, BY_EDIT):
        asked = stored.get("given_spacing") if source == BY_FLAG else None
        is_as_asked = asked not in (None, RULER) and mm[0] == asked
        mm = mm[0] if is_as_asked or (mm[0] == mm[1] and aspect == 1) else mm
        fields["given_scale"] = dict(mm=mm, source=source)
        fields["spacing_row"] = dict(mm=mm, source=row) if row and source == BY_FLAG else None
    else:
        doubts = (it for it in codes if it in ("unknown_calibration", "spacing_at_detector"))
        fields["stated_scale"] = dict(mm=mm, source=source, doubt=next(doubts, None))
    return dict(fields, stated_aspect=aspect)


class _Tables(NamedTuple):
    """By a film's name: its points if the table was edited, and the norms that were not ours."""

    points: dict[str, dict[str, Point]]
    norms: dict[str, tuple[Measurement, ...]]
    is_from_a_report: bool


def results_in_the_cache(folder: Path) -> Iterator[tuple[Path, Result]]:
    """Yield the results that have no JSON file, each with the path that its file would have."""
    for copy in sorted((folder / CACHE_FOLDER).glob("[!.]*.json")):
        if not (file := folder / copy.name).exists() and (result := _cached(file)):
            was_never_written = "json" not in result.other_fields.get("formats", ())
            if was_never_written or result.holds_work:
                yield file, result


def upgraded(file: Path, result: Result) -> Result:
    """Return a result with all that its folder knows of it, if version 0.1 wrote it."""
    if result.measured_from:
        return result
    tables, cached = _tables_of(file.parent), _cached(file)
    basis = result.basis
    if cached and cached.image_sha256 == result.image_sha256:
        if cached.other_fields.get("settings"):
            basis = cached.basis  # the file was the same, until another program changed it
        else:
            result = _with_unfinished_change(result, cached)
    result = with_moved_points_as_corrections(
        replace(
            result,
            findings=replace(result.findings, measured_from=replace(basis, release="")),
            is_copy=tables.is_from_a_report,
            other_fields={k: it for k, it in result.other_fields.items() if k not in _CACHE_KEYS},
        )
    )
    if points := tables.points.get(result.image or ""):
        merge = merged(result, seen_points(result.prediction.landmarks), points)
        # If no point agrees and nothing tells of an edit, the rows are those of a namesake.
        if cached or len(merge.taken) < len(result.landmarks):
            result = merge.result
    norms = result.definitions or tables.norms.get(result.image or "", ())
    return result.apply(stating(definitions=norms))


def with_waiting_work(result: Result, waiting: Result) -> Result:
    """Restore corrections that version 0.1 left in ``superseded`` when their film came back."""
    if result.holds_work or not waiting.holds_work:
        return result
    return replace(waiting, film=result.film).with_prediction(result.prediction)


def merged_with_earlier_labelme(
    result: Result, points: Mapping[str, Point], is_unsaved: bool
) -> Merge:
    """Compare a LabelMe file of version 0.1 with the model's own points.

    That version left the file alone when another model replaced the result. Then most points
    differ, in a file that LabelMe has never saved.
    """
    merge = merged(result, seen_points(result.prediction.landmarks), points)
    if is_unsaved and len(merge.taken) > len(points) / 2:
        return Merge(result, [], [*merge.taken, *merge.unused])
    return merge


def move_superseded_files(folder: Path) -> None:
    """Move the superseded files out of the cache, where version 0.1 kept them."""
    if not (source := folder / CACHE_FOLDER / SUPERSEDED_FOLDER).is_dir():
        return
    for path in sorted(source.rglob("*"), reverse=True):
        if path.is_dir():
            path.rmdir()
        else:
            new = folder / SUPERSEDED_FOLDER / path.relative_to(source)
            new.parent.mkdir(parents=True, exist_ok=True)
            path.replace(new)
    source.rmdir()


def remove_cached_results(folder: Path) -> None:
    """Delete the second copies of version 0.1, once the records hold all that was in them."""
    for copy in (folder / CACHE_FOLDER).glob("*.json"):
        copy.unlink()


def _cached(file: Path) -> Result | None:
    with suppress(LabelError):
        return Result.load(file.parent / CACHE_FOLDER / file.name)
    return None


def _with_unfinished_change(result: Result, cached: Result) -> Result:
    """The cache was written first, so after a kill it may hold one change more than the file."""
    older = {**result.given.corrections, **cached.given.corrections}
    joined = replace(cached, findings=replace(cached.findings, contours=result.contours))
    return joined.apply(*map(placing, older, older.values()))


def _tables_of(folder: Path) -> _Tables:
    paths = (folder / name for name in (*_TABLES, CACHE_FOLDER))
    changed = tuple(path.stat().st_mtime_ns if path.exists() else 0 for path in paths)
    return _read_tables(folder.resolve(), changed)


@lru_cache(maxsize=2)  # every result of a folder asks for them
def _read_tables(folder: Path, _changed: tuple[int, ...]) -> _Tables:
    points, norms = {}, {}
    with suppress(LabelError, LookupError, OSError, ValueError):
        points = _edited_points(folder / _TABLES[0])
    with suppress(LabelError, LookupError, ValueError):
        norms = _other_norms(folder / _TABLES[1])
    # Only `cjl report` left the settings of all of its results empty.
    names = [copy.name for copy in (folder / CACHE_FOLDER).glob("[!.]*.json")]
    copies = (_cached(folder / name) for name in names)
    is_of_a_model = any(copy is None or copy.other_fields.get("settings") for copy in copies)
    return _Tables(points, norms, bool(names) and not is_of_a_model)


def _edited_points(table: Path) -> dict[str, dict[str, Point]]:
    signature = table.parent / CACHE_FOLDER / f"{table.name}.sha256"
    if signature.exists() and signature.read_text() == sha256_of(table):
        return {}
    if "review" not in (text := read_text(table)).partition("\n")[0]:
        return {}  # a user's own table of that name
    return {
        entry.image: {it.name: (it.x, it.y) for it in entry.marks if math.isfinite(it.x + it.y)}
        for entry in parse_table(table, text)
    }


def _other_norms(table: Path) -> dict[str, tuple[Measurement, ...]]:
    (_, header), *rows = read_sheets(table)[0].lines
    norms: dict[str, tuple[Measurement, ...]] = {}
    for row in (dict(zip(header, cells, strict=False)) for _, cells in rows):
        if row["measurement"] in built_in_measurements() and row["norm"] and row["norm_sd"]:
            mean, sd = (float(row[key].replace(",", ".")) for key in ("norm", "norm_sd"))
            if given := definition_with(row["measurement"], mean, sd):
                image = row["image"].removeprefix("'")
                norms[image] = (*norms.get(image, ()), given)
    return norms
