"""The stem of a record's file, which is made from the name of its film."""

import os
import re
from collections.abc import Iterator
from itertools import count

_LONGEST_STEM = 200  # bytes; file systems allow 255 with the suffix


def stems_for(image: str | None) -> Iterator[str]:
    """Yield the stems that a film may have, the best first: its own, then STEM-2, and so on."""
    base = _base_of(image or "")
    return (base if number == 1 else f"{base}-{number}" for number in count(1))


def name_in_stem(stem: str, image: str | None) -> str | None:
    """Return the end of a film's name that a stem was made from, or None if it is another's."""
    parts = (image or "").split("/")
    names = ("/".join(parts[start:]) for start in range(len(parts)))
    bases = stem, re.sub(r"-\d+$", "", stem)
    return next((name for name in names if _base_of(name) in bases), None)


def _base_of(image: str) -> str:
    base = re.sub(r"(?<=[^/])\.[^./]+$", "", image).replace("/", "_").lstrip(".") or "film"
    while len(os.fsencode(base)) > _LONGEST_STEM:
        base = base[:-1]
    return base
