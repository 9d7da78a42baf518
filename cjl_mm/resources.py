"""Where the files that ship with the package lie."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

ASSETS_DIR = _PACKAGE / "assets"
DEFAULT_MODEL_DIR = ASSETS_DIR / "fast_model"  # of configs/cjl_fast.py
SHIPPED_MODEL_DIR = ASSETS_DIR / "model"  # of configs/cjl_shipped.py, the larger CJL
# A wheel holds the configs inside the package, a checkout beside it.
CONFIGS_DIR = (_PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent) / "configs"


def built_in_config(name: str | Path) -> Path | None:
    """Return the config that a name such as ``cjl_compact`` or ``baselines/afpf`` stands for."""
    path = CONFIGS_DIR / f"{name}.py"
    return path if path.is_file() else None
