"""A user's own labelled films, in any format that ``read_labels`` knows."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mmengine.logging import print_log
from mmpose.registry import DATASETS

from cjl_mm.anatomy import Schema
from cjl_mm.datasets.base import FilmDataset
from cjl_mm.exceptions import DataError
from cjl_mm.findings import points_in
from cjl_mm.imaging import UPRIGHT, Orientation
from cjl_mm.io import (
    LabelledFilm,
    attach_films,
    orientation_by_labels,
    read_film,
    read_labels,
)
from cjl_mm.io.labels.entries import are_of_a_skull
from cjl_mm.io.labels.folder import beside
from cjl_mm.io.labels.splits import assigned, role_of


@DATASETS.register_module()
class LabelDataset(FilmDataset):
    """Films with labels in any format that ``cjl_mm.io.labels`` reads.

    Args:
        labels: A label file, or a folder of them.
        images: The folder that holds the films; by default that of the labels.
        split: Keep only the films of this split, as a CSV column or a subfolder names it.
        spacing: The pixel spacing in mm. By default that of the labels, or else of the film.
    """

    def __init__(
        self,
        labels: str,
        images: str | None = None,
        split: str | None = None,
        spacing: float | None = None,
        **kwargs: Any,
    ) -> None:
        self.labels = Path(labels)
        self.images = Path(images or beside(self.labels))
        self.split = split
        self.spacing = (spacing, spacing) if spacing else None
        super().__init__(**kwargs)

    def load_films(self) -> list[LabelledFilm]:
        """Read the labels of the chosen split, and find their films."""
        labelled = read_labels(self.labels, self.schema, images=self.images)
        chosen = [film for film in labelled if film.landmarks and self.split in (None, film.split)]
        if not chosen:
            raise DataError(
                f"{self.labels}: no labelled film with split={self.split}; run `cjl data check`"
            )
        films = attach_films(chosen, self.images)
        return [replace(film, spacing_mm=self.spacing or film.spacing_mm) for film in films]

    def own_films(self) -> list[LabelledFilm]:
        """Return all of its films."""
        return self._films

    def describe(self, film: LabelledFilm) -> dict[str, Any]:
        """Add the ``orientation`` that sets the film upright."""
        return {**super().describe(film), "orientation": find_orientation(film, self)}


@dataclass(frozen=True)
class FilmSource:
    """One entry of a protocol file's ``films``. Its fields replace what the labels say.

    Args:
        labels: A label file, or a folder of them.
        images: The folder that holds the films; by default that of the labels.
        spacing: The pixel spacing in mm.
        splits: A table with the columns ``image`` and ``split``, for the films that it lists.
    """

    labels: str
    images: str | None = None
    device: str | None = None
    split: str | None = None
    spacing: float | None = None
    splits: str | None = None

    def __post_init__(self) -> None:
        if self.spacing is not None and not self.spacing > 0:
            raise ValueError(f"the spacing {self.spacing} is not a positive number")

    def read(self, folder: Path, schema: Schema) -> list[LabelledFilm]:
        """Return the films, with the split ``train``, ``val`` or ``test``.

        Paths are relative to ``folder``.
        """
        labels = folder / Path(self.labels).expanduser()
        images = folder / Path(self.images).expanduser() if self.images else beside(labels)
        labelled = [film for film in read_labels(labels, schema, images=images) if film.landmarks]
        if not labelled:
            raise DataError(f"{labels}: holds no labelled film; run `cjl data check`")
        films = [replace(it, split=self.split or it.split) for it in attach_films(labelled, images)]
        if self.splits:
            films = assigned(films, folder / self.splits, images)
        return [
            replace(
                film,
                device=self.device or film.device,
                split=role_of(film.split, labels),
                spacing_mm=(self.spacing, self.spacing) if self.spacing else film.spacing_mm,
            )
            for film in films
        ]


def find_orientation(film: LabelledFilm, dataset: FilmDataset) -> Orientation:
    """Return the orientation of a film. Only the labels of a lateral skull reveal it."""
    schema = dataset.schema
    if not (schema.facing or are_of_a_skull(schema.names)):
        return UPRIGHT
    pixels = (decoded := read_film(film.path)).pixels
    if fault := dataset.summary_of(film, decoded).placement_fault:
        raise DataError(f"{fault}, or leave the film out")
    # A half corrected film has too few labels to tell this, but its record has every point.
    points = points_in(film.result, schema) if film.result else film.points(schema)
    orientation = orientation_by_labels(pixels, points, schema)
    if how := orientation.describe():
        print_log(f"{film.path}: is {how}; it is set upright", "current", logging.WARNING)
    return orientation
