"""The changes between two films of one patient, by analysis and in words."""

from collections.abc import Collection

from cjl_mm.anatomy import Measurement, Schema
from cjl_mm.findings import Change, Superimposition, schema_of
from cjl_mm.io import Result
from cjl_mm.reporting.analyses import COMMON, common_set
from cjl_mm.reporting.analysis_rows import NOT_LIFE_SIZE
from cjl_mm.reporting.tables import markdown_table, number, with_unit

HEADER = "measurement", "before", "after", "change", "± (90 %)", "verdict"


def schema_of_both(before: Result, after: Result, schema: Schema) -> Schema:
    """Return a schema that also has the measurements that were given for either film."""
    return schema_of(after, schema_of(before, schema))


def change_table(
    laid: Superimposition, schema: Schema, analyses: Collection[str] | None = None
) -> str:
    """Return a Markdown table of each measurement's change beside its uncertainty."""
    groups = changes_by_analysis(laid, schema, analyses).values()
    return markdown_table(HEADER, [cells(change) for group in groups for change in group])


def changes_by_analysis(
    laid: Superimposition, schema: Schema, analyses: Collection[str] | None = None
) -> dict[str, list[Change]]:
    """Return the changes of some analyses, or of all. A shared measurement is listed once."""
    before, after = laid.results
    schema = schema_of_both(before, after, schema)
    changes = {it.before.name: it for it in laid.changes}
    listed = [(COMMON, it) for it in common_set(schema, after.definitions)]
    listed += [(it.heading, it) for it in schema.measurements if not it.benchmark_only]
    groups: dict[str, list[Change]] = {}
    shown: list[Measurement] = []
    for analysis, it in listed:
        # One that differs from another by a constant, as L1-mandibular from IMPA, changes alike.
        is_repeated = any((it.terms, it.smallest_term) == (o.terms, o.smallest_term) for o in shown)
        if it.name in changes and not is_repeated and (analyses is None or analysis in analyses):
            groups.setdefault(analysis, []).append(changes[it.name])
            shown.append(it)
    return groups


def cells(it: Change) -> list[str]:
    """Return a change's row under the ``HEADER``."""
    return [
        it.before.name,
        *(with_unit(measured.value, measured.unit) for measured in (it.before, it.after)),
        with_unit(it.change, it.before.unit, "+"),
        "" if it.margin is None else number(it.margin, it.before.unit),
        verdict(it),
    ]


def is_real(it: Change) -> bool:
    """Tell whether a change is larger than its margin of error."""
    return it.change is not None and it.margin is not None and abs(it.change) > it.margin


def verdict(it: Change) -> str:
    """Say whether a value has changed, or why that cannot be told."""
    if it.change is not None and it.margin is not None:
        return "changed" if is_real(it) else "within the error"
    if withheld := it.before.withheld or it.after.withheld:
        return withheld
    if it.before.enlarged or it.after.enlarged:
        return NOT_LIFE_SIZE
    if it.before.value is None or it.after.value is None:
        return "no spacing"
    return "error unknown; review both films"  # a landmark was learned from too few films
