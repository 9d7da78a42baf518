"""From a film to its landmarks and measurements."""

import math
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Verdict, analyse, spacing_warnings
from cjl_mm.exceptions import FilmError
from cjl_mm.imaging import Ellipse, Estimate, rms_radius, size_of
from cjl_mm.inference._contours import trace_contours, tracer_for
from cjl_mm.inference.locator import Location, Locator
from cjl_mm.inference.runtime import open_runtime
from cjl_mm.io import (
    NO_SPACING,
    Film,
    FoundLandmark,
    Result,
    TracedContour,
    film_from_array,
    read_film,
    read_model_folder,
    sha256_of,
)
from cjl_mm.resources import SHIPPED_MODEL_DIR

_TWO_SKULLS = "the picture shows two skulls; check that all points lie on one"


class Detector:
    """Find landmarks, measurements and outlines on films, as in ``Detector()("film.jpg")``.

    Args:
        model: A model folder from ``cjl export``; by default the one in the package.
        device: ``cpu`` runs on ONNX Runtime. ``cuda`` or ``cuda:N`` run on torch, and so does
            ``torch``, on the CPU.
    """

    def __init__(self, model: str | Path | None = None, device: str = "cpu") -> None:
        self.folder = folder = Path(model or SHIPPED_MODEL_DIR).expanduser()
        self.manifest = read_model_folder(folder)
        self.schema = self.manifest.schema
        self.locator = Locator(self.manifest, open_runtime(folder, self.manifest, device))
        self.tracer = tracer_for(folder, self.schema)

    def __call__(
        self, film: str | Path | np.ndarray, spacing: float | None = None, force: bool = False
    ) -> Result:
        """Analyse a path or an image array. ``spacing`` is its millimetres to a pixel.

        An image that is not a lateral cephalogram raises ``FilmError``, unless ``force`` is set.
        """
        if isinstance(film, np.ndarray):
            return self.detect(film_from_array(film), None, spacing, force)
        return self.detect(read_film(film), Path(film), spacing, force)

    def detect(
        self,
        film: Film,
        path: Path | None = None,
        spacing: float | None = None,
        force: bool = False,
    ) -> Result:
        """Analyse a film that is already read. ``path`` gives the result its name and digest."""
        if spacing is not None:
            if not 0 < spacing < math.inf:
                raise ValueError(f"spacing must be a positive number of millimetres, not {spacing}")
            film = Film(film.pixels, (spacing, spacing * film.pixel_aspect_ratio), "--spacing")
        location, has_neighbour = self.locator.locate(film)
        if has_neighbour and not force:
            raise FilmError(f"{path or 'the array'}: shows two skulls; crop the picture to one")
        if location.verdict is Verdict.FOREIGN and not force:
            raise FilmError(
                f"{path or 'the array'}: does not look like a lateral cephalogram; "
                "pass --force to go on"
            )
        estimate = location.estimate
        if convention := self.manifest.convention:
            estimate = estimate._replace(points=convention(estimate.points))
        landmarks = self._describe(estimate)
        if location.verdict is not Verdict.USUAL:
            landmarks = tuple(
                replace(landmark, ellipse=None, review=True) for landmark in landmarks
            )
        points = estimate.points.round(2)
        ellipses = [landmark.ellipse for landmark in landmarks if landmark.ellipse]
        warnings = [
            film.spacing_warning if film.spacing_mm else NO_SPACING,
            *spacing_warnings(self.schema, points, film.spacing_mm),
            *self._plausibility_warnings(location),
            _TWO_SKULLS if has_neighbour else None,
        ]
        contours: tuple[TracedContour, ...] = ()
        if self.tracer:
            trusted = location.verdict is not Verdict.FOREIGN
            positive = replace(film, pixels=~film.pixels) if location.orientation.invert else film
            # The outlines are drawn for the model's own convention, not for a clinic's.
            own_points = location.estimate.points.round(2)
            contours = trace_contours(self.tracer, positive, self.schema, own_points, trusted)
        width, height = size_of(film.pixels)
        return Result(
            image=path.name if path else None,
            width=width,
            height=height,
            model=self.manifest.name,
            spacing_mm=film.spacing_mm,
            spacing_source=film.spacing_source,
            landmarks=landmarks,
            measurements=analyse(
                self.schema, points, film.spacing_mm, ellipses, film.pixel_aspect_ratio
            ),
            warnings=tuple(filter(None, warnings)),
            image_sha256=sha256_of(path) if path else None,
            contours=contours,
            pixel_aspect_ratio=film.pixel_aspect_ratio,
        )

    def _describe(self, estimate: Estimate) -> tuple[FoundLandmark, ...]:
        positions = zip(self.schema.names, estimate.points.round(2).tolist(), strict=True)
        landmarks = tuple(FoundLandmark(name, x, y) for name, (x, y) in positions)
        calibration = self.manifest.calibration
        if calibration is None:
            return landmarks
        ellipses = map(Ellipse.from_matrix, calibration.regions(estimate.covariances))
        flags = calibration.needs_review(estimate.covariances / rms_radius(estimate.points) ** 2)
        return tuple(
            replace(landmark, ellipse=Ellipse(*np.round(astuple(ellipse), 2).tolist()), review=flag)
            for landmark, ellipse, flag in zip(landmarks, ellipses, flags.tolist(), strict=True)
        )

    def _plausibility_warnings(self, location: Location) -> Iterator[str]:
        if location.verdict is Verdict.UNUSUAL:
            yield "this film is unlike those that the model knows; check every landmark"
        if location.verdict is Verdict.FOREIGN:
            yield "this does not look like a lateral cephalogram; do not trust the results"
        if how := location.orientation.describe():
            yield f"the film is {how}; positions are in its own pixels"
        if self.manifest.calibration is None:
            yield "the model was exported without validation films, so it gives no ellipses"
