"""Where the files that ship with the package lie."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

ASSETS_DIR = _PACKAGE / "assets"
SHIPPED_MODEL_DIR = ASSETS_DIR / "model"
# A wheel holds the configs inside the package, a checkout beside it.
CONFIGS_DIR = (_PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent) / "configs"
