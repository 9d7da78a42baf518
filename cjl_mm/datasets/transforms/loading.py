"""A pipeline's first and last steps: load a film, and pack the network input."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.datasets.transforms import PackPoseInputs
from mmpose.registry import TRANSFORMS

from cjl_mm.exceptions import FilmError
from cjl_mm.imaging import (
    UPRIGHT,
    Orientation,
    Size,
    shrink,
    size_of,
    standardise,
    transform_points,
    with_square_pixels,
)
from cjl_mm.io import film_from_array, read_film

Spacing = tuple[float, float] | None

_FOR_MAPPING_BACK = (
    "ori_shape",
    "img_shape",
    "input_size",
    "input_center",
    "input_scale",
    "film_matrix",
)
FOR_THE_METRIC = ("spacing_mm", "device", "domain", "absent", "patient")
_FOR_REPORTS = ("id", "img_id", "img_path", "upright_matrix", *FOR_THE_METRIC)
_FOR_STOCK_PARTS = ("dataset_name", "flip_indices", "standardised")
_OPTIONAL_TARGETS = ("patch_contours", "keypoints_seen")


@TRANSFORMS.register_module()
class LoadFilm(BaseTransform):
    """Read a film and set it upright, with square pixels, as ``Detector`` does.

    With labels, ``keypoints``, ``spacing_mm`` and predictions belong to the upright film from here
    on. Without them, as in MMPose's inference APIs, predictions are in the given image's pixels.

    Required keys:
        ``img_path``, or without labels ``img``, a grey or BGR array.

    Optional keys:
        ``keypoints``, ``outlines``, ``orientation``, ``spacing_mm``, and without labels a ``bbox``
        to crop to.

    Added keys:
        ``film``, ``film_matrix`` (from the keypoints' pixels to ``film``), ``upright_matrix``
        (from the file's pixels to the keypoints'), ``ori_shape``, ``bbox`` and ``bbox_score``.

    Args:
        cache_side: For training: keep each film in memory, shrunk to at most this many pixels
            a side, so that it is decoded once. By default films are read whole each time.
    """

    def __init__(self, cache_side: int | None = None) -> None:
        self.cache_side = cache_side

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "keypoints" not in results and ("img" in results or "bbox" in results):
            return _load_for_inference(results)
        film = (_load_cached if self.cache_side else _load)(
            results["img_path"],
            results.get("orientation", UPRIGHT),
            results.get("spacing_mm"),
            self.cache_side,
        )
        width, height = film.size
        if "keypoints" in results:
            moved = transform_points(film.upright_matrix, results["keypoints"])
            results["keypoints"] = moved.astype(np.float32)
        if "outlines" in results:
            results["outlines"] = transform_points(film.upright_matrix, results["outlines"])
        results.update(
            film=film.pixels,
            film_matrix=film.shrinking_matrix,
            upright_matrix=film.upright_matrix,
            ori_shape=(height, width),
            spacing_mm=film.spacing_mm,
            # MMPose insists on a box. One drawn around the labels would leak them.
            bbox=np.array([[0, 0, width, height]], np.float32),
            bbox_score=np.ones(1, np.float32),
        )
        return results


def _load_for_inference(results: dict[str, Any]) -> dict[str, Any]:
    if (array := results.get("img")) is None:
        film = read_film(results["img_path"])
    else:
        film = film_from_array(array[..., 2::-1] if array.ndim == 3 else array)
    width, height = size_of(film.pixels)
    box = results.get("bbox", np.array([[0, 0, width, height]]))[0, :4]
    # inference_topdown measures a JPEG's default box without its EXIF orientation.
    if tuple(box) == (0, 0, height, width):
        box = np.array([0, 0, width, height])
    left, top, right, bottom = box.round().clip(0, (width, height) * 2).astype(int)
    if right <= left or bottom <= top:
        raise FilmError(f"the box {box.tolist()} lies off the {width}×{height} film; leave it out")
    pixels, to_square = with_square_pixels(film.pixels[top:bottom, left:right], film.pixel_shape)
    results.update(
        film=pixels,
        film_matrix=to_square @ np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]),
        upright_matrix=np.eye(3),
        ori_shape=(height, width),
        spacing_mm=film.spacing_mm,
        bbox=box[None].astype(np.float32),
    )
    results.setdefault("bbox_score", np.ones(1, np.float32))
    return results


class _UprightFilm(NamedTuple):
    pixels: np.ndarray
    size: Size  # before shrinking
    spacing_mm: Spacing  # likewise
    upright_matrix: np.ndarray
    shrinking_matrix: np.ndarray


def _load(path: str, orientation: Orientation, spacing: Spacing, side: int | None) -> _UprightFilm:
    film = read_film(path)
    spacing = spacing or film.spacing_mm
    square, to_square = with_square_pixels(film.pixels, spacing or film.pixel_shape)
    pixels, matrix = orientation.apply(square), orientation.matrix(size_of(square)) @ to_square
    if spacing:
        x, y = (spacing @ np.abs(np.linalg.inv(matrix[:2, :2]))).tolist()
        spacing = x, y
    size = size_of(pixels)
    small, to_small = shrink(pixels, side / max(size) if side else 1)
    return _UprightFilm(small, size, spacing, matrix, to_small)


_load_cached = lru_cache(maxsize=2048)(_load)


@TRANSFORMS.register_module()
class PackFilm(PackPoseInputs):
    """Standardise the network input, and pack it with its targets and what the metric needs.

    Required keys:
        ``img``, and the other keys that ``LoadFilm`` and ``FitView`` or ``RandomView`` add.

    Returned keys:
        Only ``inputs`` and ``data_samples``, as from MMPose's ``PackPoseInputs``.

    Args:
        channels: 3 repeats the grey image, for stock backbones that expect colour.
        extra_keys: More entries to pass on as the sample's meta information.
        pack_transformed: Pack the input as an 8-bit colour picture, with the labels in its pixels.
            MMPose's ``browse_dataset.py`` sets this in order to draw it.
    """

    def __init__(
        self, channels: int = 1, extra_keys: tuple[str, ...] = (), pack_transformed: bool = False
    ) -> None:
        own_keys = (*_FOR_MAPPING_BACK, *_FOR_REPORTS, *_FOR_STOCK_PARTS, *_OPTIONAL_TARGETS)
        super().__init__((*own_keys, *extra_keys), pack_transformed)
        self.channels = channels

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        grey = results["img"]
        if grey.ndim == 3:  # from MMPose's LoadImage
            grey = grey.mean(axis=2, dtype=np.float32)
        if self.pack_transformed:
            picture = np.dstack([grey.round().clip(0, 255).astype(np.uint8)] * 3)
            return super().transform({**results, "img": picture})
        view = np.dstack([standardise(grey)] * self.channels)
        return super().transform({**results, "img": view, "standardised": True})
