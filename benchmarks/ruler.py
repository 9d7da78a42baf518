#!/usr/bin/env python
"""Read the rulers of labelled films, and read each film again with its ruler painted out."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cjl_mm.anatomy import load_schema
from cjl_mm.findings import read_ruler
from cjl_mm.io import LabelledFilm, read_film, read_labels
from cjl_mm.reporting import markdown_table

SCHEMA = load_schema("aariz29")
# Counted on the ruler. The other devices' films differ in scale, so they have no one value.
KNOWN_SPACINGS = {"ProMax with ProTouch": 0.127}
TOLERANCE = 0.03


def examine(film: LabelledFilm) -> tuple[float, float, bool]:
    """Return the spacing, the S-N that follows, and whether another is read without the ruler."""
    pixels, points = read_film(film.path).pixels.copy(), film.points(SCHEMA)
    if (ruler := read_ruler(pixels, points, SCHEMA)) is None:
        return np.nan, np.nan, False
    x, reach = (ruler.start[0] + ruler.end[0]) / 2, 10 / ruler.spacing()[0]
    pixels[:, max(round(x - reach), 0) : round(x + reach)] = 0
    second = read_ruler(pixels, points, SCHEMA)  # many films do show two rulers
    is_fooled = second is not None and abs(second.spacing()[0] / ruler.spacing()[0] - 1) > TOLERANCE
    return ruler.spacing()[0], SCHEMA.ruler_length(points, ruler.spacing()), is_fooled


def summarise(device: str, films: np.ndarray) -> list[str]:
    spacings, lengths, fooled = films[np.isfinite(films[:, 0])].T
    if not len(spacings):
        return [device, str(len(films)), "0", "", "", "", ""]
    known = KNOWN_SPACINGS.get(device)
    return [
        device,
        str(len(films)),
        str(len(spacings)),
        str(np.sum(np.abs(spacings / known - 1) <= TOLERANCE)) if known else "",
        f"{spacings.min():.3f}–{spacings.max():.3f}",
        f"{lengths.min():.0f}–{lengths.max():.0f}",
        f"{fooled.sum():.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of the public data sets")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth film")
    args = parser.parse_args()

    by_device = defaultdict(list)
    for folder in args.data:
        for film in tqdm(read_labels(folder, SCHEMA)[:: args.every], unit="film", disable=None):
            by_device[film.device].append(examine(film))
    header = [
        "device",
        "films",
        "read",
        "within 3 %",
        "mm a pixel",
        "S–N, mm",
        "contradicted",
    ]
    print(
        markdown_table(
            header, [summarise(key, np.array(by_device[key])) for key in sorted(by_device)]
        )
    )


if __name__ == "__main__":
    main()
