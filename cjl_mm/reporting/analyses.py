"""What a clinician reads of a film: the chosen analyses, and their summary in words."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from cjl_mm.anatomy import Rule, Schema
from cjl_mm.exceptions import SchemaError
from cjl_mm.io import Result
from cjl_mm.io.norms import built_in_measurements
from cjl_mm.reporting.tables import AnalysisRow, analysis_rows

COMMON, ALL = "Common", "all"


class Finding(NamedTuple):
    """A topic of the summary, its sentences, and the rows from which they follow."""

    topic: str
    sentences: list[str]
    rows: list[AnalysisRow]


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
    rows, shown = _rows_by_name(result, schema), shown_analyses(result, schema)
    own = (it.name for it in result.definitions if it != built_in_measurements().get(it.name))
    common = dict.fromkeys([*schema.common, *own]) if COMMON in shown else {}
    return [
        *(rows[name]._replace(analysis=COMMON) for name in common if name in rows),
        *(row for row in rows.values() if row.analysis in shown),
    ]


def findings(result: Result, schema: Schema) -> list[Finding]:
    """Apply the rules of the schema's summary. Each speaks only of values that have a norm."""
    rows, found = _rows_by_name(result, schema), []
    for topic in schema.summary:
        used = [rows[name] for rule in topic.rules for name in rule.of if name in rows]
        sentences = [_sentence(rule, rows) for rule in topic.rules]
        found.append(Finding(topic.name, sentences, used))
    return found


def _sentence(rule: Rule, rows: dict[str, AnalysisRow]) -> str:
    deviations = [rows[name].deviation for name in rule.of if name in rows]
    known = [deviation for deviation in deviations if deviation is not None]
    return rule.sentence(known) if known else f"Not assessed: {', '.join(rule.of)}."


def _rows_by_name(result: Result, schema: Schema) -> dict[str, AnalysisRow]:
    return {row.name: row for row in analysis_rows(result.measurements, schema)}


def _plain(name: str) -> str:
    """Drop case and accents, so that "bjork" finds Björk."""
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
