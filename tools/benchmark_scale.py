#!/usr/bin/env python
"""Measure time and memory on a large batch and a large label file, and on a tenth of each."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cjl_mm.io import ATLAS_IMAGE, load_atlas
from cjl_mm.reporting import markdown_table

READ_LABELS = (
    "import pathlib, sys; from cjl_mm import anatomy, io;"
    "io.read_labels(pathlib.Path(sys.argv[1]), anatomy.load_schema('aariz29'))"
)
# Run by a small process of its own: a child's peak counts the parent that it was forked from.
PEAK_KB = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"
)


def measure(job: str, films: int, *command: object) -> list[str]:
    start = time.perf_counter()
    report = subprocess.check_output([sys.executable, "-c", PEAK_KB, *map(str, command)])
    elapsed = time.perf_counter() - start
    seconds, kilobytes = map(float, report.split())
    return [job, str(films), f"{elapsed:.1f}", f"{seconds:.1f}", f"{kilobytes / 1000:.0f}"]


def measure_batch(folder: Path, films: int) -> list[list[str]]:
    (inputs := folder / f"films-{films}").mkdir()
    (first := inputs / "0.png").write_bytes(ATLAS_IMAGE.read_bytes())
    for number in range(1, films):
        os.link(first, inputs / f"{number}.png")
    cjl, out = Path(sys.executable).with_name("cjl"), folder / f"results-{films}"
    command = cjl, "predict", inputs, "--out", out, "--formats", "json,csv"
    return [measure(job, films, *command) for job in ("a batch", "the same batch again")]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, nargs="*", default=[400, 4000], metavar="FILMS")
    parser.add_argument("--labels", type=int, nargs="*", default=[1000, 10_000], metavar="FILMS")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for films in args.batches for row in measure_batch(Path(scratch), films)]
        rows += [row for films in args.labels for row in measure_labels(Path(scratch), films)]
    rows.sort(key=lambda row: row[0])
    print(markdown_table(["job", "films", "seconds", "CPU seconds", "peak MB"], rows))


if __name__ == "__main__":
    main()
