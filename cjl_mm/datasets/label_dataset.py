"""A user's own films."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mmpose.registry import DATASETS

from cjl_mm.datasets._own_films import beside, find_orientation
from cjl_mm.datasets.base import FilmDataset
from cjl_mm.exceptions import DataError
from cjl_mm.io import LabelledFilm, attach_films, read_labels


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
        self.images = Path(images or beside(self.labels))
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
        return {**super().describe(film), "orientation": find_orientation(film, self.schema)}
