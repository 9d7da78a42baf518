"""A film's summary: graded sentences, each with the value and the norm behind it."""

from collections.abc import Mapping
from typing import NamedTuple

from cjl_mm.anatomy import Rule, Schema, assess
from cjl_mm.anatomy.grading import Assessment, Grade, Reading, Side, joint_reading
from cjl_mm.io import Result
from cjl_mm.io.norms import built_in_measurements
from cjl_mm.reporting.analysis_rows import AnalysisRow, row_of

_GRADE = "{grade} "
_UNCERTAIN = " (Uncertain: it may be normal.)"


class Sentence(NamedTuple):
    """What a rule says of a film. Its ``rows`` are the measurements that it rests on."""

    text: str
    grade: Grade
    rows: list[AnalysisRow]

    @property
    def basis(self) -> str:
        """A line for each value, with its norm and that norm's source, or with why it has none."""
        return "\n".join(map(_basis, self.rows))


class Paragraph(NamedTuple):
    """The sentences of one topic of the summary."""

    topic: str
    sentences: list[Sentence]


def summary_of(result: Result, schema: Schema) -> list[Paragraph]:
    """Apply the rules of a schema's summary, with the norms of the film's patient."""
    shown = (it for it in schema.measurements if not it.benchmark_only)
    assessed = assess(shown, result.measurements, result.patient_details)
    return [
        Paragraph(topic.name, [sentence_of(rule, assessed) for rule in topic.rules])
        for topic in schema.summary
    ]


def sentence_of(rule: Rule, assessed: Mapping[str, Assessment]) -> Sentence:
    """Choose and grade a rule's sentence. It speaks only of values that can be compared."""
    named = [_best_version(assessed[name], assessed) for name in rule.of if name in assessed]
    used = [it for it in named if it.reading]
    if (reading := joint_reading(used)) is None:
        titles = "; ".join(it.definition.title or it.definition.name for it in named)
        return Sentence(
            f"Not assessed: {titles or ', '.join(rule.of)}.", Grade.NONE, [*map(row_of, named)]
        )
    text = _worded(rule, reading) + _UNCERTAIN * reading.is_uncertain
    return Sentence(text, reading.grade, [*map(row_of, used)])


def _best_version(named: Assessment, assessed: Mapping[str, Assessment]) -> Assessment:
    """Of the analyses that share a measurement, prefer one whose norm is the user's own.

    Another one also stands in if the named one's norm is a goal, which cannot grade a value.
    """

    def has_a_built_in_norm(it: Assessment) -> bool:
        built_in = built_in_measurements().get(it.definition.name)
        return built_in is not None and built_in.all_norms == it.definition.all_norms

    others = (it for it in assessed.values() if it.definition.is_the_same_as(named.definition))
    graded = [it for it in (named, *others) if it.reading]
    return min(graded, key=has_a_built_in_norm, default=named)


def _worded(rule: Rule, reading: Reading) -> str:
    text = {
        Side.NEGATIVE: rule.negative or rule.low,
        Side.ZERO: rule.zero or rule.low,
        Side.LOW: rule.low,
        Side.USUAL: rule.usual,
        Side.HIGH: rule.high,
    }[reading.side]
    word = dict(zip((Grade.SLIGHT, Grade.BORDERLINE), rule.grades, strict=True)).get(reading.grade)
    if _GRADE not in text:
        return f"{text} ({word})" if word else text
    text = text.replace(_GRADE, f"{word} " if word else "")
    return text[:1].upper() + text[1:]


def _basis(row: AnalysisRow) -> str:
    if row.reason or not row.has_norm:
        return f"{row.name} {row.value} ({row.reason or 'it has no norm'})"
    return f"{row.name} {row.value}; norm {row.norm} ({row.source})"
