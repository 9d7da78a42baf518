"""A user's own labelled films, as a dataset or a protocol file names them."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from mmengine.logging import print_log

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import DataError
from cjl_mm.imaging import Orientation
from cjl_mm.io import (
    LabelledFilm,
    attach_films,
    orientation_by_labels,
    placement_fault,
    read_film,
    read_labels,
)

# A film of no split is trained on.
_ROLE_OF_SPLIT = {
    **dict.fromkeys(("", "train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True)
class FilmSource:
    """One entry of a protocol file's ``films``. Its fields replace what the labels say.

    Args:
        labels: A label file, or a folder of them.
        images: The folder that holds the films; by default that of the labels.
        spacing: Millimetres to a pixel.
    """

    labels: str
    images: str | None = None
    device: str | None = None
    split: str | None = None
    spacing: float | None = None

    def __post_init__(self) -> None:
        if self.spacing is not None and not self.spacing > 0:
            raise ValueError(f"the spacing {self.spacing} is not a positive number")

    def read(self, folder: Path, schema: Schema) -> list[LabelledFilm]:
        """Return the films, with the split ``train``, ``val`` or ``test``.

        Paths are relative to ``folder``.
        """
        labels = folder / Path(self.labels).expanduser()
        images = folder / Path(self.images).expanduser() if self.images else beside(labels)
        labelled = [film for film in read_labels(labels, schema) if film.landmarks]
        if not labelled:
            raise DataError(f"{labels}: holds no labelled film; run `cjl data check`")
        return [
            replace(
                film,
                device=self.device or film.device,
                split=_role(self.split or film.split, labels),
                spacing_mm=(self.spacing, self.spacing) if self.spacing else film.spacing_mm,
            )
            for film in attach_films(labelled, images)
        ]


def beside(labels: Path) -> Path:
    """Return the folder in which the films of a label file or folder lie by default."""
    return labels.parent if labels.is_file() else labels


def find_orientation(film: LabelledFilm, schema: Schema) -> Orientation:
    """Return what sets a film upright. It reads the film, so that faults are named early."""
    pixels = read_film(film.path).pixels
    if fault := placement_fault(film, pixels, schema):
        print_log(fault, "current", logging.WARNING)
    orientation = orientation_by_labels(pixels, film.points(schema), schema)
    if how := orientation.describe():
        print_log(f"{film.path}: is {how}; it is set upright", "current", logging.WARNING)
    return orientation


def _role(split: str, labels: Path) -> str:
    if (role := _ROLE_OF_SPLIT.get(split.casefold())) is None:
        raise DataError(
            f"{labels}: unknown split {split!r}; use train, val or test, or give the protocol's "
            "entry a `split`"
        )
    return role
