"""How well measurements from predicted landmarks agree with those from the reference."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cjl_mm.anatomy import Schema, analyse
from cjl_mm.scoring._scores import Comparison


def agreement(films: Sequence[Comparison], schema: Schema) -> dict[str, dict[str, float]]:
    """Return each measurement's ``films``, ``MAE`` and ``classification_rate``.

    That rate, the ISBI challenge's, is the mean recall, in per cent, over the reference's classes.
    """
    errors = defaultdict(list)
    hits: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for film in films:
        found = {
            measurement.name: measurement
            for measurement in analyse(schema, film.predicted, film.spacing_mm)
        }
        for true in analyse(schema, film.reference, film.spacing_mm):
            guess = found.get(true.name)
            if guess is None or guess.value is None or true.value is None:
                continue
            errors[true.name].append(abs(guess.value - true.value))
            if true.category:
                hits[true.name][true.category].append(guess.category == true.category)

    figures = {
        name: dict(films=len(differences), MAE=float(np.mean(differences)))
        for name, differences in errors.items()
    }
    for name, by_class in hits.items():
        recalls = [np.mean(class_hits) for class_hits in by_class.values()]
        figures[name]["classification_rate"] = 100 * float(np.mean(recalls))
    return figures
