#!/usr/bin/env python
"""Count the summary's grades on children with normal occlusion, and on the Aariz labels.

The children are drawn from Table I of Kim and Vietas 1978, without intervals, which could only
turn a sentence into a borderline one. The Aariz films have no ages and no reliable spacing, so
each is scaled to a usual S-N, and its points get the uncertainty of a person's.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cjl_mm import load_schema, read_labels
from cjl_mm.anatomy import Measured, analyse, assess
from cjl_mm.anatomy.grading import Grade, Side, joint_reading
from cjl_mm.imaging import Ellipse, rms_radius
from cjl_mm.reporting import markdown_table

SCHEMA = load_schema("aariz29")
# They give no SN-GoGn. It is taken as their FMA plus the 4.8 degrees between the two on the atlas.
CHILDREN = {
    "Eastman SNA": (80.62, 3.55),
    "Eastman SNB": (77.32, 3.29),
    "Eastman ANB": (3.3, 1.82),
    "Convexity": (5.23, 3.71),
    "MMPA": (24.57, 5.25),
    "SN-GoGn": (25.91 + 4.8, 5.58),
}
S_N_MM = 64  # the median by the films' rulers
LABELLERS_ELLIPSE = 0.028  # in RMS radii, as for a corrected point


def children(count: int) -> Iterator[Sequence[Measured]]:
    """One draw moves all of a face's values, which is the worst case for a rule of several."""
    for sds in np.random.default_rng(0).standard_normal(count):
        yield [Measured(name, mean + sds * sd, "deg") for name, (mean, sd) in CHILDREN.items()]


def patients(folder: Path) -> Iterator[Sequence[Measured]]:
    """Yield the values of each labelled film."""
    for film in read_labels(folder, SCHEMA):
        points = film.points(SCHEMA)
        spacing = S_N_MM / SCHEMA.ruler_length(points, (1, 1))
        radius = LABELLERS_ELLIPSE * rms_radius(points)
        yield analyse(
            SCHEMA, points, (spacing, spacing), [Ellipse(radius, radius, 0)] * len(points)
        )


def shares(faces: Iterator[Sequence[Measured]]) -> str:
    """Return a table with the percentage of the faces that each rule gives each grade."""
    assessed = [assess(SCHEMA.measurements, values) for values in faces]
    lows, qualified = (Side.NEGATIVE, Side.ZERO, Side.LOW), (Grade.SLIGHT, Grade.BORDERLINE)
    rows = []
    for names in [*(rule.of for topic in SCHEMA.summary for rule in topic.rules), ("Co-Gn",)]:
        found = (joint_reading([face[it] for it in names if it in face]) for face in assessed)
        # An uncertain sentence is qualified, as a borderline one is.
        graded = filter(None, found)
        if readings := [
            it._replace(grade=Grade.BORDERLINE) if it.is_uncertain else it for it in graded
        ]:
            counts = (
                sum(it.grade is Grade.MARKED and it.side in lows for it in readings),
                sum(it.grade in qualified and it.side in lows for it in readings),
                sum(it.grade is Grade.USUAL for it in readings),
                sum(it.grade in qualified and it.side is Side.HIGH for it in readings),
                sum(it.grade is Grade.MARKED and it.side is Side.HIGH for it in readings),
                len(assessed) - len(readings),
            )
            rows.append([" and ".join(names), *(f"{100 * n / len(assessed):.0f}" for n in counts)])
    grades = "low", "qualified low", "usual", "qualified high", "high", "not assessed"
    return markdown_table([f"% of {len(assessed)}", *grades], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds aariz/")
    args = parser.parse_args()
    print(shares(children(10_000)), shares(patients(args.data / "aariz")), sep="\n\n")
