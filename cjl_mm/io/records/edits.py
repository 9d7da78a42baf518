"""The edits by which a person changes a record, for ``Result.apply``."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from cjl_mm.anatomy import Measurement
from cjl_mm.io.records.record import Edit, Given, Placement
from cjl_mm.io.records.scale import RULER, GivenSpacing, Millimetres


def stating(**fields: Any) -> Edit:
    """Return an edit that sets simple fields of ``Given``, such as ``reviewed``."""
    return lambda given: replace(given, **fields)


def placing(name: str, placement: Placement | None, is_proposed: bool = False) -> Edit:
    """Move a landmark, or accept a proposal for it. With None, restore the model's position."""

    def edit(given: Given) -> Given:
        proposed = given.proposed | {name} if is_proposed else given.proposed - {name}
        given = replace(given, proposed=proposed)
        if placement is None:
            others = {key: it for key, it in given.corrections.items() if key != name}
            return replace(given, corrections=others)
        x, y = round(float(placement.x), 2), round(float(placement.y), 2)
        return replace(
            given, corrections={**given.corrections, name: Placement(x, y, placement.seen)}
        )

    return edit


def accepting(name: str, is_accepted: bool = True) -> Edit:
    """Say that a flagged landmark is right where it lies, or take that back."""
    return lambda given: replace(
        given, accepted=given.accepted | {name} if is_accepted else given.accepted - {name}
    )


def scaling(spacing: Millimetres | str, row: str | None = None) -> Edit:
    """Give a spacing, which may come from a table's ``row``, or ask for that of the ruler."""
    if isinstance(spacing, str):
        if spacing != RULER:
            raise ValueError(f"spacing must be a positive number of millimetres, not {spacing}")
        return stating(by_ruler=True)
    from_a_table = dict(spacing_row=GivenSpacing(spacing, row)) if row else {}
    return stating(spacing=GivenSpacing(spacing), by_ruler=False, **from_a_table)


def defining(definitions: Sequence[Measurement], usual: Collection[str]) -> Edit:
    """Give norms for the ``usual`` measurements, or add others. An empty list takes all back.

    New norms replace all earlier norms, while added measurements add up.
    """
    has_norms = any(it.name in usual for it in definitions)

    def edit(given: Given) -> Given:
        kept = [it for it in given.definitions if not (has_norms and it.name in usual)]
        joined = {it.name: it for it in (*kept, *definitions)} if definitions else {}
        return replace(given, definitions=tuple(joined.values()))

    return edit
