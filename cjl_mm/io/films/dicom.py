"""DICOM films, as PS3.3 C.11 has a viewer show them. pydicom and its plug-ins decode."""

import math
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_windowing

from cjl_mm.exceptions import FilmError
from cjl_mm.io.films.film import Film, film_from_array, require_workable_size

_VOLUME_MODALITIES = ("CT", "MR", "PT")


def read_dicom(path: Path) -> Film:
    """Read a DICOM film. No error quotes pydicom's, which may hold values from the header."""
    try:
        dataset = _open(path)
        film = film_from_array(_shown_values(dataset, path), path)
        return replace(film, **_spacing(dataset))
    except FilmError:
        raise
    except Exception as error:  # a damaged header can fail in any way
        raise FilmError(f"{path}: damaged or cut short; export the DICOM file again") from error


def _open(path: Path) -> pydicom.Dataset:
    dataset = pydicom.dcmread(path, force=True, defer_size=1 << 16)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little_endian = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    if "PixelData" not in dataset:
        raise FilmError(f"{path}: holds no image, or is cut short; export the film again")
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise FilmError(f"{path}: has {frames} frames; export the film alone")
    if dataset.get("Modality") in _VOLUME_MODALITIES and "ImagePositionPatient" in dataset:
        raise FilmError(f"{path}: a slice of a 3D series; export a lateral projection")
    require_workable_size(path, dataset.Columns, dataset.Rows)
    return dataset


def _shown_values(dataset: pydicom.Dataset, path: Path) -> np.ndarray:
    try:
        stored = dataset.pixel_array
    except RuntimeError as error:
        if dataset.file_meta.TransferSyntaxUID == uid.JPEGExtended12Bit and not find_spec(
            "libjpeg"
        ):
            raise FilmError(
                f"{path}: 12-bit lossy JPEG needs a GPL decoder; "
                "run: pip install pylibjpeg pylibjpeg-libjpeg"
            ) from error
        raise
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        return stored

    values = apply_modality_lut(stored, dataset)
    if dataset.get("VOILUTSequence"):
        values = _through_voi_lut(values, dataset)
    elif None not in (dataset.get("WindowCenter"), dataset.get("WindowWidth")):
        values = apply_windowing(values, dataset) if np.min(dataset.WindowWidth) > 1 else values
    # The two together say one thing, and mean one inversion.
    if (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE"
    ):
        return ~values if values.dtype == np.uint8 else -values.astype(np.float32)
    return values


def _through_voi_lut(values: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    """Apply the VOI table. pydicom's own wraps around on 8-bit ones of over 256 entries."""
    item = dataset.VOILUTSequence[0]
    entries, first, _ = item.LUTDescriptor
    table = item.LUTData
    if isinstance(table, bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        table = np.frombuffer(table, f"{order}u{len(table) // (entries or 1 << 16)}")
    return np.take(np.asarray(table, np.float32), np.round(values).astype(int) - first, mode="clip")


def _spacing(dataset: pydicom.Dataset) -> dict[str, Any]:
    """Return the fields of ``Film`` that PS3.3 10.7.1 lets us fill."""
    in_patient, of_imager, of_scanner = (
        _x_y(dataset.get(key))
        for key in ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")
    )
    at_detector = of_imager or of_scanner
    source = "ImagerPixelSpacing" if of_imager else "NominalScannedPixelSpacing"
    if in_patient and (in_patient != at_detector or dataset.get("PixelSpacingCalibrationType")):
        return dict(spacing_mm=in_patient, spacing_source="PixelSpacing")
    if not at_detector:
        return {}
    factor = float(dataset.get("EstimatedRadiographicMagnificationFactor") or 0)
    if 0 < factor < math.inf:
        source += " / EstimatedRadiographicMagnificationFactor"
        return dict(
            spacing_mm=(at_detector[0] / factor, at_detector[1] / factor), spacing_source=source
        )
    warning = (
        "lengths are at the detector, and so larger than in the patient; --spacing overrides them"
    )
    return dict(spacing_mm=at_detector, spacing_source=source, spacing_warning=warning)


def _x_y(stored: Any) -> tuple[float, float] | None:
    """Return a spacing as (x, y). DICOM gives the distance between rows first."""
    try:
        y, x = map(float, stored)
    except (TypeError, ValueError):
        return None
    return (x, y) if 0 < x < math.inf and 0 < y < math.inf else None
