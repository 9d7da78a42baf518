"""Pipeline steps that load a film, make the network input from it, augment it and pack it."""

from cjl_mm.datasets.transforms.appearance import DegradeFilm, RandomDegradation, XrayAppearance
from cjl_mm.datasets.transforms.damage import RandomDamage
from cjl_mm.datasets.transforms.loading import LoadFilm, PackFilm
from cjl_mm.datasets.transforms.patches import RandomOverlay, RandomPatches
from cjl_mm.datasets.transforms.views import TRAINED_SIZE, FitView, RandomView, RandomWarp

__all__ = [
    "TRAINED_SIZE",
    "DegradeFilm",
    "FitView",
    "LoadFilm",
    "PackFilm",
    "RandomDamage",
    "RandomDegradation",
    "RandomOverlay",
    "RandomPatches",
    "RandomView",
    "RandomWarp",
    "XrayAppearance",
]
