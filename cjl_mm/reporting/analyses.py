"""Which analyses, such as Steiner's or Tweed's, the page and the PDF show for a film."""

import unicodedata
from collections.abc import Iterable

from msgspec.structs import replace

from cjl_mm.anatomy import Measurement, Schema, load_schema
from cjl_mm.anatomy.extending import OWN_ANALYSIS
from cjl_mm.exceptions import SchemaError
from cjl_mm.io import Result
from cjl_mm.io.norms import built_in_measurements
from cjl_mm.reporting.analysis_rows import AnalysisRow, analysis_rows

COMMON, ALL = "Common", "all"


def analyses_of(schema: Schema) -> list[str]:
    """Return the names among which a user chooses."""
    headings = (it.heading for it in schema.measurements if not it.benchmark_only)
    return list(dict.fromkeys([*[COMMON] * bool(schema.common), *headings]))


def chosen_analyses(words: Iterable[str], schema: Schema) -> tuple[str, ...]:
    """Return the analyses that a user means by their names, by a word of each, or by "all"."""
    known, chosen = analyses_of(schema), set()
    for word in words:
        meant = [name for name in known if _plain(word) in (ALL, _plain(name))]
        if not (meant := meant or [name for name in known if _plain(word) in _plain(name).split()]):
            raise SchemaError(f"there is no analysis {word!r}; use {', '.join([*known, ALL])}")
        chosen |= set(meant)
    return tuple(name for name in known if name in chosen)


def shown_analyses(result: Result, schema: Schema) -> list[str]:
    """Return a film's chosen analyses, or else the common set, or all if the schema has none."""
    known = analyses_of(schema)
    chosen = [name for name in known if name in result.shown_analyses]
    return chosen or ([COMMON] if schema.common else known)


def shown_rows(result: Result, schema: Schema) -> list[AnalysisRow]:
    """Return the rows of a film's analyses. The common set includes what a user has defined."""
    listed = analysis_rows(result.measurements, schema, result.patient_details)
    rows, shown = {row.name: row for row in listed}, shown_analyses(result, schema)
    common = common_set(schema, result.definitions) if COMMON in shown else []
    return [
        *(replace(rows[it.name], analysis=COMMON) for it in common if it.name in rows),
        *(row for row in listed if row.analysis in shown),
    ]


def common_set(schema: Schema, given: Iterable[Measurement]) -> list[Measurement]:
    """Return the measurements that are shown by default, with a user's own and no repeats."""
    by_name = {it.name: it for it in schema.measurements}
    common = [by_name[name] for name in schema.common if name in by_name]
    further = (
        it
        for it in schema.measurements
        if it.analysis == OWN_ANALYSIS or _needs_further_landmarks(it)
    )
    for own in {it.name: it for it in (*further, *given)}.values():
        is_repeated = any(it.is_the_same_as(own) and it.all_norms == own.all_norms for it in common)
        if own != built_in_measurements().get(own.name) and not is_repeated:
            common.append(own)
    return common


def _needs_further_landmarks(measurement: Measurement) -> bool:
    """Tell whether it uses a landmark that was added to the default model's."""
    return any(load_schema("aariz29").find(name) is None for name in measurement.landmarks)


def _plain(name: str) -> str:
    """Drop case and accents, so that "bjork" finds Björk."""
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
