#!/usr/bin/env python
"""Measure a model's error on coarse and noisy films, with its second stage and without it."""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cjl_mm import Detector
from cjl_mm.anatomy import load_schema
from cjl_mm.datasets import DegradeFilm
from cjl_mm.imaging import transform_points
from cjl_mm.inference import Locator
from cjl_mm.io import Film, read_film, read_labels
from cjl_mm.reporting import markdown_table
from cjl_mm.scoring import normalised_spacing, radial_errors

ISBI19 = load_schema("isbi19")
DEGRADATIONS = {
    "coarse": DegradeFilm(side=400, noise=0, quality=95),
    "grainy": DegradeFilm(side=700, noise=0.12, quality=50),
    "noisy": DegradeFilm(side=400, noise=0.25, quality=20),
    "very noisy": DegradeFilm(side=350, noise=0.4, quality=15),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="labelled films, such as aariz/valid")
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()

    detector = Detector(args.model)
    first_stage = Locator(replace(detector.manifest, refinement=None), detector.locator.runtime)
    scored, errors = detector.schema.indices(ISBI19.names), defaultdict(list)
    for film in tqdm(read_labels(args.data, detector.schema), unit="film", disable=None):
        clean = dict(img_path=film.path, film=read_film(film.path).pixels, film_matrix=np.eye(3))
        for name, degradation in DEGRADATIONS.items():
            degraded = degradation.transform(dict(clean))
            labels = transform_points(degraded["film_matrix"], film.points(ISBI19))
            spacing = normalised_spacing(labels, None, ISBI19)
            for locate in (first_stage, detector.locator):
                points = locate(Film(degraded["film"])).estimate.points[scored]
                errors[name].append(radial_errors(points, labels, spacing).mean())
    rows = [
        [name, f"{np.mean(both[::2]):.2f}", f"{np.mean(both[1::2]):.2f}"]
        for name, both in errors.items()
    ]
    print(markdown_table(["film", "first stage, normalised mm", "both stages"], rows))
