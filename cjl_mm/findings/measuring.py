"""A result's measurements, and the notices about them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from cjl_mm.anatomy import (
    Measured,
    Measurement,
    Schema,
    analyse,
    load_schema,
    orientation_of,
    spacing_warnings,
    withheld,
)
from cjl_mm.imaging import Ellipse, rms_radius
from cjl_mm.io import Result
from cjl_mm.io.atlas import read_shape_model
from cjl_mm.io.records.patient_edits import conflict_of
from cjl_mm.io.records.record import Findings, Given
from cjl_mm.notices import Notice, code_of

# In RMS radii, about 1.3 mm: Aariz's doctors differ by 1.07 mm when they label a film twice.
_LABELLERS_ELLIPSE = 0.028
# The notices under which a film has no values at all, each with the reason that a value gives.
WITHHOLDING = dict(
    rejected="unfit",
    misplaced_labels="no_skull",
    unconfirmed="wrong_image",
    stretched="wrong_shape",
)


def measured(result: Result, schema: Schema) -> Result:
    """Return the result with the measurements and notices of its landmarks and scale.

    Every command gets its values here, so only this checks the scale and the skull's shape.
    """
    has_ellipses = any(point.ellipse for point in result.prediction.landmarks)
    return measured_with(result, schema, ellipses_of(result, schema) if has_ellipses else None)


def measured_with(result: Result, schema: Schema, ellipses: Sequence[Ellipse] | None) -> Result:
    """Do as ``measured`` does, with these ellipses for the intervals."""
    points, unseen = points_in(result, schema), unseen_reasons(result, schema)
    schema = schema_of(result, schema)
    implausible = spacing_warnings(schema, points, result.spacing_mm)
    warnings = (
        *[Notice.of("rejected")] * result.rejected,
        *implausible,
        *_scale_notices(result, schema),
        *_film_notices(result, schema, unseen),
    )
    codes = set(map(code_of, warnings))
    reason = next((reason for code, reason in WITHHOLDING.items() if code in codes), None)
    values = analyse(schema, points, result.spacing_mm, ellipses, result.pixel_aspect_ratio, unseen)
    values = tuple(_without_unfounded_intervals(values, result, schema))
    findings = Findings(
        tuple(_judged(it, reason, bool(implausible), result.scale.is_at_detector) for it in values),
        result.contours,
        warnings,
        not implausible,
        result.basis,
    )
    return replace(result, given=_in_order(result.given, schema), findings=findings)


def _in_order(given: Given, schema: Schema) -> Given:
    """Put a person's points in the schema's order, whichever was placed first."""
    corrections = sorted(given.corrections.items(), key=lambda it: schema.rank(it[0]))
    return replace(given, corrections=dict(corrections))


def _without_unfounded_intervals(
    values: Sequence[Measured], result: Result, schema: Schema
) -> Iterator[Measured]:
    """Take the interval from each value that rests on an unchecked point without an ellipse.

    If that point was learned, from too few films to know how far it errs, the value is in doubt.
    """
    is_a_guess = {
        schema.find(it.name): it.is_a_guess
        for it in result.landmarks
        if it.seen and not it.ellipse
        if it.is_a_guess or not (it.is_given or it.accepted or result.reviewed)
    }
    needs = {it.name: it.landmarks for it in schema.measurements} if is_a_guess else {}
    for value in values:
        used = is_a_guess.keys() & schema.indices(needs.get(value.name, ()))
        in_doubt = value.value is not None and any(map(is_a_guess.get, used))
        yield replace(value, interval=None, in_doubt=in_doubt) if used else value


def awaits_confirmation(result: Result) -> bool:
    """Tell whether values are withheld until a person confirms that the image can be measured."""
    return not {"stretched", "unconfirmed"}.isdisjoint(map(code_of, result.warnings))


def _scale_notices(result: Result, schema: Schema) -> Iterator[str]:
    if not result.spacing_mm and schema.measurements:
        yield Notice.of("no_spacing")
    if result.scale.doubt:
        yield Notice.of(result.scale.doubt)
    if result.given.by_ruler and not (result.ruler or result.calibration):
        yield Notice.of("no_ruler")


def _film_notices(result: Result, schema: Schema, unseen: Collection[str]) -> Iterator[str]:
    noticed = result.prediction.noticed
    for code, value in vars(noticed).items():
        if value:
            yield Notice.of(code, how=value) if code == "reoriented" else Notice.of(code)
    if (noticed.foreign_image or noticed.two_skulls) and not result.shape_confirmed:
        yield Notice.of("unconfirmed")
    if not (noticed.foreign_image or noticed.misplaced_labels):
        yield from _stretch_warnings(result, schema, unseen)
    if unseen:
        yield Notice.of("not_seen", landmarks=list(unseen))
    if conflict := conflict_of(result.given):
        yield Notice.of("patient_conflict", fields=[it.replace("_", " ") for it in conflict])
    yield from result.given.other_warnings


def _judged(
    value: Measured, reason: str | None, is_implausible: bool, is_enlarged: bool
) -> Measured:
    is_a_length = value.unit == "mm" and value.value is not None
    if reason or (is_a_length and is_implausible):
        return withheld(value, [Notice.of(reason or "wrong_spacing")])
    if is_a_length and is_enlarged:
        in_doubt = value.in_doubt and not value.interval  # it has no class for one to reach beyond
        return replace(value, enlarged=True, category=None, in_doubt=in_doubt)
    return value


def _stretch_warnings(result: Result, schema: Schema, unseen: Collection[str]) -> list[str]:
    if not schema.is_cephalometric:
        return []
    points = points_in(result, schema) * result.pixel_shape
    if (orientation := orientation_of(points, schema)) is None:
        return []
    points = points @ orientation.matrix((1, 1))[:2, :2].round().T
    points[schema.indices(unseen)] = np.nan
    model, missing = read_shape_model(), (np.nan, np.nan)
    indices = map(schema.find, model.landmarks)
    factor = model.stretch_of(np.array([missing if it is None else points[it] for it in indices]))
    if factor is None:
        return []
    percent = round(100 * (max(factor, 1 / factor) - 1))
    code = "shape_confirmed" if result.shape_confirmed else "stretched"
    return [Notice.of(code, percent=percent, way="wide" if factor > 1 else "tall")]


def schema_of(result: Result, schema: Schema) -> Schema:
    """Return a schema with the norms and measurements that were given for this film."""
    if not result.definitions:
        return schema
    measurements = {it.name: it for it in schema.measurements}
    for own in result.definitions:
        has_condition = own.only_if is None or own.only_if[0] in measurements
        if has_condition and all(schema.find(name) is not None for name in own.landmarks):
            measurements[own.name] = own
    return replace(schema, measurements=tuple(measurements.values()))


def split_schema(
    schema: Schema, usual: Schema | None = None
) -> tuple[Schema, tuple[Measurement, ...]]:
    """Split a schema into one with the default measurements only, and those that differ.

    The defaults are those of ``usual``, which is a model's schema, or else the built-in ones.
    """
    usual = usual or load_schema("isbi19" if schema.name == "isbi19" else "aariz29")
    known = {it.name: it for it in usual.measurements}
    given = tuple(it for it in schema.measurements if known.get(it.name) != it)
    plain = tuple(known[it.name] for it in schema.measurements if it.name in known)
    return replace(schema, measurements=plain), given


def points_in(result: Result, schema: Schema) -> np.ndarray:
    """Return the (K, 2) landmarks in a schema's order, with NaN for those that the result lacks."""
    points = np.full((len(schema), 2), np.nan)
    for landmark in result.landmarks:
        if (index := schema.find(landmark.name)) is not None:
            points[index] = landmark.x, landmark.y
    return points


def ellipses_of(result: Result, schema: Schema) -> list[Ellipse]:
    """Return each landmark's 90 % region. One that has none gets a typical labeller's."""
    radius = _LABELLERS_ELLIPSE * rms_radius(result.points)
    own = {schema.find(landmark.name): landmark.ellipse for landmark in result.landmarks}
    return [own.get(index) or Ellipse(radius, radius, 0) for index in range(len(schema))]


def unseen_reasons(result: Result, schema: Schema | None = None) -> dict[str, str]:
    """Return a phrase such as "Me is off the film" for each landmark that is not seen.

    With a schema, only its own landmarks count.
    """
    return {
        point.name: Notice.of(
            "hidden" if result.shows(point.x, point.y) else "off_film", landmark=point.name
        )
        for point in result.landmarks
        if not point.seen and (schema is None or schema.find(point.name) is not None)
    }
