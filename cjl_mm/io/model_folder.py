"""A model folder: ``model.json``, the weights, and ONNX graphs that point into the weights."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from cjl_mm.anatomy import TEMPLATE_SIZE, AverageFilm, Convention, Schema
from cjl_mm.exceptions import ModelError
from cjl_mm.imaging import Refinement, Size
from cjl_mm.io.atomic import sha256_of, write_atomically
from cjl_mm.io.earlier_norms import upgraded_schema
from cjl_mm.io.films.identity import FilmIdentity
from cjl_mm.json_format import JsonFormat
from cjl_mm.scoring import Calibration

_FORMAT = JsonFormat("manifest", 4, ModelError, "copy or export the model again", indent=1)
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
    trained_films: tuple[FilmIdentity, ...] = ()
    convention_films: tuple[FilmIdentity, ...] = ()  # those that taught the convention

    @property
    def files(self) -> list[str]:
        """The names of the folder's other files."""
        return [WEIGHTS_FILE, FIRST_STAGE_FILE, *([REFINER_FILE] if self.refinement else [])]


class _Preprocessing(msgspec.Struct):
    input_size: Size
    channels: int
    halves_films: bool = False


class _StoredAverage(msgspec.Struct):
    threshold: float
    shape: list[tuple[float, float]]
    template: bytes


class _StoredConvention(msgspec.Struct):
    shape: list[tuple[float, float]]
    offsets: list[tuple[float, float]]


class _StoredManifest(msgspec.Struct):
    """``model.json``. Earlier folders lack the fields that have defaults."""

    name: str
    provenance: dict[str, Any]
    sha256: dict[str, str]
    preprocessing: _Preprocessing
    refinement: Refinement | None
    calibration: Calibration | None
    likeness: _StoredAverage | None
    schema: dict[str, Any]
    architecture: dict[str, Any]
    convention: _StoredConvention | None = None
    tells_seen: bool = False
    trained_films: tuple[FilmIdentity, ...] = ()
    convention_films: tuple[FilmIdentity, ...] = ()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Describe a folder whose other files are already written."""
    average = convention = None
    if known := manifest.likeness:
        average = _StoredAverage(known.threshold, known.shape.tolist(), known.template.tobytes())
    if learned := manifest.convention:
        convention = _StoredConvention(learned.shape.tolist(), learned.offsets.tolist())
    stored = _StoredManifest(
        manifest.name,
        manifest.provenance,
        {name: sha256_of(folder / name) for name in manifest.files},
        _Preprocessing(manifest.input_size, manifest.channels, manifest.halves_films),
        manifest.refinement,
        manifest.calibration,
        average,
        manifest.schema.to_dict(),
        manifest.architecture,
        convention,
        manifest.tells_seen,
        manifest.trained_films,
        manifest.convention_films,
    )
    fields = msgspec.to_builtins(stored, enc_hook=np.generic.item)
    write_atomically(folder / MANIFEST_FILE, _FORMAT.dumps(fields))


def read_model_folder(folder: Path) -> Manifest:
    """Read the manifest, and check that the files are the ones that it describes."""
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise ModelError(
            f"{folder}: not a model folder, as it lacks {MANIFEST_FILE}; see `cjl export`"
        )
    with _FORMAT.reading(path) as fields:
        manifest = _manifest(stored := msgspec.convert(fields, _StoredManifest))
        digests = {name: stored.sha256[name] for name in manifest.files}
    for name, digest in digests.items():
        if not (folder / name).is_file() or sha256_of(folder / name) != digest:
            raise ModelError(f"{folder / name}: missing or damaged; copy or export the model again")
    return manifest


def _manifest(stored: _StoredManifest) -> Manifest:
    schema = upgraded_schema(Schema.from_dict(stored.schema), "summary" in stored.schema)
    fitted = stored.calibration
    if fitted and {len(fitted.scales), len(fitted.conventions or schema)} != {len(schema)}:
        raise ValueError("the calibration does not fit the schema")

    def points(rows: list[tuple[float, float]]) -> np.ndarray:
        return np.reshape(rows, (len(schema), 2))

    average = convention = None
    if known := stored.likeness:
        template = np.frombuffer(known.template, np.uint8).reshape(TEMPLATE_SIZE)
        average = AverageFilm(points(known.shape), template, known.threshold)
    if stored.convention:
        convention = Convention(points(stored.convention.shape), points(stored.convention.offsets))
    return Manifest(
        name=stored.name,
        schema=schema,
        architecture=stored.architecture,
        refinement=stored.refinement,
        calibration=stored.calibration,
        likeness=average,
        provenance=stored.provenance,
        convention=convention,
        tells_seen=stored.tells_seen,
        trained_films=stored.trained_films,
        convention_films=stored.convention_films,
        **msgspec.structs.asdict(stored.preprocessing),
    )
