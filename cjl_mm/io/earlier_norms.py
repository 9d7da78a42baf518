"""Bring the built-in norms that an earlier release stored up to date, and leave a user's own.

Model folders and records hold copies of the definitions of their day. ``earlier.json`` lists the
norms, common sets and summaries that releases had, by which a copy is told from a user's work.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import msgspec

from cjl_mm.anatomy import Measurement, Norm, Schema, load_schema
from cjl_mm.anatomy.measurements import Topic
from cjl_mm.anatomy.schema import with_report_fields
from cjl_mm.io.norms import NORMS_DIR, built_in_measurements, clinical, with_norms, with_own_norms

_NORM_FIELDS = (
    *("source", "ideal", "sd", "normal", "classes", "enlargement", "norms"),
    *("tendency", "stand_in"),
)


class _Earlier(msgspec.Struct):
    """Each norm is a source, an ideal, an SD and limits."""

    norms: dict[str, list[tuple[str, float | None, float | None, tuple[float, float] | None]]]
    common: list[tuple[str, ...]]
    summary: list[Topic]


def upgraded_schema(stored: Schema, has_summary: bool) -> Schema:
    """Return a model's schema with today's norms, summary and other built-in parts of reports.

    A copy of a built-in schema also gets the measurements that were added to that since.
    """
    if not stored.is_cephalometric:
        return stored
    today = load_schema("aariz29" if stored.find("UIA") else "isbi19")
    schema = stored if has_summary else with_report_fields(stored, today)
    topics = {topic.name: topic for topic in today.summary}
    summary = tuple(topics[it.name] if it in _earlier().summary else it for it in schema.summary)
    common = today.common if schema.common in _earlier().common else schema.common
    measurements = {it.name: _upgraded(it) for it in stored.measurements}
    needed = {name for topic in summary for rule in topic.rules for name in rule.of}
    if stored.name == today.name:
        added = {it.name for it in today.measurements} - measurements.keys()
        needed |= added
        common = (*common, *(it for it in today.common if it in added and it not in common))
    for it in today.measurements:
        if it.name in needed and all(stored.find(name) is not None for name in it.landmarks):
            measurements.setdefault(it.name, it)
    ways = {replace(it, shows=()): it for it in today.registrations}
    return replace(
        schema,
        measurements=tuple(measurements.values()),
        summary=summary,
        common=common,
        registrations=tuple(ways.get(it, it) for it in stored.registrations),
    )


def upgraded_definitions(stored: Iterable[Measurement]) -> tuple[Measurement, ...]:
    """Return a record's definitions as today's ``--norms`` and ``--schema`` would give them."""
    built_in, definitions = built_in_measurements(), {it.name: _upgraded(it) for it in stored}
    for name, it in list(definitions.items()):
        # A table's SNA, SNB, ANB or FMA went to the ISBI challenge's measurement of that name.
        if (own := built_in.get(name)) and it.checked and it.terms == own.terms:
            meant = clinical(own, list(built_in.values()))
            if meant is not own:
                del definitions[name]
                norm = Norm(it.source, it.ideal, it.sd, checked=True)
                for other in built_in.values():
                    if other.is_the_same_as(meant) and not other.benchmark_only:
                        definitions.setdefault(other.name, with_own_norms(other, [norm]))
    return tuple(definitions.values())


def definition_with(name: str, mean: float, sd: float) -> Measurement | None:
    """Return the definition behind a norm in a table of version 0.1, unless it was the built-in."""
    if any((mean, sd) == norm[1:3] for norm in _earlier().norms.get(name, ())):
        return None
    own = built_in_measurements()[name]
    if (mean, sd) == (own.ideal, own.sd):
        return None
    given = with_own_norms(own, [Norm("an earlier --norms", mean, sd)])
    return _norms_of_adults().get((name, mean, sd), given)


def _upgraded(stored: Measurement) -> Measurement:
    today = built_in_measurements().get(stored.name)
    is_of_the_first_release = not stored.analysis  # which had no analyses, and no words
    if today is None or len(stored.all_norms) > 1:
        return stored
    if today.terms != stored.terms and not is_of_the_first_release:
        return stored
    if today.signs and not stored.signs:  # its low word was also that for a negative value
        stored = replace(stored, signs=today.signs, words=today.words)
    (norm,) = stored.all_norms or (Norm(stored.source),)
    if norm.checked:
        return stored
    if norm.source.startswith("McNamara 1984, adult "):  # from --norms women or men
        return _norms_of_adults().get((stored.name, norm.ideal, norm.sd), stored)
    if (norm.source, norm.ideal, norm.sd, norm.normal) not in _earlier().norms.get(stored.name, ()):
        return stored
    if is_of_the_first_release:
        return replace(today, terms=stored.terms, plus=stored.plus)
    return replace(stored, **{field: getattr(today, field) for field in _NORM_FIELDS})


@cache
def _norms_of_adults() -> dict[tuple[str, float | None, float | None], Measurement]:
    return {
        (it.name, it.norms[0].ideal, it.norms[0].sd): it
        for table in ("women", "men")
        for it in with_norms(load_schema("aariz29"), table).measurements
        if it.norms and it.norms[0].presumed
    }


@cache
def _earlier() -> _Earlier:
    return msgspec.json.decode((NORMS_DIR / "earlier.json").read_bytes(), type=_Earlier)
