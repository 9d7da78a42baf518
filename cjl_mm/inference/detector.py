"""From a film to its landmarks and measurements."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
from PIL import Image

from cjl_mm.anatomy import Schema, Verdict
from cjl_mm.anatomy.extending import with_landmarks_of
from cjl_mm.anatomy.schema import with_report_fields
from cjl_mm.exceptions import FilmError, SchemaError
from cjl_mm.findings import measured, split_schema, trace_contours, tracer_for, with_findings
from cjl_mm.findings.measuring import awaits_confirmation
from cjl_mm.findings.outlines import as_scaled
from cjl_mm.imaging import Ellipse, Estimate, centre_of, rms_radius, size_of
from cjl_mm.inference.learning.features import FeatureNetwork, PreparedFilm
from cjl_mm.inference.learning.locating import locate
from cjl_mm.inference.locator import Detection, Location, Locator
from cjl_mm.inference.runtime import open_runtime
from cjl_mm.io import (
    Film,
    FoundLandmark,
    Manifest,
    Result,
    TracedContour,
    film_from_array,
    read_film,
    read_model_folder,
    sha256_of,
)
from cjl_mm.io.films.identity import KnownFilms
from cjl_mm.io.films.reader import pixels_of
from cjl_mm.io.hub import model_folder
from cjl_mm.io.lesson import FEATURES_FILE, Lesson, read_lesson
from cjl_mm.io.records.edits import scaling, stating
from cjl_mm.io.records.record import LEARNED, FilmFacts, Findings, Given, Noticed, Prediction
from cjl_mm.io.records.scale import Millimetres
from cjl_mm.resources import NO_MODEL_DIR

_LARGEST_SURE = 0.08  # RMS radii, about 3.5 mm: a learned point with a longer ellipse is flagged


class Detector:
    """Find landmarks, measurements and outlines on films, as in ``Detector()("film.jpg")``.

    Args:
        model: A model folder from ``cjl export`` or ``cjl adapt``, or ``hf:OWNER/NAME`` for one on
            the Hugging Face Hub; by default the one in the package.
        device: ``cpu`` runs on ONNX Runtime. ``cuda`` or ``cuda:N`` run on torch, and so does
            ``torch``, on the CPU.
        schema: Replaces the measurements, norms and reference planes that the model came with.
            It may also add landmarks.
        further: A schema from which only the additional landmarks are taken, with the
            measurements that use them. The model's own measurements stay as they are.
        threads: How many threads ONNX Runtime gives to one film; with 0, one for each core. 1 is
            faster if you analyse several films at a time.

    Attributes:
        name: The model's name, which is written into each result.
        network_landmarks: The names of the landmarks that the model's neural networks find.
            This is empty for a model that ``cjl adapt --model none`` has made.
        to_place: The names of the schema's landmarks that the model cannot find. A person places
            them in ``cjl review``.
        is_chosen: Whether ``model`` was given. Only then does a batch predict again the films that
            have results from another model.
        plain_schema: The schema without the measurements and norms that ``schema`` has changed.
        definitions: Those changed measurements, which are stored in each result so that it keeps
            them. None if no ``schema`` was given.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        device: str = "cpu",
        schema: Schema | None = None,
        further: Schema | None = None,
        threads: int = 0,
    ) -> None:
        self.folder = folder = model_folder(model)
        self.lesson = lesson = read_lesson(folder)
        self._features = FeatureNetwork(folder / FEATURES_FILE) if lesson else None
        if manifest := _manifest_of(folder, lesson):
            self.manifest = manifest
            self.locator = Locator(manifest, open_runtime(folder, manifest, device, threads))
        self.network_landmarks = manifest.schema.names if manifest else []
        source = lesson or manifest
        self.name = source.name if source else "none"
        own = _joined(source.schema if source else None, further, schema)
        self.schema = _with_analyses_of(schema, own, self.network_landmarks)
        found = {*self.network_landmarks, *(lesson.landmarks if lesson else ())}
        self.to_place = [name for name in own.names if name not in found]
        self.tracer = tracer_for(folder, self.schema)
        self.is_chosen = model is not None
        self.plain_schema, given = split_schema(self.schema, own)
        self.definitions = None if schema is None else given
        descriptions = "".join(map(sha256_of, sorted(folder.glob("*.json"))))
        self.sha256 = hashlib.sha256(descriptions.encode()).hexdigest()

    def __call__(
        self,
        film: str | Path | np.ndarray | Image.Image,
        spacing: Millimetres | str | None = None,
        force: bool = False,
        pixel_aspect: float | None = None,
    ) -> Result:
        """Analyse a path, an image array or a PIL image.

        Args:
            spacing: A pixel's size in millimetres, as one number or as (width, height). With
                "ruler" it is read from the ruler on the film.
            force: Analyse an image that does not look like the model's anatomy, which otherwise
                raises ``FilmError``. Also give the values of a skull that seems stretched.
            pixel_aspect: A pixel's height over its width, for a film that was resized.
        """
        if pixel_aspect is not None and not 0 < pixel_aspect < math.inf:
            raise ValueError(f"pixel_aspect must be a positive ratio, not {pixel_aspect}")
        if isinstance(film, np.ndarray | Image.Image):
            pixels = film if isinstance(film, np.ndarray) else pixels_of(film)
            path, facts = None, FilmFacts.of(decoded := film_from_array(pixels))
        else:
            decoded = read_film(path := Path(film))
            facts = FilmFacts.of(decoded, path.name, sha256_of(path))
        record = Result(facts, given=Given(aspect=pixel_aspect, definitions=self.definitions or ()))
        record = record if spacing is None else record.apply(scaling(spacing))
        result = self.detect(decoded, path, record, force)
        if force and awaits_confirmation(result):
            return measured(result.apply(stating(shape_confirmed=True)), self.plain_schema)
        return result

    def detect(
        self,
        film: Film,
        path: Path | None = None,
        record: Result | None = None,
        force: bool = False,
    ) -> Result:
        """Return a decoded film's record with this model's points, and their findings."""
        record = record or Result(
            FilmFacts.of(film), given=Given(definitions=self.definitions or ())
        )
        scaled = as_scaled(film, record)
        detection = self.locator.locate(scaled) if self.network_landmarks else None
        is_known = self._training_films().shows(film.pixels)
        prediction = Prediction(self.name, model_sha256=self.sha256, trained_on_film=is_known)
        if detection:
            if not force:
                _require_one_film(detection, path or "the array", self.schema)
            prediction = replace(
                prediction, landmarks=self._landmarks(detection), noticed=self._noticed(detection)
            )
        learned = self._learned(scaled, detection)
        prediction = replace(prediction, landmarks=(*prediction.landmarks, *learned))
        result = record.with_prediction(prediction)
        is_untouched = not (result.is_edited or result.given.accepted)
        contours = self._contours(scaled, detection) if detection and is_untouched else ()
        # A ruler that earlier points did not lead to is sought again.
        facts = replace(result.film, ruler_sought=bool(result.film.ruler_found))
        result = replace(result, film=facts, findings=Findings(contours=contours))
        return with_findings(result, self.plain_schema, self.tracer, film)

    def _training_films(self) -> KnownFilms:
        """Return the films that taught the networks, the convention or the learned landmarks."""
        films = list(self.lesson.trained_films) if self.lesson else []
        if self.network_landmarks:
            films += (*self.manifest.trained_films, *self.manifest.convention_films)
        return KnownFilms(films)

    def _landmarks(self, detection: Detection) -> tuple[FoundLandmark, ...]:
        estimate = detection.location.estimate
        if convention := self.manifest.convention:
            estimate = estimate._replace(points=convention(estimate.points))
        is_usual = detection.location.verdict is Verdict.USUAL
        return tuple(
            landmark
            if seen and is_usual
            else replace(landmark, ellipse=None, review=True, seen=seen)
            for landmark, seen in zip(
                self._describe(estimate), detection.seen.tolist(), strict=True
            )
        )

    def _learned(self, film: Film, detection: Detection | None) -> Iterator[FoundLandmark]:
        if not (self.lesson and self._features):
            return
        picture = prepare_film(film, detection.location if detection else None)
        points, regions = locate(self._features, self.lesson.regressors, picture)
        is_usual = not detection or detection.location.verdict is Verdict.USUAL
        anchors = detection.location.estimate.points if detection else points
        largest, size = _LARGEST_SURE * rms_radius(anchors), size_of(film.pixels)
        for name, point, region in zip(self.lesson.landmarks, points, regions, strict=True):
            seen = bool(np.all(np.abs(point - centre_of(size)) <= np.divide(size, 2)))
            if detection:  # what hides the nearest of the networks' landmarks may hide this one
                seen &= bool(detection.seen[np.linalg.norm(anchors - point, axis=1).argmin()])
            has_ellipse = seen and is_usual and np.isfinite(region).all()
            ellipse = Ellipse.from_matrix(region).rounded() if has_ellipse else None
            x, y = point.round(2).tolist()
            is_flagged = not ellipse or ellipse.major > largest
            yield FoundLandmark(name, x, y, ellipse, is_flagged, seen, LEARNED)

    def _contours(self, film: Film, detection: Detection) -> tuple[TracedContour, ...]:
        if self.tracer is None:
            return ()
        # The outlines are drawn for the model's own convention, not for a clinic's.
        (points, _), orientation, verdict = detection.location
        positive = replace(film, pixels=~film.pixels) if orientation.invert else film
        seen = detection.seen & (verdict is not Verdict.FOREIGN)
        further = (0, len(self.schema) - len(points))
        points = np.pad(points.round(2), (further, (0, 0)), constant_values=np.nan)
        return trace_contours(self.tracer, positive, self.schema, points, np.pad(seen, further))

    def _describe(self, estimate: Estimate) -> tuple[FoundLandmark, ...]:
        positions = zip(self.network_landmarks, estimate.points.round(2).tolist(), strict=True)
        landmarks = tuple(FoundLandmark(name, x, y) for name, (x, y) in positions)
        calibration = self.manifest.calibration
        if calibration is None:
            return landmarks
        radius = rms_radius(estimate.points)
        shared = radius * np.array(calibration.conventions or [0] * len(landmarks))
        regions = calibration.regions(estimate.covariances) + shared[:, None, None] ** 2 * np.eye(2)
        flags = calibration.needs_review(estimate.covariances / radius**2)
        return tuple(
            replace(
                point, ellipse=Ellipse.from_matrix(region).rounded(), review=flag, convention=own
            )
            for point, region, flag, own in zip(
                landmarks, regions, flags.tolist(), shared.round(2).tolist(), strict=True
            )
        )

    def _noticed(self, detection: Detection) -> Noticed:
        return Noticed(
            unusual_film=detection.location.verdict is Verdict.UNUSUAL,
            foreign_image=detection.location.verdict is Verdict.FOREIGN,
            reoriented=detection.location.orientation.describe() or "",
            no_ellipses=self.manifest.calibration is None,
            two_skulls=detection.has_neighbour,
        )


def prepare_film(film: Film, location: Location | None) -> PreparedFilm:
    """Prepare a film for learned landmarks, given what the model's networks have found on it."""
    if location is None:
        return PreparedFilm.of(film)
    positive = replace(film, pixels=~film.pixels) if location.orientation.invert else film
    return PreparedFilm.of(positive, location.estimate.points)


def schema_of_model(folder: Path) -> Schema | None:
    """Return a model folder's own schema. That of ``--model none`` has none."""
    source = (lesson := read_lesson(folder)) or _manifest_of(folder, lesson)
    return source.schema if source else None


def _manifest_of(folder: Path, lesson: Lesson | None) -> Manifest | None:
    """Read what describes a folder's networks, unless the model needs none."""
    is_none = folder.resolve() == NO_MODEL_DIR.resolve()
    needs_networks = len(lesson.regressors.anchors) if lesson else not is_none
    return read_model_folder(folder) if needs_networks else None


def _joined(*schemas: Schema | None) -> Schema:
    if not (given := [it for it in schemas if it]):
        raise SchemaError("without a model, the landmarks need names; give --landmarks or --schema")
    return reduce(with_landmarks_of, given)


def _with_analyses_of(given: Schema | None, own: Schema, of_networks: list[str]) -> Schema:
    """Return a model's schema with the measurements, planes and report fields of another."""
    if given is None:
        return own
    try:
        given = with_landmarks_of(given, own, but=of_networks)
        return replace(
            with_report_fields(own, given),
            measurements=given.measurements,
            planes=given.planes,
            definitions=given.definitions,
            registrations=given.registrations,
        )
    except SchemaError as error:
        raise SchemaError(f"{given.name} needs a landmark that the model lacks: {error}") from error


def _require_one_film(detection: Detection, name: object, schema: Schema) -> None:
    if detection.has_neighbour:
        raise FilmError(f"{name}: shows two films; crop the picture to one")
    if detection.location.verdict is Verdict.FOREIGN:
        raise FilmError(f"{name}: does not look like {schema.subject}; pass --force to go on")
