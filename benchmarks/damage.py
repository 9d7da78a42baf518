#!/usr/bin/env python
"""Damage labelled films in fixed ways, and measure what a model makes of them."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from cjl_mm import Detector
from cjl_mm.anatomy import analyse, load_schema
from cjl_mm.exceptions import FilmError
from cjl_mm.io import Result, read_film, read_labels
from cjl_mm.reporting import markdown_table
from cjl_mm.scoring import normalised_spacing

SCHEMA = load_schema("aariz29")
WRONG_DEGREES = 10

# A damage takes a film, its labels by name, and the pixels to a normalised millimetre. It returns
# the new film, that film's corner in the old one, and a mask of what it took away.
Damaged = tuple[np.ndarray, tuple[int, int], np.ndarray]
Damage = Callable[[np.ndarray, dict[str, np.ndarray], float], Damaged]


def cut(side: str, landmark: str, depth_mm: float) -> Damage:
    """Cut off one side, up to a line so far inside of a landmark."""

    def damage(film: np.ndarray, labels: dict[str, np.ndarray], mm: float) -> Damaged:
        (x, y), depth = labels[landmark], depth_mm * mm
        frame = dict(left=0, top=0, right=film.shape[1], bottom=len(film))
        frame[side] = round(
            dict(left=x + depth, top=y + depth, right=x - depth, bottom=y - depth)[side]
        )
        kept = np.s_[frame["top"] : frame["bottom"], frame["left"] : frame["right"]]
        lost = np.ones(film.shape, bool)
        lost[kept] = False
        return film[kept], (frame["left"], frame["top"]), lost

    return damage


def cover(
    grey: int, landmark: str, corners_mm: list[tuple[int, int]], blur_mm: float = 0
) -> Damage:
    """Paint a polygon whose corners are given from a landmark."""

    def damage(film: np.ndarray, labels: dict[str, np.ndarray], mm: float) -> Damaged:
        corners = (labels[landmark] + np.multiply(corners_mm, mm)).astype(np.int32)
        opacity = cv2.fillPoly(np.zeros(film.shape, np.float32), [corners], (1,))
        opacity = cv2.blur(opacity, (round(blur_mm * mm) + 1,) * 2)
        return (film + opacity * (float(grey) - film)).astype(np.uint8), (0, 0), opacity > 0.75

    return damage


DAMAGES = {
    "chin cut off": cut("bottom", "Me", 12),
    "nasion cut off": cut("top", "N", 8),
    "sella cut off": cut("top", "S", 5),
    "nose cut off": cut("right", "Pn", 10),
    "ear cut off": cut("left", "Po", 13),
    "lead collar": cover(245, "Me", [(-150, -45), (25, -6), (25, 200), (-150, 200)], 2),
    "bar over the eyes": cover(0, "N", [(-40, -6), (30, -6), (30, 33), (-40, 33)]),
    "profile burnt out": cover(0, "Sn", [(-4, -35), (90, -35), (90, 70), (-14, 70), (-4, 25)], 5),
}


def has_a_silent_wrong_angle(result: Result, labels: np.ndarray) -> bool:
    """Tell whether an angle is far from the labels' own, which its interval does not hold."""
    truths = {measured.name: measured.value for measured in analyse(SCHEMA, labels, None)}
    return any(
        abs(measured.value - truth) > WRONG_DEGREES
        and not (measured.interval and measured.interval[0] <= truth <= measured.interval[1])
        for measured in result.measurements
        if measured.unit == "deg" and measured.value is not None
        if (truth := truths.get(measured.name)) is not None
    )


def examine(
    detector: Detector, film: np.ndarray, labels: np.ndarray
) -> dict[str, dict[str, list[float]]]:
    """Return, for the clean film and for each damage, the outcomes that the table averages."""
    spacing = normalised_spacing(labels, None, SCHEMA)
    assert spacing is not None
    clean, named = detector(film), dict(zip(SCHEMA.names, labels, strict=True))
    columns, rows = labels.round().astype(int).clip(0, np.subtract(film.shape[::-1], 1)).T
    cases = {"none": (film, (0, 0), np.zeros(film.shape, bool))}
    cases |= {name: damage(film, named, 1 / spacing[0]) for name, damage in DAMAGES.items()}
    outcomes = {}
    for name, (pixels, corner, mask) in cases.items():
        try:
            result = clean if name == "none" else detector(pixels)
        except FilmError:
            outcomes[name] = dict(refused=[100.0])
            continue
        lost, seen = mask[rows, columns], np.array([point.seen for point in result.landmarks])
        moves = np.linalg.norm(result.points + corner - clean.points, axis=1) * spacing[0]
        outcomes[name] = dict(
            refused=[0.0],
            caught=list(100.0 * ~seen[lost]),
            dropped=list(100.0 * ~seen[~lost]),
            moved=list(moves[seen & ~lost]),
            wrong=[100.0 * has_a_silent_wrong_angle(result, labels)],
        )
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="films with all 29 labels, such as aariz/valid")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth film")
    args = parser.parse_args()

    detector = Detector(args.model)
    pooled: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for film in tqdm(read_labels(args.data, SCHEMA)[:: args.every], unit="film", disable=None):
        for name, outcomes in examine(
            detector, read_film(film.path).pixels, film.points(SCHEMA)
        ).items():
            totals = [] if name == "none" else ["all damage", *["all cuts"] * name.endswith("off")]
            for group in (name, *totals):
                for key, values in outcomes.items():
                    pooled[group][key] += values
    titles = dict(
        caught="lost points called unseen, %",
        dropped="other points called unseen, %",
        moved="the rest moved, mm",
        wrong="films with a silent wrong angle, %",
        refused="refused, %",
    )
    rows = [
        [
            name,
            *(f"{np.mean(pooled[name][key]):.2f}" if pooled[name][key] else "" for key in titles),
        ]
        for name in ("none", *DAMAGES, "all cuts", "all damage")
    ]
    print(markdown_table(["damage", *titles.values()], rows))


if __name__ == "__main__":
    main()
