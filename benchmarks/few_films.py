#!/usr/bin/env python
"""Measure landmarks that are learned from a few films, over random draws of the training films."""

import argparse
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Landmark, Schema
from cjl_mm.cli.arguments import count
from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.inference import Detector
from cjl_mm.inference.learning.features import FeatureNetwork, PreparedFilm
from cjl_mm.inference.learning.fitting import Example, learn
from cjl_mm.inference.learning.locating import locate
from cjl_mm.io import LabelledFilm, attach_films, read_film, read_labels
from cjl_mm.io.labels.folder import landmark_names
from cjl_mm.reporting import markdown_table
from cjl_mm.scoring.calibration import mahalanobis

_TITLES = ["films", "mean error", "each draw", "coverage, %", "CPU s to learn", "CPU s a film"]


def run(args: argparse.Namespace) -> None:
    names = landmark_names(args.labels)
    schema = Schema("learned", tuple(map(Landmark, names)))
    chosen = np.linspace(0, len(names) - 1, args.landmarks or len(names)).round().astype(int)
    films = attach_films(read_labels(args.labels, schema), args.images or args.labels.parent)
    training = [film for film in films if film.split == "train"]
    scored = [film for film in films if film.split == args.split][-args.most :]
    training = [film for film in training if film not in scored]
    network, locator = FeatureNetwork(), Detector().locator if args.beside_the_model else None
    examples: dict[Path, Example] = {}

    def example(labelled: LabelledFilm) -> Example:
        if labelled.path not in examples:
            film = read_film(labelled.path)
            picture = PreparedFilm.of(film, locator(film).estimate.points if locator else None)
            examples[labelled.path] = Example(picture, labelled.points(schema)[chosen])
        return examples[labelled.path]

    rows = []
    for size in args.films:
        draws = (np.random.default_rng(it).permutation(len(training)) for it in range(args.draws))
        taught = [[example(training[at]) for at in draw[:size]] for draw in draws]
        figures = np.array([scores(network, it, list(map(example, scored))) for it in taught])
        errors, (_, coverage, learning, finding) = figures[:, 0] * args.spacing, figures.mean(0)
        each = ", ".join(f"{error:.2f}" for error in errors)
        cells = f"{coverage:.0f}", f"{learning:.1f}", f"{finding:.2f}"
        rows.append([str(size), f"{errors.mean():.2f}", each, *cells])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(chosen)} landmarks on {len(scored)} films, with at most {peak:.0f} MB\n")
    print(markdown_table(_TITLES, rows))


def scores(
    network: FeatureNetwork, taught: Sequence[Example], scored: Sequence[Example]
) -> tuple[float, float, float, float]:
    """Return the mean error in pixels, the ellipses' coverage, and the two times."""
    start = time.process_time()
    learned, _ = learn(network, taught)
    middle = time.process_time()
    found = [locate(network, learned, it.picture) for it in scored]
    each = (time.process_time() - middle) / len(scored)
    errors = np.array([it.points for it in found]) - [it.labels for it in scored]
    distances = mahalanobis(errors, np.array([it.covariances for it in found]))
    known = distances[np.isfinite(distances)]
    coverage = 100 * np.mean(known <= 1) if len(known) else np.nan
    return np.nanmean(np.linalg.norm(errors, axis=2)), coverage, middle - start, each


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("labels", type=Path, help="a label file that has splits")
    add("--images", type=Path, help="the films, if they lie elsewhere")
    add("--beside-the-model", action="store_true", help="start from the default model's points")
    add("--films", type=count, nargs="+", default=[1, 10], help="how many are learned from")
    add("--draws", type=count, default=3)
    add("--split", default="test", help="the films that are scored")
    add("--most", type=count, default=1000, help="score only so many, the split's last")
    add("--landmarks", type=count, help="learn only so many, evenly chosen")
    add("--spacing", type=float, default=1, help="mm to a pixel (default: errors in pixels)")
    sys.exit(run_reporting_errors(lambda: run(parser.parse_args()), debug=False))
