"""Lay two films of one patient over each other, and tell change from the error of measuring."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import (
    Measured,
    Registration,
    Schema,
    line_ends,
    names_in,
    orientation_of,
    scatter,
)
from cjl_mm.exceptions import LabelError, SchemaError
from cjl_mm.findings.measuring import (
    WITHHOLDING,
    ellipses_of,
    measured_with,
    points_in,
    unseen_reasons,
)
from cjl_mm.imaging import COVERAGE, Ellipse, transform_points
from cjl_mm.io import Patient, Result
from cjl_mm.notices import Notice, code_of

_GROWTH_LIMIT = 0.1  # of the cranial base, between two films of a treatment


class Change(NamedTuple):
    """A measurement on both films. ``margin`` is the half width of the change's 90 % interval."""

    before: Measured
    after: Measured
    change: float | None
    margin: float | None


class Movement(NamedTuple):
    """How far a landmark moved, in millimetres, each with the half width of its 90 % interval."""

    name: str
    forward: float
    down: float
    forward_margin: float
    down_margin: float


@dataclass(frozen=True)
class Superimposition:
    """Two results in one frame: millimetres on the first film, set upright.

    Args:
        matrices: The transform from each film's pixels to that frame.
    """

    registration: Registration
    results: tuple[Result, Result]
    matrices: tuple[np.ndarray, np.ndarray]
    changes: tuple[Change, ...]
    movements: tuple[Movement, ...]
    warnings: tuple[str, ...]


def superimpose(
    before: Result, after: Result, schema: Schema, on: str = "cranial-base"
) -> Superimposition:
    """Superimpose two results along the line of one of the schema's ``registrations``."""
    ways = {way.name: way for way in schema.registrations}
    if on not in ways:
        known = ", ".join(ways) or "no registrations"
        raise SchemaError(f"{schema.name} cannot superimpose on {on!r}; it has {known}")
    for result in (before, after):
        _require_seen(result, schema, ways[on])
    before, after = (_judged(result, schema) for result in (before, after))
    scaled = before.life_size and after.life_size
    first, second = (to_upright_mm(result, schema, scaled) for result in (before, after))
    fixed = _samples(before, schema, first)
    # The second film draws other errors than the first, as the order of its samples is reversed.
    moving = _samples(after, schema, second)
    moving[:, 1:] = moving[:, :0:-1]
    turns, shifts = _registering(moving, fixed, ways[on], schema)
    moves = np.einsum("sij,ksj->ksi", turns, moving) + shifts - fixed
    onto_first = np.eye(3)
    onto_first[:2] = np.column_stack([turns[0], shifts[0]])
    unseen = {*unseen_reasons(before), *unseen_reasons(after)}
    margins = np.quantile(np.abs(moves[:, 1:] - moves[:, :1]), COVERAGE, axis=1)
    movements = [
        Movement(name, *np.r_[move, margin].tolist())
        for name, move, margin in zip(schema.names, moves[:, 0], margins, strict=True)
        if name not in unseen and np.isfinite(move).all()
    ]
    return Superimposition(
        ways[on],
        (before, after),
        (first, onto_first @ second),
        _changes(before, after),
        tuple(movements),
        (
            *_patient_warnings(before, after),
            *_scale_warnings(before, after, schema),
            *_unreviewed(before),
            *_unreviewed(after),
        ),
    )


def superimpose_on_all(before: Result, after: Result, schema: Schema) -> list[Superimposition]:
    """Superimpose in each of the schema's ways. One whose points are not seen gives a warning."""
    laid, errors = [], {}
    for way in schema.registrations:
        try:
            laid.append(superimpose(before, after, schema, way.name))
        except LabelError as error:
            errors[way.name] = error
    if not laid:
        raise next(iter(errors.values()), SchemaError(f"{schema.name} has no registrations"))
    left_out = [Notice.of("not_superimposed", registration=it.replace("-", " ")) for it in errors]
    return [replace(it, warnings=(*it.warnings, *left_out)) for it in laid]


def _require_seen(result: Result, schema: Schema, way: Registration) -> None:
    facing = [*schema.facing.forward, *schema.facing.down] if schema.facing else []
    placed = {point.name: point for point in result.landmarks}
    for name in [*names_in(way.line), *facing]:
        if name not in placed or (name in names_in(way.line) and not placed[name].seen):
            raise LabelError(
                f"{result.image}: {way.name} needs {name}, which is not seen; give another --on"
            )


def to_upright_mm(result: Result, schema: Schema, scaled: bool) -> np.ndarray:
    """Return the transform from a film's pixels to millimetres, in which the face looks right.

    Unless ``scaled``, the schema's ruler is given its nominal length.
    """
    points, spacing = points_in(result, schema), np.array(result.pixel_shape, float)
    if not scaled and schema.ruler:
        spacing *= schema.ruler.nominal_mm / schema.ruler_length(points, result.pixel_shape)
    orientation = orientation_of(points * spacing, schema)
    assert orientation is not None
    return orientation.matrix((1, 1)).round() @ np.diag([*spacing, 1])


def _samples(result: Result, schema: Schema, matrix: np.ndarray) -> np.ndarray:
    """Return (K, 1 + samples, 2) positions: first the landmarks, then those that could be true."""
    errors = scatter(_own_ellipses(result, schema), len(schema))
    return transform_points(matrix, points_in(result, schema)[:, None] + errors)


def _registering(
    moving: np.ndarray, fixed: np.ndarray, way: Registration, schema: Schema
) -> tuple[np.ndarray, np.ndarray]:
    """Return each sample's (2, 2) turn and its shift, which lay one line along the other."""
    starts, angles = [], []
    for samples in (moving, fixed):
        start, end = line_ends(way.line, dict(zip(schema.names, samples, strict=True)).__getitem__)
        starts.append(start)
        angles.append(np.arctan2(*(end - start).T[::-1]))
    cos, sin = np.cos(angles[1] - angles[0]), np.sin(angles[1] - angles[0])
    turns = np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2)
    return turns, starts[1] - np.einsum("sij,sj->si", turns, starts[0])


def _changes(before: Result, after: Result) -> tuple[Change, ...]:
    later = {it.name: it for it in after.measurements}
    changes = []
    for old, new in ((it, later[it.name]) for it in before.measurements if it.name in later):
        change = margin = None
        is_comparable = old.interval and new.interval and not (old.enlarged or new.enlarged)
        if old.value is not None and new.value is not None and is_comparable:
            change = new.value - old.value
            margin = float(np.hypot(np.ptp(old.interval or ()), np.ptp(new.interval or ()))) / 2
        changes.append(Change(old, new, change, margin))
    return tuple(changes)


def _judged(result: Result, schema: Schema) -> Result:
    """Measure a film with the errors that are its own, unless its shape cannot be trusted."""
    result = measured_with(result, schema, _own_ellipses(result, schema))
    for warning in result.warnings:
        if code_of(warning) in WITHHOLDING:
            raise LabelError(f"{result.image}: {warning}")
    return result


def _own_ellipses(result: Result, schema: Schema) -> list[Ellipse]:
    """Return the ellipses less the difference between clinics, which both films share."""
    shared = {schema.find(it.name): it.convention for it in result.landmarks if it.ellipse}
    return [
        ellipse.narrowed(shared.get(index, 0))
        for index, ellipse in enumerate(ellipses_of(result, schema))
    ]


def _patient_warnings(before: Result, after: Result) -> Iterator[str]:
    first, second = (result.patient_details or Patient() for result in (before, after))
    pair = (first.id, second.id) if first.id and second.id else (first.name, second.name)
    if all(pair) and pair[0] != pair[1]:
        yield Notice.of("other_patient")
    if first.date and second.date and first.date > second.date:
        yield Notice.of("swapped_pair")


def _unreviewed(result: Result) -> list[str]:
    if result.reviewed or all(point.is_given for point in result.landmarks):
        return []
    return [Notice.of("unreviewed", image=result.image or "an array")]


def _scale_warnings(before: Result, after: Result, schema: Schema) -> tuple[str, ...]:
    if schema.ruler is None:
        return ()
    start, end = schema.ruler.landmarks
    if not (before.life_size and after.life_size):
        return (Notice.of("unscaled_pair", mm=schema.ruler.nominal_mm, start=start, end=end),)
    old, new = (
        schema.ruler_length(points_in(it, schema), it.pixel_shape) for it in (before, after)
    )
    if abs(new / old - 1) > _GROWTH_LIMIT:
        return (
            Notice.of("unequal_scales", start=start, end=end, percent=100 * abs(new / old - 1)),
        )
    return ()
