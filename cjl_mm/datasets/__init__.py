"""MMPose datasets of films, the protocols that split them, and the steps of their pipelines.

A *film* is one X-ray or other image, and a *view* is the network input that is made from it. The
*RMS radius* is the root mean square distance of a film's landmarks from their centre. It serves as
a unit of length that needs no pixel spacing.
"""

import cjl_mm.compat  # noqa: F401
from cjl_mm.datasets.atlas_dataset import AtlasDataset
from cjl_mm.datasets.base import FilmDataset, dataset_meta, pose_metainfo, reference_points
from cjl_mm.datasets.label_dataset import LabelDataset
from cjl_mm.datasets.outline_targets import fit_tracer
from cjl_mm.datasets.protocol_dataset import ProtocolDataset
from cjl_mm.datasets.protocols import PROTOCOLS, Protocol, load_protocol, select_films, without
from cjl_mm.datasets.transforms import (
    TRAINED_SIZE,
    DegradeFilm,
    FitView,
    LoadFilm,
    PackFilm,
    RandomDamage,
    RandomDegradation,
    RandomOverlay,
    RandomPatches,
    RandomView,
    RandomWarp,
    XrayAppearance,
)
from cjl_mm.datasets.variants import (
    LEAVE_ONE_DEVICE_OUT,
    ON_TARGETS,
    UNLABELLED,
    name_and_variants,
)

__all__ = [
    "LEAVE_ONE_DEVICE_OUT",
    "ON_TARGETS",
    "PROTOCOLS",
    "TRAINED_SIZE",
    "UNLABELLED",
    "AtlasDataset",
    "DegradeFilm",
    "FilmDataset",
    "FitView",
    "LabelDataset",
    "LoadFilm",
    "PackFilm",
    "Protocol",
    "ProtocolDataset",
    "RandomDamage",
    "RandomDegradation",
    "RandomOverlay",
    "RandomPatches",
    "RandomView",
    "RandomWarp",
    "XrayAppearance",
    "dataset_meta",
    "fit_tracer",
    "load_protocol",
    "name_and_variants",
    "pose_metainfo",
    "reference_points",
    "select_films",
    "without",
]
