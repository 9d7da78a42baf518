"""A table of norms that replace those of a schema."""

import difflib
import math
from dataclasses import replace
from pathlib import Path

from cjl_mm.anatomy import Measurement, Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.text import NumberReader, Row, read_rows, read_text, within_limits
from cjl_mm.resources import ASSETS_DIR

_NEEDED = {"measurement", "mean", "sd"}


def with_norms(schema: Schema, source: str | Path) -> Schema:
    """Return the schema with the norms of ``women``, of ``men``, or of a table.

    The table has the columns ``measurement``, ``mean`` and ``sd``, and may have ``source``.
    """
    built_in = {path.stem: path for path in sorted((ASSETS_DIR / "norms").glob("*.csv"))}
    if not (path := built_in.get(str(source), Path(source))).is_file():
        raise LabelError(f"{source}: no such norms; use {', '.join(built_in)} or a CSV file")
    with within_limits(path):
        rows, decimal_mark = read_rows(read_text(path))
    records = _records(path, rows)
    number = NumberReader(
        (row[key] for row in records.values() for key in ("mean", "sd")), decimal_mark
    )
    changed: dict[str, Measurement] = {}
    for origin, row in records.items():
        measurement = _find(schema, row["measurement"], origin)
        mean, sd = number(row["mean"], origin), number(row["sd"], origin)
        if not (math.isfinite(mean) and 0 < sd < math.inf):
            raise LabelError(f"{origin}: {measurement.name} needs a mean, and an sd above 0")
        if measurement.name in changed:
            raise LabelError(f"{origin}: {measurement.name} has a second norm; keep one")
        changed[measurement.name] = replace(
            measurement,
            ideal=mean,
            sd=sd,
            analysis=measurement.analysis or measurement.source,
            source=row.get("source") or path.name,
            checked=row.get("checked", "").casefold() != "false",
            benchmark_only=False,
        )
    return replace(
        schema, measurements=tuple(changed.get(it.name, it) for it in schema.measurements)
    )


def _records(path: Path, rows: list[Row]) -> dict[str, dict[str, str]]:
    """Return the cells of each row below the header, by its file and line."""
    for position, (_, cells) in enumerate(rows[:-1]):
        if set(titles := [cell.casefold() for cell in cells]) >= _NEEDED:
            return {
                f"{path}, line {line}": dict(zip(titles, own + [""] * len(titles), strict=False))
                for line, own in rows[position + 1 :]
            }
    raise LabelError(f"{path}: no norms found; give a table with the header measurement,mean,sd")


def _find(schema: Schema, name: str, origin: str) -> Measurement:
    by_name = {measurement.name.casefold(): measurement for measurement in schema.measurements}
    if (key := " ".join(name.casefold().split())) not in by_name:
        close = difflib.get_close_matches(key, by_name, cutoff=0)
        nearest = ", ".join(by_name[spelling].name for spelling in close)
        raise LabelError(f"{origin}: unknown measurement {name!r}; the nearest are {nearest}")
    return by_name[key]
