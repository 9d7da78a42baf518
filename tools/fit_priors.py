#!/usr/bin/env python
"""Learn from the training films what ordinary skulls are like, and how far clinics differ.

It writes the shape model that tells a stretched film, and gives the bundled models' ellipses the
spread between conventions. No validation or test film takes part.
"""

import argparse
import csv
import json
import math
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np

from cjl_mm import Detector
from cjl_mm.anatomy import ShapeModel, load_schema
from cjl_mm.imaging import COVERAGE, rms_radius
from cjl_mm.io import LabelledFilm, read_aariz, read_film, read_isbi, write_atomically
from cjl_mm.io.atlas import SHAPE_MODEL_FILE, load_atlas
from cjl_mm.resources import DEFAULT_MODEL_DIR, SHIPPED_MODEL_DIR

ISBI19, AARIZ29 = load_schema("isbi19"), load_schema("aariz29")
FALSE_ALARMS, FOLDS = 0.002, 5
OWN_SHARE = 0.5  # of a landmark's variance; so few raters tell only part of the next clinic's ways

Raters = dict[str, dict[str, tuple[float, float]]]  # each one's landmarks on one film


def shape_model(films: list[LabelledFilm]) -> ShapeModel:
    """Fit to the labels and to the default model's points, as it will judge both."""
    locate = Detector().locator
    shapes = np.array(
        [(film.points(AARIZ29), locate(read_film(film.path)).estimate.points) for film in films]
    )

    def fit(pairs: np.ndarray, limit: float) -> ShapeModel:
        whole = [it for pair in pairs for it in pair if np.isfinite(it).all()]
        return ShapeModel.fit(AARIZ29.names, np.array(whole), limit)

    folds, scores = np.arange(len(films)) % FOLDS, []
    for fold in range(FOLDS):
        model = fit(shapes[folds != fold], limit=0)
        scores += [model.estimate(it) for pair in shapes[folds == fold] for it in pair]
    stretches, errors = np.transpose(scores)
    limit = float(np.quantile(abs(stretches / errors), 1 - FALSE_ALARMS))
    print(f"Log stretches of real films: SD {stretches.std():.3f}, limit {limit * errors[1]:.3f}")
    return fit(shapes, round(limit, 2))


def variance_between(films: list[tuple[float, Raters]]) -> dict[str, tuple[float, int]]:
    """Return by landmark the variance of the raters' mean offsets along one axis, and its freedom.

    Each film comes with its RMS radius, which is the unit.
    """
    offsets = defaultdict(lambda: defaultdict(list))  # type: ignore[var-annotated]
    for radius, raters in films:
        for name in set.intersection(*map(set, raters.values())):
            centre = np.mean([own[name] for own in raters.values()], axis=0)
            for rater, own in raters.items():
                offsets[name][rater].append((own[name] - centre) / radius)
    means = {name: [np.mean(own, axis=0) for own in it.values()] for name, it in offsets.items()}
    return {name: (np.var(it, axis=0, ddof=1).mean(), len(it) - 1) for name, it in means.items()}


def conventions(groups: list[list[tuple[float, Raters]]]) -> list[float]:
    """Return each landmark's radius that holds most differences between two conventions."""
    found = [variance_between(films) for films in groups]
    pooled = {}
    for name in AARIZ29.names:
        variances, freedoms = zip(*(it[name] for it in found if name in it), strict=True)
        pooled[name] = np.average(variances, weights=freedoms)
    typical = np.median([pooled[name] for name in ISBI19.names])  # the others have but two raters
    shrunk = [OWN_SHARE * own + (1 - OWN_SHARE) * typical for own in pooled.values()]
    # The model's own convention is the mean of its raters, so only the clinic's is a draw.
    return [round(math.sqrt(it * -2 * math.log(1 - COVERAGE)), 4) for it in shrunk]


def eleven_raters(table: Path, radii: dict[str, float]) -> list[tuple[float, Raters]]:
    films: dict[str, Raters] = defaultdict(lambda: defaultdict(dict))
    for row in csv.DictReader(table.read_text("utf-8").splitlines()):
        if row["film"] in radii:
            films[row["film"]][row["rater"]][row["landmark"]] = float(row["x"]), float(row["y"])
    return [(radii[film], raters) for film, raters in films.items()]


def radius_of(film: LabelledFilm) -> float:
    """Return the RMS radius of all 29 landmarks, of which ISBI's films have 19."""
    atlas = load_atlas()
    ratio = rms_radius(atlas.points(AARIZ29)) / rms_radius(atlas.points(ISBI19))
    return ratio * rms_radius(film.points(ISBI19))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds isbi2015/, aariz/ and eleven_raters.csv")
    data = parser.parse_args().data
    isbi, aariz = read_isbi(data / "isbi2015", "train"), read_aariz(data / "aariz", "train")
    write_atomically(SHAPE_MODEL_FILE, msgspec.json.encode(shape_model(isbi + aariz)))

    groups = [[(radius_of(film), film.by_labeller) for film in own] for own in (isbi, aariz)]
    radii = {film.path.stem: radius_of(film) for film in isbi}
    spread = conventions([*groups, eleven_raters(data / "eleven_raters.csv", radii)])
    print("In RMS radii:", dict(zip(AARIZ29.names, spread, strict=True)))
    for folder in (DEFAULT_MODEL_DIR, SHIPPED_MODEL_DIR):
        stored = json.loads((path := folder / "model.json").read_bytes())
        stored["calibration"]["conventions"] = spread
        write_atomically(path, json.dumps(stored, indent=1) + "\n")
