"""How well measurements from predicted landmarks agree with those from the reference."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cjl_mm.anatomy import Schema, analyse
from cjl_mm.scoring._reliability import reliability
from cjl_mm.scoring._scores import Comparison


def paired_values(films: Sequence[Comparison], schema: Schema) -> dict[str, np.ndarray]:
    """Return each measurement's (N, 2) predicted and reference values, where a film has both."""
    pairs = defaultdict(list)
    for film in films:
        found = {it.name: it.value for it in analyse(schema, film.predicted, film.spacing_mm)}
        for true in analyse(schema, film.reference, film.spacing_mm):
            if found.get(true.name) is not None and true.value is not None:
                pairs[true.name].append((found[true.name], true.value))
    return {name: np.array(values) for name, values in pairs.items()}


def agreement(films: Sequence[Comparison], schema: Schema) -> dict[str, dict[str, float]]:
    """Return each measurement's ``films``, ``MAE``, ``reliability`` and ``classification_rate``.

    That rate, the ISBI challenge's, is the mean recall, in per cent, over the reference's classes.
    """
    definitions = {measurement.name: measurement for measurement in schema.measurements}
    figures = {}
    for name, pairs in paired_values(films, schema).items():
        error = float(np.abs(pairs[:, 0] - pairs[:, 1]).mean())
        figures[name] = dict(films=len(pairs), MAE=error, **reliability(pairs))
        if definitions[name].classes:
            found, true = np.vectorize(definitions[name].classify)(pairs).T
            recalls = [np.mean(found[true == category] == category) for category in set(true)]
            figures[name]["classification_rate"] = 100 * float(np.mean(recalls))
    return figures
