"""Fit what a model folder needs beside its networks, on validation films."""

from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import tqdm

from cjl_mm.anatomy import AverageFilm
from cjl_mm.datasets import LoadFilm, reference_points
from cjl_mm.imaging import Estimate, refine, rms_radius, shrink, transform_points
from cjl_mm.inference import Locator
from cjl_mm.io import Film, Manifest
from cjl_mm.scoring import Calibration, cross_validate

_FOLDS = 5
_EXAMPLE_FILMS = 10
_ENOUGH_TO_AVERAGE = 10  # films, and landmarks to align them by


def example_inputs(
    locator: Locator, samples: list[dict[str, Any]]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return what the first and the second stage get as input on a few of the films."""
    manifest, views, patches = locator.manifest, [], []
    assert manifest.refinement is not None

    def recording_refiner(batch: np.ndarray) -> Estimate:
        patches.append(batch)
        return locator.runtime.refiner(batch)

    for sample in samples[:: max(len(samples) // _EXAMPLE_FILMS, 1)]:
        film = LoadFilm()(dict(sample))["film"]
        views.append(locator.view_of(film)[0][None, None].repeat(manifest.channels, axis=1))
        refine(film, locator(Film(film)).estimate.points, recording_refiner, manifest.refinement)
    return views, patches


def calibrated(locator: Locator, samples: list[dict[str, Any]]) -> Manifest:
    """Return the manifest with calibrated ellipses and, given enough films, an average film."""
    errors, covariances, thumbnails, shapes = [], [], [], []
    for sample in tqdm(samples, desc="calibrating", unit="film", disable=None):
        upright = LoadFilm()(sample)
        points, spread = locator(Film(upright["film"])).estimate
        radius = rms_radius(points)
        errors.append((points - reference_points(upright)) / radius)
        covariances.append(spread / radius**2)
        thumbnail, matrix = shrink(upright["film"], 64 / radius)
        thumbnails.append(thumbnail)
        shapes.append(transform_points(matrix, points))

    evidence = np.array(errors), np.array(covariances)
    provenance = dict(locator.manifest.provenance, calibration_films=len(samples))
    if len(samples) >= _FOLDS:
        provenance["cross_validation"] = cross_validate(*evidence, folds=_FOLDS)
    enough = min(len(samples), len(locator.manifest.schema)) >= _ENOUGH_TO_AVERAGE
    return replace(
        locator.manifest,
        calibration=Calibration.fit(*evidence),
        likeness=AverageFilm.fit(thumbnails, shapes) if enough else None,
        provenance=provenance,
    )
