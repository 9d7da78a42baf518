"""Files that LabelMe opens, so that predictions can be corrected and trained on."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cjl_mm._limits import load_json, read_bounded
from cjl_mm.io import LABELME_ORIGIN, Result, write_atomically
from cjl_mm.reporting.png import write_png


def write_labelme(path: Path, film: np.ndarray, result: Result) -> None:
    """Write LabelMe's JSON, beside an 8-bit PNG because it reads neither DICOM nor 16 bits."""
    picture = path.with_suffix(".png")
    write_png(picture, Image.fromarray(film), result)
    shapes: list[dict[str, Any]] = [
        dict(
            label=landmark.name,
            points=[[round(landmark.x + LABELME_ORIGIN, 2), round(landmark.y + LABELME_ORIGIN, 2)]],
            group_id=None,
            description="flagged for review" if landmark.review else "",
            shape_type="point",
            flags={},
        )
        for landmark in result.landmarks
        if landmark.seen
    ]
    stored: dict[str, Any] = dict(
        version="5.0.0",
        flags={},
        shapes=shapes,
        imagePath=picture.name,
        imageData=None,
        imageHeight=result.height,
        imageWidth=result.width,
        spacing_mm=result.spacing_mm,  # LabelMe keeps the keys that it does not know
    )
    write_atomically(path, json.dumps(stored, indent=1) + "\n")


def update_labelme_spacing(path: Path, result: Result) -> None:
    """Give an existing file the result's spacing, and leave its points as they are."""
    with suppress(ValueError, AttributeError):  # reading its labels will name the damage
        stored = load_json(read_bounded(path))
        spacing = result.spacing_mm and list(result.spacing_mm)
        if stored.get("spacing_mm") != spacing:
            write_atomically(path, json.dumps({**stored, "spacing_mm": spacing}, indent=1) + "\n")
