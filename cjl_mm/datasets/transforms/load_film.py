"""The first step of every pipeline."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.anatomy.geometry import Size, shrink, size_of
from cjl_mm.io.films import Film, read_film


@TRANSFORMS.register_module()
class LoadFilm(BaseTransform):
    """Read a film into ``film``, with ``film_matrix`` from the file's pixels to its own.

    Args:
        cache_side: For training: keep each film in memory, shrunk to at most this many pixels
            a side, so that it is decoded once. By default films are read whole each time.
    """

    def __init__(self, cache_side: int | None = None) -> None:
        self.cache_side = cache_side

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if self.cache_side:
            film, matrix, (width, height) = _read_shrunk(results["img_path"], self.cache_side)
        else:
            film, matrix = read_film(results["img_path"]), np.eye(3)
            width, height = size_of(film.pixels)
        results.update(
            film=film.pixels,
            film_matrix=matrix,
            ori_shape=(height, width),
            spacing_mm=results.get("spacing_mm") or film.spacing_mm,
            # MMPose insists on a box. One drawn around the labels would leak them.
            bbox=np.array([[0, 0, width, height]], np.float32),
            bbox_score=np.ones(1, np.float32),
        )
        return results


@lru_cache(maxsize=2048)
def _read_shrunk(path: str, side: int) -> tuple[Film, np.ndarray, Size]:
    film = read_film(path)
    size = size_of(film.pixels)
    pixels, matrix = shrink(film.pixels, side / max(size))
    return replace(film, pixels=pixels), matrix, size
