"""A made-up anatomy with two sides: a ring, and two arcs with a tip between them."""

import cv2
import numpy as np

_TURNS = np.radians(np.arange(0, 360, 45))
_ARC = np.stack([18 + 10 * np.sin(_TURNS[:5]), 20 - 12 * np.cos(_TURNS[:5])], axis=1)
RING = {f"ring{n + 1}": (64 + 14 * np.cos(it), 92 + 14 * np.sin(it)) for n, it in enumerate(_TURNS)}
SIDES = {
    **{f"Left_arc_{n + 1}": (64 + x, 25 + y) for n, (x, y) in enumerate(_ARC)},
    **{f"Right_arc_{n + 1}": (64 - x, 25 + y) for n, (x, y) in enumerate(_ARC)},
    "Tip": (64, 20),
}


def write_toys(folder, count, landmarks=SIDES | RING):
    """Write films with a bright spot at each landmark, and a table of them. Returns the table."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = [",".join(["image", *(f"{name}_{axis}" for name in landmarks for axis in "xy")])]
    for seed in range(count):
        random = np.random.default_rng(seed)
        points = np.array([*landmarks.values()]) * random.uniform(0.95, 1.05) + random.normal(
            0, 2, 2
        )
        film = random.integers(40, 60, (128, 128), np.uint8)
        for x, y in points.round().astype(int).tolist():
            cv2.circle(film, (x, y), 2, 220, -1)
        cv2.imwrite(str(folder / f"toy{seed}.png"), film)
        lines.append(",".join([f"toy{seed}.png", *map(str, points.round(2).ravel())]))
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder / "labels.csv"
