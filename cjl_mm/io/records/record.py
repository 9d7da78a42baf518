"""A film's record: facts of the film, a model's points, a person's entries, and what follows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from cjl_mm import __version__
from cjl_mm.anatomy import Measured, Measurement
from cjl_mm.imaging import Ellipse, size_of
from cjl_mm.io.films.film import Film
from cjl_mm.io.patients import Patient
from cjl_mm.io.records.scale import (
    RULER,
    GivenSpacing,
    Millimetres,
    RulerReading,
    Scale,
    in_both_axes,
)
from cjl_mm.notices import code_of

CORRECTED, LEARNED, PROPOSED = "corrected", "learned", "proposed"
_ENLARGEMENTS = (0.98, 1.35)  # of a cephalostat, with room for the error of reading

Polyline = tuple[tuple[float, float], ...]
Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)  # a folder keeps every film's in memory
class FoundLandmark:
    """A landmark's position, in pixels of the film.

    Args:
        ellipse: The region that holds the true position with 90 % probability. It is None for a
            point that is unseen or corrected, or whose model is not calibrated.
        review: Whether it should be checked by eye.
        seen: False if it is off the film or hidden. The position is then a guess.
        origin: ``model``; ``learned`` if the model has learned it from a few films; ``corrected``
            if a person placed it; or ``proposed`` if a person accepted the review page's proposal.
        predicted: For a corrected point, the landmark as the model had found it.
        convention: The part of the ellipse that allows for clinics placing this landmark
            differently, as a radius in pixels that was added in quadrature. It is the same on two
            films of a patient, so a comparison of them leaves it out.
        accepted: Whether a person has checked a flagged or proposed point, and left it where it is.
    """

    name: str
    x: float
    y: float
    ellipse: Ellipse | None = None
    review: bool = False
    seen: bool = True
    origin: str = "model"
    predicted: "FoundLandmark | None" = None
    convention: float = 0.0
    accepted: bool = False

    @property
    def is_given(self) -> bool:
        """Whether a person gave its position, by placing it or by accepting a proposal."""
        return self.origin in (CORRECTED, PROPOSED)

    @property
    def is_a_guess(self) -> bool:
        """Whether it is learned and flagged. Reviewing its film does not make it a label."""
        return self.origin == LEARNED and self.review and self.seen


def restored(landmark: FoundLandmark) -> FoundLandmark:
    """Return a landmark as it was before any correction."""
    return landmark.predicted or landmark


class Placement(NamedTuple):
    """Where a landmark lies, and whether it can be seen there."""

    x: float
    y: float
    seen: bool = True


@dataclass(frozen=True)
class TracedContour:
    """An outline of bone or skin, as an open polyline in the film's pixels.

    If it is not ``seen``, its points are a guess from the landmarks. Where unseen landmarks
    interrupt it, ``points`` is its longest part. A person may have ``hidden`` one that is wrong.
    """

    name: str
    points: Polyline
    seen: bool = True
    other_parts: tuple[Polyline, ...] = ()
    hidden: bool = False

    @property
    def seen_parts(self) -> tuple[Polyline, ...]:
        """The polylines that are to be drawn."""
        return (self.points, *self.other_parts) if self.seen and not self.hidden else ()


@dataclass(frozen=True)
class FilmFacts:
    """What is known of a film from its file alone.

    Args:
        image: Its name, with the subfolders between the input folder and the file.
        image_sha256: The digest of its file, which is the quick way to know it.
        pixels_sha256: The digest of its pixels, which survives a new header or a lossless encoding.
        earlier_sha256: The digests of the files that it had before it was saved again.
        path: Where the film was last seen, relative to the results folder.
        stated_aspect: A pixel's height over its width, where the file states no spacing.
        ruler_found: Its ruler, if ``ruler_sought`` and there is one.
    """

    image: str | None
    width: int
    height: int
    image_sha256: str | None = None
    pixels_sha256: str | None = None
    earlier_sha256: tuple[str, ...] = ()
    path: str | None = field(default=None, compare=False)
    stated_scale: Scale = field(default_factory=Scale)
    stated_aspect: float = 1.0
    ruler_sought: bool = False
    ruler_found: RulerReading | None = None

    @classmethod
    def of(cls, film: Film, image: str | None = None, sha256: str | None = None) -> "FilmFacts":
        """Describe a decoded film, whose file has this name and digest."""
        doubt = code_of(film.spacing_warning) if film.spacing_warning else None
        return cls(
            image,
            *size_of(film.pixels),
            sha256,
            film.pixels_sha256,
            stated_scale=Scale(film.spacing_mm, film.spacing_source, doubt),
            stated_aspect=float(film.pixel_aspect_ratio),
        )

    def had_file(self, sha256: str | None) -> bool:
        """Tell whether the film's file has this digest, or had it before."""
        return sha256 == self.image_sha256 or sha256 in self.earlier_sha256


@dataclass(frozen=True)
class Noticed:
    """What was noticed about a picture as its landmarks were found, or taken from labels.

    Args:
        reoriented: The film's orientation, such as "mirrored". It is empty for an upright film.
    """

    unusual_film: bool = False
    foreign_image: bool = False
    reoriented: str = ""
    no_ellipses: bool = False
    two_skulls: bool = False
    misplaced_labels: bool = False


@dataclass(frozen=True)
class Prediction:
    """A model's own points.

    Args:
        model_sha256: Tells two exports of one model apart.
        trained_on_film: Whether the model has learned from this very film, which flatters a score.
    """

    model: str = ""
    landmarks: tuple[FoundLandmark, ...] = ()
    noticed: Noticed = field(default_factory=Noticed)
    model_sha256: str | None = field(default=None, compare=False)
    trained_on_film: bool = False


@dataclass(frozen=True)
class Given:
    """Everything that a person has entered for a film: on the page, by a flag or in a table.

    Args:
        accepted: The flagged landmarks that were checked, and left where they are.
        proposed: Those of the ``corrections`` that are accepted proposals, and were not moved.
        calibration: A reading of the ruler by hand, which outranks every other scale.
        by_ruler: Whether the film's ruler is to outrank ``spacing``, if it can be read.
        spacing_row: The last value imported from a table of spacings, with its row's name.
        aspect: A pixel's height over its width, in place of the file's.
        shape_confirmed: Whether an image that seems stretched or foreign can be measured.
        rejected: Whether the film is unusable. It is then neither measured nor trained on.
        patient_as_imported: The details as last imported, to detect later changes to either copy.
        patient_rows: The film names of the table rows that were matched with this film.
        shown_analyses: Those that the review page and the PDF show. By default, the common set.
        definitions: Norms and measurements in place of the model's.
        other_warnings: Sentences that another program added.
    """

    corrections: Mapping[str, Placement] = field(default_factory=dict)
    accepted: frozenset[str] = frozenset()
    proposed: frozenset[str] = frozenset()
    calibration: RulerReading | None = None
    spacing: GivenSpacing | None = None
    by_ruler: bool = False
    spacing_row: GivenSpacing | None = None
    aspect: float | None = None
    shape_confirmed: bool = False
    reviewed: bool = False
    rejected: bool = False
    review_note: str = ""
    patient_details: Patient | None = None
    patient_as_imported: Mapping[str, Any] = field(default_factory=dict)
    patient_rows: tuple[str, ...] = ()
    shown_analyses: tuple[str, ...] = ()
    hidden_outlines: tuple[str, ...] = ()
    definitions: tuple[Measurement, ...] = ()
    other_warnings: tuple[str, ...] = ()


Edit = Callable[[Given], Given]


@dataclass(frozen=True)
class Basis:
    """The inputs of the findings. If a file's values differ from them, it was edited by hand."""

    points: dict[str, Placement]
    spacing_mm: tuple[float, float] | None
    pixel_aspect_ratio: float
    calibration: RulerReading | None
    release: str
    shape_confirmed: bool = False
    rejected: bool = False


@dataclass(frozen=True)
class Findings:
    """What follows from a record's other parts. ``findings.with_findings`` makes them.

    Args:
        is_plausible: False if the anatomy contradicts the scale.
    """

    measurements: tuple[Measured, ...] = ()
    contours: tuple[TracedContour, ...] = ()
    warnings: tuple[str, ...] = ()
    is_plausible: bool = True
    measured_from: Basis | None = field(default=None, compare=False)


class _FromPart(Generic[Value]):
    """An attribute of a result that one of its parts holds."""

    def __init__(self, path: str) -> None:
        self._get = attrgetter(path)

    def __get__(self, result: "Result | None", owner: type) -> Value:
        return self._get(result) if result else self  # type: ignore[return-value]


@dataclass(frozen=True)
class Result:
    """The landmarks and measurements of one film, with any corrections that a person has made.

    ``result["S"]`` is a landmark by name. The keys of its JSON file, such as ``landmarks``,
    ``measurements``, ``contours``, ``warnings`` and ``spacing_mm``, can be read as attributes.

    Args:
        film: The film's name, size and digests, and the pixel spacing that its file states.
        prediction: The model's own points.
        given: What a person has entered, such as corrections and the patient. ``apply`` changes it.
        findings: The measurements, outlines and warnings, which are computed from those three.
        is_copy: Whether ``cjl report`` wrote it, as a copy of a result or of labels.
        other_fields: What another program added to the file.
    """

    film: FilmFacts
    prediction: Prediction = field(default_factory=Prediction)
    given: Given = field(default_factory=Given)
    findings: Findings = field(default_factory=Findings)
    is_copy: bool = False
    other_fields: dict[str, Any] = field(default_factory=dict, compare=False)

    image = _FromPart[str | None]("film.image")
    path = _FromPart[str | None]("film.path")
    width = _FromPart[int]("film.width")
    height = _FromPart[int]("film.height")
    image_sha256 = _FromPart[str | None]("film.image_sha256")
    model = _FromPart[str]("prediction.model")
    model_sha256 = _FromPart[str | None]("prediction.model_sha256")
    calibration = _FromPart[RulerReading | None]("given.calibration")
    given_aspect = _FromPart[float | None]("given.aspect")
    shape_confirmed = _FromPart[bool]("given.shape_confirmed")
    reviewed = _FromPart[bool]("given.reviewed")
    rejected = _FromPart[bool]("given.rejected")
    review_note = _FromPart[str]("given.review_note")
    patient_details = _FromPart[Patient | None]("given.patient_details")
    patient_as_imported = _FromPart[Mapping[str, Any]]("given.patient_as_imported")
    shown_analyses = _FromPart[tuple[str, ...]]("given.shown_analyses")
    definitions = _FromPart[tuple[Measurement, ...]]("given.definitions")
    spacing_mm = _FromPart[tuple[float, float] | None]("scale.mm")
    spacing_source = _FromPart[str | None]("scale.source")
    ruler = _FromPart[RulerReading | None]("scale.ruler")
    measurements = _FromPart[tuple[Measured, ...]]("findings.measurements")
    contours = _FromPart[tuple[TracedContour, ...]]("findings.contours")
    warnings = _FromPart[tuple[str, ...]]("findings.warnings")
    measured_from = _FromPart[Basis | None]("findings.measured_from")

    def apply(self, *edits: Edit) -> "Result":
        """Return the result with a person's edits. ``with_findings`` then updates its values."""
        given = self.given
        for edit in edits:
            given = edit(given)
        return self if given == self.given else replace(self, given=given)

    def with_prediction(self, new: Prediction) -> "Result":
        """Return the result with another model's points. Those that a person accepted stay."""
        if self.reviewed:
            return self
        checked = self.given.accepted - self.given.corrections.keys()
        kept = (it for it in self.prediction.landmarks if it.name in checked)
        landmarks = {it.name: it for it in (*new.landmarks, *kept)}
        return replace(self, prediction=replace(new, landmarks=tuple(landmarks.values())))

    def without_outlines(self) -> "Result":
        """Return the result without its contours, which take most of its memory."""
        return (
            replace(self, findings=replace(self.findings, contours=())) if self.contours else self
        )

    @cached_property
    def landmarks(self) -> tuple[FoundLandmark, ...]:
        """The model's points, with a person's corrections in their place."""
        points = {it.name: it for it in self.prediction.landmarks}
        for name in self.given.accepted & points.keys():
            points[name] = replace(points[name], review=False, accepted=True)
        for name, (x, y, seen) in self.given.corrections.items():
            points[name] = FoundLandmark(name, x, y, None, False, seen, CORRECTED, points.get(name))
            if name in self.given.proposed:
                points[name] = replace(points[name], origin=PROPOSED, accepted=True)
        return tuple(points.values())

    @cached_property
    def scale(self) -> Scale:
        """The scale that counts: a calibration, the ruler, a given spacing, or else the file's."""
        below = self.uncalibrated_scale
        if not self.calibration:
            return below
        width, height = below.mm or (1, self.pixel_aspect_ratio)
        mm = self.calibration.spacing(height / width)
        return Scale(mm, "a person's calibration on the ruler", ruler=below.ruler)

    @property
    def uncalibrated_scale(self) -> Scale:
        """The scale that the film has without a person's calibration."""
        given, scale = self.given, self.film.stated_scale
        if given.spacing:
            scale = Scale(
                in_both_axes(given.spacing.mm, self.pixel_aspect_ratio), given.spacing.source
            )
        if scale.mm and given.aspect:
            scale = replace(scale, mm=in_both_axes(scale.mm[0], given.aspect))
        if ruler := self.film.ruler_found:
            width, height = scale.mm or (1, self.pixel_aspect_ratio)
            mm, (least, most) = ruler.spacing(height / width), _ENLARGEMENTS
            if given.by_ruler or (scale.is_at_detector and least < width / mm[0] < most):
                return Scale(mm, "the film's ruler", ruler=ruler)
        return scale

    @property
    def before_calibration(self) -> Scale | None:
        """The scale that a calibration has replaced."""
        return self.uncalibrated_scale if self.calibration else None

    @property
    def given_spacing(self) -> Millimetres | str | None:
        """The spacing that a person asked for, in millimetres or as "ruler"."""
        if self.given.by_ruler:
            return RULER
        return self.given.spacing.mm if self.given.spacing else None

    @property
    def pixel_aspect_ratio(self) -> float:
        """A pixel's height over its width, where no spacing tells it."""
        return self.given.aspect or self.film.stated_aspect

    @property
    def pixel_shape(self) -> tuple[float, float]:
        """A pixel's width and height: in millimetres if the spacing is known."""
        return self.spacing_mm or (1, self.pixel_aspect_ratio)

    @property
    def life_size(self) -> bool:
        """Whether it has a spacing that gives the lengths in the patient, and not larger ones."""
        return bool(self.scale.mm) and self.findings.is_plausible and not self.scale.is_at_detector

    @property
    def is_edited(self) -> bool:
        """Whether a person has corrected a landmark, or marked the result as reviewed."""
        return self.reviewed or bool(self.given.corrections)

    @property
    def is_reviewed_or_calibrated(self) -> bool:
        """Whether flags that are given for a whole folder must leave the film unchanged."""
        return self.reviewed or bool(self.calibration)

    @property
    def has_its_own_scale(self) -> bool:
        """Whether its ruler, its file or its row of a table gives it a trustworthy scale."""
        spacing, row = self.given.spacing, self.given.spacing_row
        is_its_own = self.ruler or not spacing or (row and row.mm == spacing.mm)
        return bool(is_its_own) and self.life_size and not self.scale.doubt

    @property
    def holds_work(self) -> bool:
        """Whether a person has corrected, checked, calibrated or described the film."""
        given = self.calibration, self.rejected, self.review_note, self.patient_details
        return self.is_edited or any(given) or bool(self.given.accepted or self.given.patient_rows)

    @property
    def basis(self) -> Basis:
        """The present inputs of the findings. ``measured_from`` has those that were used."""
        return Basis(
            {it.name: Placement(it.x, it.y, it.seen) for it in self.landmarks},
            self.spacing_mm,
            self.pixel_aspect_ratio,
            self.calibration,
            __version__,
            self.shape_confirmed,
            self.rejected,
        )

    def is_flagged(self, landmark: FoundLandmark) -> bool:
        """Tell whether one of its seen landmarks still needs a person's look."""
        return landmark.is_a_guess or (landmark.review and landmark.seen and not self.reviewed)

    def shows(self, x: float, y: float) -> bool:
        """Tell whether a position lies on the film."""
        return -0.5 <= x <= self.width - 0.5 and -0.5 <= y <= self.height - 0.5

    def __getitem__(self, name: str) -> FoundLandmark:
        return {landmark.name: landmark for landmark in self.landmarks}[name]

    @property
    def points(self) -> np.ndarray:
        """The (K, 2) positions, in the order of ``landmarks``."""
        return np.array([(landmark.x, landmark.y) for landmark in self.landmarks]).reshape(-1, 2)

    @classmethod
    def load(cls, path: str | Path) -> "Result":
        """Read a result's JSON file, of this release or of an earlier one."""
        from cjl_mm.io.records.storage import read_result  # which imports this module

        return read_result(path)

    def save(self, path: str | Path) -> None:
        """Write the result as JSON, whole or not at all."""
        from cjl_mm.io.records.storage import write_result

        write_result(Path(path), self)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as its JSON file holds it."""
        from cjl_mm.io.records.storage import as_fields

        return as_fields(self)
