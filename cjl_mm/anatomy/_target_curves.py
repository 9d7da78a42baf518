"""The curves that a model learns as contours, on one film."""

import numpy as np

from cjl_mm.anatomy.schema import Schema
from cjl_mm.anatomy.splines import catmull_rom
from cjl_mm.exceptions import ConfigError


def target_spans(
    schema: Schema, points: np.ndarray, outlines: np.ndarray | None
) -> list[np.ndarray]:
    """Return each of a schema's ``target_curves`` as (spans, N, 2), with NaN in unknown spans.

    ``points`` is (K, 2), with NaN for an unlabelled landmark, which makes exactly the spans that
    it controls unknown. ``outlines`` is the film's (C, N, 2) tracing.
    """
    if not schema.traced_targets:
        return [catmull_rom(points[schema.indices(it.landmarks)]) for it in schema.contours]
    if outlines is None:
        raise ConfigError(
            f"{schema.name} has traced targets, but the sample has no outlines; use a training "
            "dataset of cjl_mm, with LoadFilm and RandomView or FitView"
        )
    return list(outlines[:, None])
