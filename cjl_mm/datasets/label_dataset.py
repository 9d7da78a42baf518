"""A user's own films."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmengine.logging import print_log
from mmpose.registry import DATASETS

from cjl_mm.datasets.base import FilmDataset
from cjl_mm.exceptions import DataError
from cjl_mm.io import LabelledFilm, attach_films, orientation_by_labels, read_film, read_labels


@DATASETS.register_module()
class LabelDataset(FilmDataset):
    """Films with labels in any format that ``cjl_mm.io.labels`` reads.

    Args:
        labels: A label file, or a folder of them.
        images: The folder that holds the films; by default that of the labels.
        split: Keep only the films of this split, as a CSV column or a subfolder names it.
        spacing: Millimetres to a pixel. By default that of the labels, or else of the film.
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
        self.images = Path(images or (self.labels.parent if self.labels.is_file() else labels))
        self.split = split
        self.spacing = (spacing, spacing) if spacing else None
        super().__init__(**kwargs)

    def load_films(self) -> list[LabelledFilm]:
        """Read the labels of the chosen split, and find their films."""
        labelled = read_labels(self.labels, self.schema)
        chosen = [film for film in labelled if film.landmarks and self.split in (None, film.split)]
        if not chosen:
            raise DataError(
                f"{self.labels}: no labelled film with split={self.split}; run `cjl data check`"
            )
        films = attach_films(chosen, self.images)
        return [replace(film, spacing_mm=self.spacing or film.spacing_mm) for film in films]

    def describe(self, film: LabelledFilm) -> dict[str, Any]:
        """Add the ``orientation`` that sets the film upright."""
        # This reads every film, so a damaged one is named before training starts.
        pixels, points = read_film(film.path).pixels, film.points(self.schema)
        orientation = orientation_by_labels(pixels, points, self.schema)
        if how := orientation.describe():
            print_log(f"{film.path}: is {how}; it is set upright", "current", logging.WARNING)
        return {**super().describe(film), "orientation": orientation}
