"""Choose the sizes of a network's input, of its targets, and of a second stage's patches."""

from dataclasses import dataclass

import numpy as np

from cjl_mm.imaging import Refinement, Size, rms_radius

_ONE_STAGE_PIXELS, _FIRST_STAGE_PIXELS = 256 * 256, 192 * 224
_GPU_GROWTH = 2  # of the input's sides
_STRIDE = 32
_LEAST_SPARE_DETAIL = 1.25  # a film's side over a one-stage input's, from which two stages pay
_SIGMA_PER_RMS_RADIUS, _LEAST_SIGMA = 0.04, 2

_MAGNIFICATION = 3  # of a patch over the first stage's input
_MOST_PATCHES = 19  # for each training film; more landmarks take turns
# With fewer or closer landmarks, their spread varies too much from film to film to size a patch.
_LEAST_LANDMARKS, _LEAST_INPUT_RADIUS = 5, 10
_LEAST_CACHED_SIDE, _PATCH_ZOOM_RANGE = 800, 1.15


@dataclass(frozen=True)
class Patches:
    """A second stage's patches.

    Args:
        side: In ``unit``, as ``Refinement`` takes both.
        film_pixels: The side on a typical film.
        count: How many are cut from each training film.
        cache_side: Training keeps films this large, so that its patches are as sharp as a test's.
    """

    side: float
    unit: str
    film_pixels: int
    count: int
    cache_side: int


def has_spare_detail(film_size: Size, gpu: bool) -> bool:
    """Tell whether a one-stage model's input would lose detail that a second stage can use."""
    return _zoom(film_size, _ONE_STAGE_PIXELS, gpu) * _LEAST_SPARE_DETAIL < 1


def choose_input_size(film_size: Size, two_stages: bool, gpu: bool) -> Size:
    """Return the (width, height) of the network's input, in the films' proportions."""
    zoom = _zoom(film_size, _FIRST_STAGE_PIXELS if two_stages else _ONE_STAGE_PIXELS, gpu)
    width, height = (max(round(zoom * side / _STRIDE), 2) * _STRIDE for side in film_size)
    return width, height


def choose_sigma(shape: np.ndarray, film_size: Size, input_size: Size) -> float:
    """Return the targets' width in input pixels, for the mean ``shape`` on a film."""
    radius = rms_radius(shape) * _fitting_zoom(film_size, input_size)
    return round(max(_SIGMA_PER_RMS_RADIUS * radius, _LEAST_SIGMA), 1)


def choose_patches(shape: np.ndarray, film_size: Size, input_size: Size) -> Patches:
    """Size patches to magnify the first stage's input, though never beyond the film's pixels."""
    input_zoom = _fitting_zoom(film_size, input_size)
    patch_zoom = max(min(_MAGNIFICATION * input_zoom, 1), input_zoom)
    is_steady = (
        len(shape) >= _LEAST_LANDMARKS and rms_radius(shape) * input_zoom >= _LEAST_INPUT_RADIUS
    )
    refinement = Refinement(unit="landmarks" if is_steady else "film")
    film_pixels = refinement.patch_size / patch_zoom
    return Patches(
        side=float(f"{film_pixels / refinement.unit_length(shape, film_size):.2g}"),
        unit=refinement.unit,
        film_pixels=round(film_pixels),
        count=min(len(shape), _MOST_PATCHES),
        cache_side=max(round(_PATCH_ZOOM_RANGE * patch_zoom * max(film_size)), _LEAST_CACHED_SIDE),
    )


def _zoom(film_size: Size, pixels: int, gpu: bool) -> float:
    """Return the zoom that gives a film so many pixels. A GPU gets more, if the film has them."""
    zoom = (pixels / (film_size[0] * film_size[1])) ** 0.5
    return max(min(_GPU_GROWTH * zoom, 1), zoom) if gpu else zoom


def _fitting_zoom(film_size: Size, input_size: Size) -> float:
    return float(np.divide(input_size, film_size).min())
