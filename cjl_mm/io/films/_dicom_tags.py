"""What a DICOM header says of a film's pixels. An optional tag that makes no sense is ignored."""

import math
from contextlib import suppress
from typing import Any

from pydicom import Dataset

from cjl_mm.notices import Notice

_MAGNIFICATION = "EstimatedRadiographicMagnificationFactor"


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """Return a tag's numbers, also with decimal commas, or none if it is absent or malformed."""
    with suppress(AttributeError, TypeError, ValueError):
        value = dataset.get_item(keyword).value
        if isinstance(value, bytes):  # pydicom has not parsed it yet
            value = value.decode("ascii").strip("\0 ").replace(",", ".").split("\\")
        found = [float(part) for part in ([value] if isinstance(value, float | int) else value)]
        return found if all(map(math.isfinite, found)) else []
    return []


def word(dataset: Dataset, keyword: str) -> str:
    """Return a coded tag in capitals, or an empty text if it is absent or malformed."""
    with suppress(Exception):  # pydicom's parsers share no error class
        return str(dataset.get(keyword) or "").strip().upper()
    return ""


def geometry(dataset: Dataset) -> dict[str, Any]:
    """Return the fields of ``Film`` that PS3.3 10.7.1 lets us fill."""
    in_patient = _x_y(dataset, "PixelSpacing") or _from_functional_groups(dataset)
    source = "ImagerPixelSpacing"
    if not (at_detector := _x_y(dataset, source)):
        at_detector = _x_y(dataset, source := "NominalScannedPixelSpacing")
    calibrated = word(dataset, "PixelSpacingCalibrationType")
    if in_patient and (calibrated or in_patient != at_detector):
        warning = None if calibrated or at_detector else Notice.of("unknown_calibration")
        return dict(spacing_mm=in_patient, spacing_source="PixelSpacing", spacing_warning=warning)
    if not at_detector:
        width, height = _x_y(dataset, "PixelAspectRatio") or (1, 1)
        return dict(pixel_aspect_ratio=height / width)
    match numbers(dataset, _MAGNIFICATION):
        case [factor] if factor > 0:
            spacing = at_detector[0] / factor, at_detector[1] / factor
            return dict(spacing_mm=spacing, spacing_source=f"{source} / {_MAGNIFICATION}")
    warning = Notice.of("spacing_at_detector")
    return dict(spacing_mm=at_detector, spacing_source=source, spacing_warning=warning)


def _from_functional_groups(dataset: Dataset) -> tuple[float, float] | None:
    for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        with suppress(Exception):  # absent, empty or malformed
            return _x_y(dataset[groups][0].PixelMeasuresSequence[0], "PixelSpacing")
    return None


def _x_y(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    """Return a pixel's size as (x, y). DICOM gives the distance between rows first."""
    match numbers(dataset, keyword):
        case [y, x] if x > 0 and y > 0:
            return x, y
    return None
