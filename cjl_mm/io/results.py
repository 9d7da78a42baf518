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
NO_SPACING = "the pixel spacing is unknown, so lengths are left out; give it with --spacing"


@dataclass(frozen=True)
class FoundLandmark:
    """A position in the film's pixels. ``ellipse`` is None if the model is not calibrated."""

    name: str
    x: float
    y: float
    ellipse: Ellipse | None = None
    review: bool = False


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
        fields = asdict(replace(self, contours=()))
        return RESULT_FORMAT.stamped({**fields, "measurements": measurements, "contours": contours})


def write_result(path: Path, result: Result) -> None:
    """Write a result as JSON, whole or not at all."""
    write_atomically(path, RESULT_FORMAT.dumps(result.to_dict()))


def read_result(path: Path) -> Result:
    """Read a result's JSON file."""
    with RESULT_FORMAT.reading(path) as stored:
        spacing = stored.get("spacing_mm")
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
        )


def _landmark(stored: dict[str, Any]) -> FoundLandmark:
    ellipse = Ellipse(**stored["ellipse"]) if stored.get("ellipse") else None
    x, y = float(stored["x"]), float(stored["y"])
    return FoundLandmark(str(stored["name"]), x, y, ellipse, bool(stored.get("review")))


def _contour(stored: dict[str, Any]) -> TracedContour:
    points = tuple((float(x), float(y)) for x, y in stored["points"])
    return TracedContour(str(stored["name"]), points, bool(stored.get("seen", True)))
