"""What the detector says about one film, and its JSON file."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cjl_mm._versioned_json import JsonFormat
from cjl_mm.anatomy import Measured
from cjl_mm.exceptions import LabelError
from cjl_mm.imaging import Ellipse
from cjl_mm.io.atomic import write_atomically

FORMAT_VERSION = 1
RESULT_FORMAT = JsonFormat(
    "result of `cjl predict`", FORMAT_VERSION, LabelError, "move it away", indent=1
)
CORRECTED = "corrected"
NO_SPACING = "the pixel spacing is unknown, so lengths are left out; give it with --spacing"


@dataclass(frozen=True)
class FoundLandmark:
    """A position in the film's pixels.

    Args:
        ellipse: None for a point that is unseen or corrected, or whose model is not calibrated.
        review: Whether it should be checked by eye.
        seen: False if it is off the film or hidden. The position is then a guess.
        origin: ``model``, or ``corrected`` if a person placed it.
        predicted: The model's own point, beside a correction.
    """

    name: str
    x: float
    y: float
    ellipse: Ellipse | None = None
    review: bool = False
    seen: bool = True
    origin: str = "model"
    predicted: "FoundLandmark | None" = None


@dataclass(frozen=True)
class RulerReading:
    """Two points on a film's ruler, in its pixels, and the millimetres between them."""

    start: tuple[float, float]
    end: tuple[float, float]
    mm: float

    def spacing(self, pixel_aspect_ratio: float = 1) -> tuple[float, float]:
        """Return the (x, y) millimetres to a pixel that follow from it."""
        dx, dy = np.subtract(self.end, self.start)
        spacing = self.mm / float(np.hypot(dx, dy * pixel_aspect_ratio))
        return round(spacing, 6), round(spacing * pixel_aspect_ratio, 6)


@dataclass(frozen=True)
class StatedSpacing:
    """A film's (x, y) millimetres to a pixel, where they come from, and the warnings about them."""

    mm: tuple[float, float] | None
    source: str | None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class TracedContour:
    """An outline of bone or skin, as an open polyline in the film's pixels.

    If it is not ``seen``, its points are a guess from the landmarks.
    """

    name: str
    points: tuple[tuple[float, float], ...]
    seen: bool = True


@dataclass(frozen=True)
class Result:
    """What ``Detector`` finds on one film. ``result["S"]`` is a landmark by name."""

    image: str | None
    width: int
    height: int
    model: str
    spacing_mm: tuple[float, float] | None
    spacing_source: str | None
    landmarks: tuple[FoundLandmark, ...]
    measurements: tuple[Measured, ...] = ()
    warnings: tuple[str, ...] = ()
    image_sha256: str | None = None
    contours: tuple[TracedContour, ...] = ()
    pixel_aspect_ratio: float = 1  # height over width, where no spacing tells it
    path: str | None = field(default=None, compare=False)  # the film's, from a batch's folder
    ruler: RulerReading | None = None  # what the detector read, if the spacing was to come from it
    calibration: RulerReading | None = None  # a person's, which decides the spacing
    before_calibration: StatedSpacing | None = None
    reviewed: bool = False

    @property
    def is_edited(self) -> bool:
        """Whether a person has corrected a landmark, or marked the result as reviewed."""
        return self.reviewed or any(point.origin == CORRECTED for point in self.landmarks)

    @property
    def pixel_shape(self) -> tuple[float, float]:
        """A pixel's width and height: in millimetres if the spacing is known."""
        return self.spacing_mm or (1, self.pixel_aspect_ratio)

    def shows(self, x: float, y: float) -> bool:
        """Tell whether a position lies on the film."""
        return -0.5 <= x <= self.width - 0.5 and -0.5 <= y <= self.height - 0.5

    def __getitem__(self, name: str) -> FoundLandmark:
        return {landmark.name: landmark for landmark in self.landmarks}[name]

    @property
    def points(self) -> np.ndarray:
        """The (K, 2) positions, in the order of ``landmarks``."""
        return np.array([(landmark.x, landmark.y) for landmark in self.landmarks])

    def to_dict(self) -> dict[str, Any]:
        """Return the result as its JSON file holds it."""
        measurements = [measurement.to_dict() for measurement in self.measurements]
        contours = [dict(vars(contour)) for contour in self.contours]  # asdict copies each number
        fields = asdict(replace(self, contours=(), measurements=()))
        return RESULT_FORMAT.stamped({**fields, "measurements": measurements, "contours": contours})


def write_result(path: Path, result: Result) -> None:
    """Write a result as JSON, whole or not at all."""
    write_atomically(path, RESULT_FORMAT.dumps(result.to_dict()))


def read_result(path: str | Path) -> Result:
    """Read a result's JSON file."""
    with RESULT_FORMAT.reading(path) as stored:
        spacing = stored.get("spacing_mm")
        before = stored.get("before_calibration")
        return Result(
            image=stored["image"],
            width=stored["width"],
            height=stored["height"],
            model=stored["model"],
            spacing_mm=(float(spacing[0]), float(spacing[1])) if spacing else None,
            spacing_source=stored.get("spacing_source"),
            landmarks=tuple(map(_landmark, stored["landmarks"])),
            measurements=tuple(map(Measured.from_dict, stored.get("measurements", ()))),
            warnings=tuple(stored.get("warnings", ())),
            image_sha256=stored.get("image_sha256"),
            contours=tuple(map(_contour, stored.get("contours", ()))),
            pixel_aspect_ratio=float(stored.get("pixel_aspect_ratio", 1)),
            path=stored.get("path"),
            ruler=_ruler(stored.get("ruler")),
            calibration=_ruler(stored.get("calibration")),
            before_calibration=before
            and StatedSpacing(
                before["mm"] and tuple(before["mm"]), before["source"], tuple(before["warnings"])
            ),
            reviewed=bool(stored.get("reviewed")),
        )


def _landmark(stored: dict[str, Any]) -> FoundLandmark:
    ellipse = Ellipse(**stored["ellipse"]) if stored.get("ellipse") else None
    x, y = float(stored["x"]), float(stored["y"])
    return FoundLandmark(
        str(stored["name"]),
        x,
        y,
        ellipse,
        review=bool(stored.get("review")),
        seen=bool(stored.get("seen", True)),
        origin=str(stored.get("origin", "model")),
        predicted=_landmark(stored["predicted"]) if stored.get("predicted") else None,
    )


def _ruler(stored: dict[str, Any] | None) -> RulerReading | None:
    if not stored:
        return None
    start, end = ((float(x), float(y)) for x, y in (stored["start"], stored["end"]))
    return RulerReading(start, end, float(stored["mm"]))


def _contour(stored: dict[str, Any]) -> TracedContour:
    points = tuple((float(x), float(y)) for x, y in stored["points"])
    return TracedContour(str(stored["name"]), points, bool(stored.get("seen", True)))
