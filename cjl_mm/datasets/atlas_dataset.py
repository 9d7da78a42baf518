"""A dataset that needs no download."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from mmpose.registry import DATASETS

from cjl_mm.datasets.base import FilmDataset
from cjl_mm.io import LabelledFilm, write_atlas_warp


@DATASETS.register_module()
class AtlasDataset(FilmDataset):
    """Random warps of the atlas, for demos and tests. Scores on it say nothing about real films.

    Args:
        num_films: The films have the seeds from ``first_seed`` on.
    """

    def __init__(self, num_films: int, first_seed: int = 0, **kwargs: Any) -> None:
        self.seeds = range(first_seed, first_seed + num_films)
        super().__init__(**kwargs)

    def load_films(self) -> list[LabelledFilm]:
        """Return the labelled warps. Each is written to a temporary folder once in a process."""
        return list(map(_warp, self.seeds))


@cache
def _warp(seed: int) -> LabelledFilm:
    return write_atlas_warp(_folder() / f"warp{seed}.png", seed)


@cache
def _folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="cjl-atlas-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
