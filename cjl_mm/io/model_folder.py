"""A model folder: ``model.json``, the weights, and ONNX graphs that point into the weights."""

import base64
import hashlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cjl_mm._versioned_json import JsonFormat
from cjl_mm.anatomy import TEMPLATE_SIZE, AverageFilm, Convention, Schema
from cjl_mm.exceptions import ModelError
from cjl_mm.imaging import Refinement, Size
from cjl_mm.io.atomic import write_atomically
from cjl_mm.scoring import Calibration

FORMAT_VERSION = 1
# A folder has the oldest version that holds it, so that an old release refuses only what it must.
_VERSION_WITH_CONVENTION, _VERSION_WITH_SEEN, _VERSION_WITH_CONTEXT = 2, 3, 4
_FORMAT = JsonFormat(
    "manifest", _VERSION_WITH_CONTEXT, ModelError, "copy or export the model again", indent=1
)
MANIFEST_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
FIRST_STAGE_FILE = "first_stage.onnx"
REFINER_FILE = "refiner.onnx"


@dataclass(frozen=True)
class Manifest:
    """The content of a model folder's ``model.json``. ``likeness`` is its average film."""

    name: str
    schema: Schema
    input_size: Size
    channels: int
    architecture: dict[str, Any]  # the config's ``model``, for the torch runtime
    refinement: Refinement | None = None
    calibration: Calibration | None = None
    likeness: AverageFilm | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    convention: Convention | None = None  # from `cjl adapt`
    tells_seen: bool = False  # whether the first stage predicts which landmarks it sees
    halves_films: bool = False  # before the area filter: faster, and 0.2 px or so different

    @property
    def files(self) -> list[str]:
        """The names of the folder's other files."""
        return [WEIGHTS_FILE, FIRST_STAGE_FILE, *([REFINER_FILE] if self.refinement else [])]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Describe a folder whose other files are already written."""
    stored: dict[str, Any] = dict(
        name=manifest.name,
        provenance=manifest.provenance,
        sha256={name: sha256_of(folder / name) for name in manifest.files},
        preprocessing=dict(input_size=manifest.input_size, channels=manifest.channels),
        refinement=manifest.refinement and asdict(manifest.refinement),
        calibration=manifest.calibration and asdict(manifest.calibration),
        likeness=manifest.likeness and _average_film_to_dict(manifest.likeness),
        schema=manifest.schema.to_dict(),
        architecture=manifest.architecture,
    )
    if manifest.halves_films:  # a release that ignores this is only slower
        stored["preprocessing"]["halves_films"] = True
    version = FORMAT_VERSION
    if manifest.convention:
        version = _VERSION_WITH_CONVENTION
        stored["convention"] = {key: it.tolist() for key, it in vars(manifest.convention).items()}
    if manifest.tells_seen:
        version, stored["tells_seen"] = _VERSION_WITH_SEEN, True
    if manifest.refinement and manifest.refinement.context_side:
        version = _VERSION_WITH_CONTEXT
    elif manifest.refinement:
        del stored["refinement"]["context_side"]
    write_atomically(folder / MANIFEST_FILE, replace(_FORMAT, version=version).dumps(stored))


def read_model_folder(folder: Path) -> Manifest:
    """Read the manifest, and check that the files are the ones that it describes."""
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise ModelError(
            f"{folder}: not a model folder, as it lacks {MANIFEST_FILE}; see `cjl export`"
        )
    with _FORMAT.reading(path) as stored:
        manifest = _parse(stored)
        digests = {name: stored["sha256"][name] for name in manifest.files}
    for name, digest in digests.items():
        if not (folder / name).is_file() or sha256_of(folder / name) != digest:
            raise ModelError(f"{folder / name}: missing or damaged; copy or export the model again")
    return manifest


def sha256_of(path: Path) -> str:
    """Return the SHA-256 digest of a file, in hexadecimal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _parse(stored: dict[str, Any]) -> Manifest:
    schema = Schema.from_dict(stored["schema"])
    width, height = stored["preprocessing"]["input_size"]
    refinement, calibration = stored["refinement"], stored["calibration"]
    if calibration:
        calibration = Calibration(
            tuple(map(float, calibration["scales"])), float(calibration["review_above"])
        )
        if len(calibration.scales) != len(schema):
            raise ValueError("the calibration does not fit the schema")
    return Manifest(
        name=stored["name"],
        schema=schema,
        input_size=(int(width), int(height)),
        channels=int(stored["preprocessing"]["channels"]),
        architecture=stored["architecture"],
        refinement=refinement and Refinement(**refinement),
        calibration=calibration,
        likeness=stored["likeness"] and _average_film_from_dict(stored["likeness"], len(schema)),
        provenance=stored["provenance"],
        convention=_convention_from_dict(stored.get("convention"), len(schema)),
        tells_seen=bool(stored.get("tells_seen")),
        halves_films=bool(stored["preprocessing"].get("halves_films")),
    )


def _convention_from_dict(stored: dict[str, Any] | None, landmarks: int) -> Convention | None:
    if stored is None:
        return None
    shape, offsets = np.array([stored["shape"], stored["offsets"]], float).reshape(2, landmarks, 2)
    return Convention(shape, offsets)


def _average_film_to_dict(known: AverageFilm) -> dict[str, Any]:
    template = base64.b64encode(known.template.tobytes()).decode()
    return dict(threshold=known.threshold, shape=known.shape.tolist(), template=template)


def _average_film_from_dict(stored: dict[str, Any], landmarks: int) -> AverageFilm:
    template = np.frombuffer(base64.b64decode(stored["template"]), np.uint8).reshape(TEMPLATE_SIZE)
    shape = np.array(stored["shape"], float).reshape(landmarks, 2)
    return AverageFilm(shape, template, float(stored["threshold"]))
