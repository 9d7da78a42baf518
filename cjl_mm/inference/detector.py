"""From a film to its landmarks and measurements."""

import math
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from cjl_mm.anatomy.analysis import analyse, spacing_warnings
from cjl_mm.anatomy.geometry import (
    frame_matrix,
    rms_radius,
    size_of,
    standardise,
    transform_points,
    warp,
)
from cjl_mm.anatomy.refinement import Estimate, refine
from cjl_mm.anatomy.uncertainty import Ellipse
from cjl_mm.inference.runtime import open_runtime
from cjl_mm.io.films import Film, film_from_array, read_film
from cjl_mm.io.model_folder import read_model_folder, sha256_of
from cjl_mm.io.results import NO_SPACING, FoundLandmark, Result
from cjl_mm.resources import SHIPPED_MODEL_DIR

_MANY_TO_REVIEW = 0.5


class Detector:
    """Finds landmarks: ``Detector()("film.jpg")``.

    Args:
        model: A model folder from ``cjl export``; by default the one in the package.
        device: ``cpu`` runs on ONNX Runtime. ``cuda`` or ``cuda:N`` run on torch, and so does
            ``torch``, on the CPU.
    """

    def __init__(self, model: str | Path | None = None, device: str = "cpu") -> None:
        folder = Path(model or SHIPPED_MODEL_DIR).expanduser()
        self.manifest = read_model_folder(folder)
        self.schema = self.manifest.schema
        self._runtime = open_runtime(folder, self.manifest, device)

    def __call__(self, film: str | Path | np.ndarray, spacing: float | None = None) -> Result:
        """``film`` is a path or an image array, ``spacing`` its millimetres to a pixel."""
        if isinstance(film, np.ndarray):
            return self.detect(film_from_array(film), spacing=spacing)
        return self.detect(read_film(film), Path(film), spacing)

    def detect(self, film: Film, path: Path | None = None, spacing: float | None = None) -> Result:
        """For a film that is already read. The result takes its name and digest from ``path``."""
        if spacing is not None:
            if not 0 < spacing < math.inf:
                raise ValueError(f"spacing must be a positive number of millimetres, not {spacing}")
            film = Film(film.pixels, (spacing, spacing), "--spacing")
        estimate = self.estimate(film.pixels)
        landmarks = self._describe(estimate)
        points = estimate.points.round(2)
        ellipses = [each.ellipse for each in landmarks if each.ellipse]
        warnings = [
            film.spacing_warning if film.spacing_mm else NO_SPACING,
            *spacing_warnings(self.schema, points, film.spacing_mm),
            *self._doubts(landmarks),
        ]
        width, height = size_of(film.pixels)
        return Result(
            image=path.name if path else None,
            width=width,
            height=height,
            model=self.manifest.name,
            spacing_mm=film.spacing_mm,
            spacing_source=film.spacing_source,
            landmarks=landmarks,
            measurements=analyse(self.schema, points, film.spacing_mm, ellipses),
            warnings=tuple(filter(None, warnings)),
            image_sha256=sha256_of(path) if path else None,
        )

    def estimate(self, pixels: np.ndarray) -> Estimate:
        """The networks' answer for (H, W) uint8 pixels, before calibration."""
        matrix = frame_matrix(pixels, self.manifest.input_size)
        view = standardise(warp(pixels, matrix, self.manifest.input_size))
        seen = self._runtime.first_stage(view[None, None].repeat(self.manifest.channels, axis=1))
        points = transform_points(np.linalg.inv(matrix), seen.points)
        if self.manifest.refinement:
            return refine(pixels, points, self._runtime.refiner, self.manifest.refinement)
        return Estimate(points, seen.covariances / matrix[0, 0] ** 2)

    def _describe(self, estimate: Estimate) -> tuple[FoundLandmark, ...]:
        positions = zip(self.schema.names, estimate.points.round(2).tolist(), strict=True)
        landmarks = tuple(FoundLandmark(name, x, y) for name, (x, y) in positions)
        calibration = self.manifest.calibration
        if calibration is None:
            return landmarks
        ellipses = map(Ellipse.from_matrix, calibration.regions(estimate.covariances))
        flags = calibration.needs_review(
            estimate.covariances / max(rms_radius(estimate.points), 1) ** 2
        )
        return tuple(
            replace(landmark, ellipse=Ellipse(*np.round(astuple(ellipse), 2).tolist()), review=flag)
            for landmark, ellipse, flag in zip(landmarks, ellipses, flags.tolist(), strict=True)
        )

    def _doubts(self, landmarks: tuple[FoundLandmark, ...]) -> list[str]:
        if self.manifest.calibration is None:
            return ["the model was exported without validation films, so it gives no ellipses"]
        if np.mean([each.review for each in landmarks]) > _MANY_TO_REVIEW:
            return [
                "most landmarks are in doubt; the model expects an upright lateral "
                "cephalogram that faces right, with bone light on dark"
            ]
        return []
