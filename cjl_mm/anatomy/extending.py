"""Add landmarks to a schema, with all that another schema says of them."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from cjl_mm.anatomy.measurements import names_in
from cjl_mm.anatomy.schema import Schema

OWN_ANALYSIS = "Our own"


def with_landmarks_of(schema: Schema, other: Schema, but: Collection[str] = ()) -> Schema:
    """Add the landmarks that only ``other`` has, with their measurements, contours and planes.

    The landmarks named in ``but`` are not added. Measurements that a person has defined on the
    review page are added even if they use no new landmark.
    """
    new = [it for it in other.landmarks if schema.find(it.name) is None and it.name not in but]
    wider = replace(schema, landmarks=(*schema.landmarks, *new))

    def is_new(names: Iterable[str], least: int = len(schema)) -> bool:
        indices = [wider.find(name) for name in names]
        return None not in indices and max(filter(None, indices), default=0) >= least

    measurements = {it.name: it for it in schema.measurements}
    for it in other.measurements:
        is_wanted = is_new(it.landmarks, 0 if it.analysis == OWN_ANALYSIS else len(schema))
        if is_wanted and (not it.only_if or it.only_if[0] in measurements):
            measurements.setdefault(it.name, it)
    return replace(
        wider,
        measurements=tuple(measurements.values()),
        contours=(*schema.contours, *(it for it in other.contours if is_new(it.landmarks))),
        planes=(*schema.planes, *(it for it in other.planes if is_new(names_in(it.line)))),
        atlas=(*schema.atlas, *(it for it in other.atlas if is_new([it.name]))),
        definitions=(*schema.definitions, *(it for it in other.definitions if is_new([it.name]))),
    )
