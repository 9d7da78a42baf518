"""A table of norms that replace those of a schema."""

import difflib
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse
from pathlib import Path

from cjl_mm.anatomy import Measurement, Norm, Schema, load_schema
from cjl_mm.anatomy.norms import Sex
from cjl_mm.exceptions import LabelError, SchemaError
from cjl_mm.io.patients import read_sex
from cjl_mm.io.tables.cells import is_missing
from cjl_mm.io.tables.table import Column, Layout, Row, read_table
from cjl_mm.resources import ASSETS_DIR

NORMS_DIR = ASSETS_DIR / "norms"
_LAYOUT = Layout(
    dict(
        measurement=Column(("measurement", "variable|parameter|name")),
        mean=Column(("mean", "norm|ideal|average"), "number"),
        sd=Column(("sd|s d|standard deviation",), "number"),
        low=Column(("low|min|minimum|lower limit",), "number"),
        high=Column(("high|max|maximum|upper limit",), "number"),
        sex=Column(("sex|gender",)),
        age_from=Column(("age from|from age|min age",), "number"),
        age_to=Column(("age to|to age|max age",), "number"),
        source=Column(("source",)),
        checked=Column(("checked",)),
        enlargement=Column(("enlargement",), "number"),
    ),
    lambda fields: (
        "measurement" in fields and (fields >= {"mean", "sd"} or fields >= {"low", "high"})
    ),
    "measurement,mean,sd",
    key="measurement",
)


def with_norms(schema: Schema, source: str | Path) -> Schema:
    """Return the schema with the norms of a table, or with those of adult ``women`` or ``men``.

    A row's norm goes to the measurement that it names, and to the same one in other analyses,
    unless another row names that. The manual's page on measurements has the table's columns.
    """
    built_in = {path.stem: path for path in sorted(NORMS_DIR.glob("*.csv"))}
    if not (path := built_in.get(str(source), Path(source))).is_file():
        raise LabelError(f"{source}: no such norms; use {', '.join(built_in)} or a CSV file")
    named: dict[Measurement, list[Norm]] = defaultdict(list)
    for row in filterfalse(_is_a_heading, read_table(path, _LAYOUT).rows):
        measurement = _find(schema, row)
        norm = replace(_norm(row, measurement, path.name), presumed=str(source) in built_in)
        if any(_overlap(norm, other) for other in named[measurement]):
            raise LabelError(f"{row.origin}: {measurement.name} has a second norm; keep one")
        named[measurement].append(norm)
    if not named:
        raise LabelError(f"{path}: no norms found; add a row below the header")
    meant = {clinical(it, schema.measurements): norms for it, norms in named.items()}

    def changed(it: Measurement) -> Measurement:
        if it.benchmark_only and it not in meant:
            return it
        repeated = (norms for other, norms in meant.items() if other.is_the_same_as(it))
        norms = named.get(it) or next(repeated, None)
        return with_own_norms(it, norms) if norms else it

    return replace(schema, measurements=tuple(map(changed, schema.measurements)))


def with_own_norms(measurement: Measurement, norms: Sequence[Norm]) -> Measurement:
    """Put norms before a measurement's own. One that holds for everybody replaces those."""
    narrowest_first = sorted(norms, key=lambda it: (not it.ages, not it.sex))
    scoped = tuple(it for it in narrowest_first if it.sex or it.ages)
    shown = replace(measurement, analysis=measurement.heading, benchmark_only=False)
    if (general := next((it for it in norms if it not in scoped), None)) is None:
        return replace(shown, norms=(*scoped, *measurement.norms))
    return replace(
        shown,
        norms=scoped,
        source=general.source,
        ideal=general.ideal,
        sd=general.sd,
        # A benchmark's classes keep their limits.
        normal=general.normal or (measurement.normal if measurement.classes else None),
        checked=general.checked,
        enlargement=general.enlargement,
    )


def clinical(measurement: Measurement, among: Sequence[Measurement]) -> Measurement:
    """Return what a clinician means by the name of a benchmark's measurement, as Tweed's by FMA."""
    namesakes = (it for it in among if it.name == f"{it.heading} {measurement.name}")
    return next(namesakes, measurement) if measurement.benchmark_only else measurement


@cache
def built_in_measurements() -> dict[str, Measurement]:
    """Return all measurements that the package defines, by name."""
    return {it.name: it for it in load_schema("aariz29").measurements}


def _is_a_heading(row: Row) -> bool:
    """Tell a section's title, or a row of units, from a norm."""
    cells = "".join(map(row.text, ("mean", "sd", "low", "high")))
    return not (cells if row.text("measurement") else any(map(str.isdigit, cells)))


def _norm(row: Row, measurement: Measurement, default_source: str) -> Norm:
    cells = {field: it for field, it in row.values().items() if not is_missing(row.text(field))}
    mean, sd, low, high = map(cells.get, ("mean", "sd", "low", "high"))
    has_limits = low is not None and high is not None
    is_finite = all(math.isfinite(it) for it in cells.values() if isinstance(it, float))
    if not (is_finite and (has_limits or (mean is not None and sd is not None and sd > 0))):
        raise LabelError(
            f"{row.origin}: {measurement.name} needs a mean and an sd above 0, or a low and a high"
        )
    first, last = cells.get("age_from", 0), cells.get("age_to")
    if last is not None and last < first:
        raise LabelError(f"{row.origin}: age_to is below age_from; swap them")
    try:
        norm = Norm(
            cells.get("source", default_source),
            mean,
            sd,
            normal=(cells["low"], cells["high"]) if has_limits else None,
            sex=_sex(cells.get("sex", "")),
            ages=(first, last) if first or last is not None else None,
            enlargement=cells.get("enlargement", 1) if measurement.unit == "mm" else 1,
            checked=cells.get("checked", "").casefold() != "false",
        )
        norm.check(measurement.name)
    except (SchemaError, ValueError) as error:
        raise LabelError(f"{row.origin}: {error}; correct the row") from error
    return norm


def _sex(cell: str) -> Sex | None:
    sex = None if cell.casefold() in ("", "both", "all", "any", "pooled") else read_sex(cell)
    return "female" if sex == "female" else "male" if sex == "male" else None


def _overlap(one: Norm, other: Norm) -> bool:
    """Tell whether two norms compete for a patient. A narrower one may stand beside a wider one."""
    if one.sex != other.sex or bool(one.ages) != bool(other.ages):
        return False
    spans = [it.ages or (0, None) for it in (one, other)]
    return max(first for first, _ in spans) <= min(last or math.inf for _, last in spans)


def _find(schema: Schema, row: Row) -> Measurement:
    """Find a measurement by its name, which may leave out that of its analysis."""
    by_name = {_plain(it.name): it for it in schema.measurements}
    for it in schema.measurements:
        by_name.setdefault(_plain(it.name.removeprefix(f"{it.heading} ")), it)
    if (key := _plain(name := row.text("measurement"))) not in by_name:
        close = difflib.get_close_matches(key, by_name, cutoff=0)
        nearest = ", ".join(dict.fromkeys(by_name[spelling].name for spelling in close))
        raise LabelError(f"{row.origin}: unknown measurement {name!r}; the nearest are {nearest}")
    return by_name[key]


def _plain(name: str) -> str:
    """Drop what typists vary: case, spaces, and which dash or slash joins two landmarks."""
    return re.sub(r"[\s_/\-\u2010-\u2015\u2212]", "", name).casefold()
