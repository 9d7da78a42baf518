"""Read and write a record's JSON file, which has the fields of all four parts at one level."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from cjl_mm.exceptions import LabelError
from cjl_mm.io.atomic import write_atomically
from cjl_mm.io.records.merging import with_moved_points_as_corrections
from cjl_mm.io.records.migrations import upgraded_fields
from cjl_mm.io.records.record import (
    PROPOSED,
    FilmFacts,
    Findings,
    Given,
    Placement,
    Prediction,
    Result,
    restored,
)
from cjl_mm.io.records.scale import BY_EDIT, GivenSpacing
from cjl_mm.json_format import VERSION_KEY, JsonFormat
from cjl_mm.notices import FREE_TEXT, Notice, code_of, codes_of

RESULT_FORMAT = JsonFormat(
    "result of `cjl predict`", 1, LabelError, "predict its film again", indent=1
)

Part = TypeVar("Part", FilmFacts, Prediction, Given)

# What a person gave comes before the long lists, so that a file which is cut short still holds it.
_FIRST_KEYS = ("image", "width", "height", "model", "spacing_mm", "spacing_source", "warnings")
_FINDINGS_KEYS = ("measurements", "contours", "measured_from")
_LAST_KEYS = ("landmarks", *_FINDINGS_KEYS)
_DERIVED_KEYS = ("pixel_aspect_ratio", "ruler", "given_spacing", "life_size", "is_copy")
# The keys of a part's fields, where they differ from their names. Landmarks hold those with None.
_KEYS = dict(
    spacing="given_scale",
    aspect="given_aspect",
    corrections=None,
    accepted=None,
    proposed=None,
    other_warnings=None,
)
_PART_KEYS = {
    part: {it.name: key for it in fields(part) if (key := _KEYS.get(it.name, it.name))}
    for part in (FilmFacts, Prediction, Given)
}
_OUR_KEYS = {
    *(
        VERSION_KEY,
        "before_calibration",
        "warning_codes",
        *_FIRST_KEYS,
        *_DERIVED_KEYS,
        *_LAST_KEYS,
    ),
    *(key for keys in _PART_KEYS.values() for key in keys.values()),
}


def as_fields(result: Result) -> dict[str, Any]:
    """Return a result as its JSON file holds it."""
    stored = {key: getattr(result, key) for key in _FIRST_KEYS}
    for part in (result.film, result.given, result.prediction):
        stored |= {key: getattr(part, name) for name, key in _PART_KEYS[type(part)].items()}
    del stored["landmarks"]
    stored |= {key: getattr(result, key) for key in _DERIVED_KEYS}
    stored |= dict(warning_codes=codes_of(result.warnings), before_calibration=None)
    if before := result.before_calibration:
        doubts = [Notice.of(before.doubt)] if before.doubt else []
        stored["before_calibration"] = dict(
            mm=before.mm, source=before.source, warnings=doubts, warning_codes=codes_of(doubts)
        )
    stored |= result.other_fields | {key: getattr(result, key) for key in _LAST_KEYS}
    stored["measurements"] = [it.to_dict() for it in result.measurements]
    return RESULT_FORMAT.stamped(msgspec.to_builtins(stored, enc_hook=_as_builtin))


def from_fields(stored: Mapping[str, Any]) -> Result:
    """Read a file's fields, of any release. A change by another program counts as a correction."""
    if missing := {"model", "landmarks"} - stored.keys():
        raise KeyError(min(missing))
    stored = upgraded_fields(stored)
    prediction, given = _part(Prediction, stored), _part(Given, stored)
    findings = _findings(stored)
    placed = [it for it in prediction.landmarks if it.predicted or it.is_given]
    own = [restored(it) for it in prediction.landmarks if it.predicted or not it.is_given]
    given = replace(
        given,
        corrections={it.name: Placement(it.x, it.y, it.seen) for it in placed},
        accepted=frozenset(it.name for it in own if it.accepted),
        proposed=frozenset(it.name for it in placed if it.origin == PROPOSED),
        other_warnings=tuple(it for it in findings.warnings if code_of(it) == FREE_TEXT),
    )
    own = [replace(it, review=True, accepted=False) if it.accepted else it for it in own]
    result = Result(
        _part(FilmFacts, stored),
        replace(prediction, landmarks=tuple(own)),
        _with_edited_spacing(given, stored["spacing_mm"], findings),
        findings,
        bool(stored.get("is_copy")),
        {key: value for key, value in stored.items() if key not in _OUR_KEYS},
    )
    return with_moved_points_as_corrections(result)


def as_json(result: Result) -> bytes:
    """Return the content of a result's file, with a line for each landmark and value."""
    lines = []
    for key, value in as_fields(result).items():
        if key in _LAST_KEYS and isinstance(value, list | tuple):
            text = "[" + ",".join(f"\n  {json.dumps(item)}" for item in value) + "\n ]"
        else:
            text = json.dumps(value)
        lines.append(f"\n {json.dumps(key)}: {text}")
    return ("{" + ",".join(lines) + "\n}\n").encode()


def write_result(path: Path, result: Result) -> None:
    """Write a result as JSON, whole or not at all."""
    write_atomically(path, as_json(result))


def read_result(path: str | Path) -> Result:
    """Read a result's JSON file."""
    with RESULT_FORMAT.reading(path) as stored:
        return from_fields(stored)


def read_without_findings(path: Path) -> Result:
    """Read, many times faster, a file that is known to be as ``as_json`` wrote it."""
    content = path.read_bytes()
    end = content.index(f',\n "{_FINDINGS_KEYS[0]}": '.encode())
    try:
        return from_fields(msgspec.json.decode(content[:end] + b"}"))
    except (
        UnicodeError,
        msgspec.DecodeError,
    ):  # it is strict about NaN, and names that are no text
        return read_result(path)


def _part(kind: type[Part], stored: Mapping[str, Any]) -> Part:
    keys = _PART_KEYS[kind].items()
    return msgspec.convert({name: stored[key] for name, key in keys if key in stored}, kind)


def _findings(stored: Mapping[str, Any]) -> Findings:
    lists = {key: stored[key] for key in _FINDINGS_KEYS if key in stored}
    lists["measurements"] = [
        dict(it, category=it.get("class")) for it in stored.get("measurements", ())
    ]
    warnings = tuple(map(Notice.stored, stored["warnings"], stored["warning_codes"]))
    is_plausible = "implausible_spacing" not in map(code_of, warnings)
    return replace(msgspec.convert(lists, Findings), warnings=warnings, is_plausible=is_plausible)


def _with_edited_spacing(given: Given, stored: Any, findings: Findings) -> Given:
    basis, mm = findings.measured_from, msgspec.convert(stored, tuple[float, float] | None)
    if not basis or mm == basis.spacing_mm or given.calibration != basis.calibration:
        return given
    spacing = GivenSpacing(mm, BY_EDIT) if mm else None
    return replace(given, spacing=spacing, by_ruler=False, calibration=None)


def _as_builtin(value: Notice | np.generic) -> Any:
    return str(value) if isinstance(value, Notice) else value.item()
