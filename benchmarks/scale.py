#!/usr/bin/env python
"""Measure time and memory on a large batch and a large label file, and on a tenth of each.

A batch of one film shows what the program's start costs. Beyond that, the last lines compare the
cost of a finished folder with that of its first run.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from distinct_films import write_distinct_films
from usage import usage_of

from cjl_mm import Detector
from cjl_mm.io import ATLAS_IMAGE, load_atlas
from cjl_mm.reporting import markdown_table
from cjl_mm.review import open_review

FIRST_RUN, SECOND_RUN = "a batch", "the same batch again"
FIRST_REVIEW, SECOND_REVIEW = (
    "its first review, which adds the sheet",
    "opening it for review again",
)
READ_LABELS = (
    "import pathlib, sys; from cjl_mm import anatomy, io;"
    "io.read_labels(pathlib.Path(sys.argv[1]), anatomy.load_schema('aariz29'))"
)
REVIEW = """import pathlib, sys, cjl_mm.review
films, out = map(pathlib.Path, sys.argv[1:])
with cjl_mm.review.open_review(cjl_mm.Detector(), [films], out) as session:
    session.overview()
"""


def measure(job: str, films: int, *command: object) -> list[str]:
    seconds, cpu_seconds, megabytes = usage_of(*command)
    return [job, str(films), f"{seconds:.2f}", f"{cpu_seconds:.2f}", f"{megabytes:.0f}"]


def measure_batch(film: Path, folder: Path, films: int) -> list[list[str]]:
    inputs = write_distinct_films(film, folder / f"films-{films}", films)
    cjl, out = Path(sys.executable).with_name("cjl"), folder / f"results-{films}"
    command = cjl, "predict", inputs, "--out", out
    rows = [measure(job, films, *command) for job in (FIRST_RUN, SECOND_RUN)]
    review = sys.executable, "-c", REVIEW, inputs, out
    rows += [measure(job, films, *review) for job in (FIRST_REVIEW, SECOND_REVIEW)]
    return [*rows, ["an edit in a review", str(films), f"{time_an_edit(inputs, out):.3f}", "", ""]]


def time_an_edit(films: Path, out: Path) -> float:
    """Return the median seconds that moving a point takes, until the page could say "Saved"."""
    seconds, before = [], None
    with open_review(Detector(), [films], out) as session:
        for step in range(30):
            after = dict(x=480 + step, y=500, seen=True)
            start = time.perf_counter()
            session.edit(
                session.digests[0], dict(kind="landmark", name="A", before=before, after=after)
            )
            seconds.append(time.perf_counter() - start)
            before = after
    return statistics.median(seconds)


def measure_labels(folder: Path, films: int) -> list[list[str]]:
    points = load_atlas().landmarks
    rows = (f"{n}.png,{name},{x},{y}\n" for n in range(films) for name, (x, y) in points.items())
    keypoints = [value for point in points.values() for value in (*point, 2)]
    coco = dict(
        images=[dict(id=number, file_name=f"{number}.png") for number in range(films)],
        categories=[dict(id=1, keypoints=list(points))],
        annotations=[dict(image_id=n, category_id=1, keypoints=keypoints) for n in range(films)],
    )
    table = []
    for kind, text in (("CSV", "image,landmark,x,y\n" + "".join(rows)), ("COCO", json.dumps(coco))):
        (path := folder / kind).write_text(text)
        table.append(measure(f"labels in {kind}", films, sys.executable, "-c", READ_LABELS, path))
    return table


def print_repeat_costs(rows: list[list[str]], fewest: int, most: int) -> None:
    """Print the CPU time that each further film adds to a job, and its share of the first run's."""
    cpu_seconds = {(job, int(films)): float(cpu) for job, films, _, cpu, _ in rows if cpu}
    each = {
        job: 1000 * (cpu_seconds[job, most] - cpu_seconds[job, fewest]) / (most - fewest)
        for job in (FIRST_RUN, SECOND_RUN, FIRST_REVIEW, SECOND_REVIEW)
    }
    for job, milliseconds in each.items():
        share = 100 * milliseconds / each[FIRST_RUN]
        print(f"{job}: {milliseconds:.1f} ms of CPU a film, or {share:.1f} % of the first run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--film", type=Path, default=ATLAS_IMAGE, help="the batches' film")
    parser.add_argument("--batches", type=int, nargs="*", default=[1, 100, 1000], metavar="FILMS")
    parser.add_argument("--labels", type=int, nargs="*", default=[1000, 10_000], metavar="FILMS")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [row for films in args.batches for row in measure_batch(args.film, folder, films)]
        rows += [row for films in args.labels for row in measure_labels(folder, films)]
    rows.sort(key=lambda row: row[0])
    print(markdown_table(["job", "films", "seconds", "CPU seconds", "peak MB"], rows))
    if len(set(args.batches)) > 1:
        print_repeat_costs(rows, min(args.batches), max(args.batches))


if __name__ == "__main__":
    main()
