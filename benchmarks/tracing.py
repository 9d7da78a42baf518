#!/usr/bin/env python
"""Measure the shipped tracer: how far a label that it is not given lies from its outline."""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from cjl_mm.anatomy import distance_to_segments, load_schema
from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.exceptions import DataError
from cjl_mm.io import TRACER_FILE, attach_films, read_film, read_labels, read_tracer
from cjl_mm.reporting import markdown_table
from cjl_mm.resources import ASSETS_DIR
from cjl_mm.scoring import normalised_spacing

SKIN_AND_CHIN = ("SoftN", "Pn", "Sn", "UL", "LL", "SoftPog", "B", "Pog", "Gn", "Me")


def run(labels: Path) -> None:
    cv2.setNumThreads(1)
    schema, tracer = load_schema("aariz29"), read_tracer(ASSETS_DIR / TRACER_FILE)
    distances, seconds = defaultdict(list), []
    for film in tqdm(attach_films(read_labels(labels, schema), labels), disable=None):
        pixels, points = read_film(film.path).pixels, film.points(schema)
        if (spacing := normalised_spacing(points, None, schema)) is None:
            continue
        start = time.perf_counter()
        tracer(pixels, schema, points)
        seconds.append(time.perf_counter() - start)
        for outline in schema.outlines:
            for name in (name for name in outline.landmarks if name in film.landmarks):
                others = points.copy()
                others[schema.index(name)] = np.nan
                if (curve := tracer(pixels, schema, others).get(outline.name)) is not None:
                    x, y = np.array(film.landmarks[name])
                    nearest = distance_to_segments(x, y, curve[:-1], curve[1:]).min()
                    distances[name].append(nearest * spacing[0])
    if not seconds:
        raise DataError(f"{labels}: no film has S and N labelled; give other films")

    distances["skin and chin"] = [mm for name in SKIN_AND_CHIN for mm in distances.get(name, ())]
    rows = [
        [name, f"{np.mean(found):.2f}", f"{np.median(found):.2f}"]
        for name, found in distances.items()
    ]
    print(markdown_table(["left out", "mean, normalised mm", "median"], rows))
    print(f"\n{1e3 * statistics.median(seconds):.0f} ms a film, the median of {len(seconds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a folder of films and labels")
    sys.exit(run_reporting_errors(lambda: run(parser.parse_args().labels), debug=False))
