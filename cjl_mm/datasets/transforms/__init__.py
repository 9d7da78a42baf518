"""Pipeline steps that load a film, choose a view of it, vary its appearance and pack it."""

from cjl_mm.datasets.transforms._degrade_film import DegradeFilm, RandomDegradation
from cjl_mm.datasets.transforms._random_damage import RandomDamage
from cjl_mm.datasets.transforms._random_overlay import RandomOverlay
from cjl_mm.datasets.transforms._random_warp import RandomWarp
from cjl_mm.datasets.transforms.appearance import XrayAppearance
from cjl_mm.datasets.transforms.fit_view import TRAINED_SIZE, FitView
from cjl_mm.datasets.transforms.load_film import LoadFilm
from cjl_mm.datasets.transforms.pack_film import PackFilm
from cjl_mm.datasets.transforms.random_patches import RandomPatches
from cjl_mm.datasets.transforms.random_view import RandomView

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
