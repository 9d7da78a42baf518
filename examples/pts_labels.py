"""The .pts files of 300-W: a header, and then a line of x and y for each point, between braces."""

from pathlib import Path

from cjl_mm.io.labels.entries import ParsedLabels, numbered


def is_pts(text: str) -> bool:
    """Tell whether a text is a .pts file."""
    return text.startswith("version:") and "n_points:" in text


def parse_pts(path: Path, text: str) -> list[ParsedLabels]:
    """Read the points of the film that has the same name as the file."""
    body = text[text.index("{") + 1 : text.index("}")]
    rows = [line.split() for line in body.strip().splitlines()]
    points = [(float(x) - 1, float(y) - 1) for x, y in rows]  # the format counts from 1
    # Points without names take the order of the schema. The film is found by the name's stem.
    return [ParsedLabels(image=path.name, marks=numbered(points, origin=str(path)))]
