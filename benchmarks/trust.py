#!/usr/bin/env python
"""Measure how often ellipses and intervals hold the labels, and a stretched film is noticed."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from cjl_mm import Detector, Result
from cjl_mm.anatomy import analyse
from cjl_mm.io import LabelledFilm, read_film, read_labels
from cjl_mm.notices import code_of
from cjl_mm.reporting import markdown_table

Samples = dict[str, list[float]]  # by figure; each is reported as a mean


def note_coverage(samples: Samples, detector: Detector, film: LabelledFilm, result: Result) -> None:
    labels = film.points(detector.schema)
    for point, label in zip(result.landmarks, labels, strict=True):
        if point.ellipse and np.isfinite(label).all():
            is_inside = point.ellipse.contains(*(label - (point.x, point.y)))
            samples["labels inside their ellipse, %"].append(100 * is_inside)
            samples["landmarks flagged for review, %"].append(100 * point.review)
    found = {it.name: it for it in result.measurements}
    for true in analyse(detector.schema, labels, result.spacing_mm):
        if true.value is not None and (interval := found[true.name].interval):
            is_inside = interval[0] <= true.value <= interval[1]
            samples["values inside their interval, %"].append(100 * is_inside)
            if true.name in ("SNA", "SNB", "ANB", "Tweed FMA"):
                samples[f"{true.name} inside its interval, %"].append(100 * is_inside)
                samples[f"{true.name}, half the interval, °"].append(np.ptp(interval) / 2)


def note_stretch(
    samples: Samples, detector: Detector, pixels: np.ndarray, result: Result, factor: float
) -> None:
    height, width = pixels.shape
    size = (width, round(height / factor)) if factor > 1 else (round(width * factor), height)
    stretched = detector(np.asarray(Image.fromarray(pixels).resize(size)))
    samples[f"withheld at {factor:g} times the width, %"].append(100 * is_withheld(stretched))
    changes = [
        abs(own.value - true.value)
        for own, true in zip(stretched.measurements, result.measurements, strict=True)
        if own.unit == "deg" and own.value is not None and true.value is not None
    ]
    if changes:
        samples[f"unnoticed at {factor:g}: mean change of an angle, °"].append(fmean(changes))
        samples[f"unnoticed at {factor:g}: a film's largest change, °"].append(max(changes))


def is_withheld(result: Result) -> bool:
    return "stretched" in map(code_of, result.warnings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a folder of films and labels")
    parser.add_argument("--split", help="keep only these films, such as test1")
    parser.add_argument("--stretch", type=float, nargs="*", default=[0.8, 1.25], help="factors")
    args = parser.parse_args()
    detector = Detector()
    samples: Samples = defaultdict(list)
    for film in read_labels(args.labels, detector.schema):
        if args.split in (None, film.split):
            pixels = read_film(film.path).pixels
            result = detector(pixels, film.spacing_mm)
            samples["withheld as stretched, %"].append(100 * is_withheld(result))
            note_coverage(samples, detector, film, result)
            for factor in args.stretch:
                note_stretch(samples, detector, pixels, result, factor)
    rows = [[name, f"{np.mean(own):.1f}", str(len(own))] for name, own in samples.items()]
    print(markdown_table(["figure", "mean", "of"], rows))
