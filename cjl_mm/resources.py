"""Where the files that ship with the package lie."""

from pathlib import Path

from cjl_mm.exceptions import ConfigError

_PACKAGE = Path(__file__).parent

ASSETS_DIR = _PACKAGE / "assets"
DEFAULT_MODEL_DIR = ASSETS_DIR / "fast_model"  # of configs/cjl_fast.py
SHIPPED_MODEL_DIR = ASSETS_DIR / "model"  # the research model, of configs/cjl_all_devices.py
NO_MODEL_DIR = ASSETS_DIR / "no_model"  # finds nothing, so that a person places every landmark
FEATURES_NETWORK = ASSETS_DIR / "features.onnx"  # of tools/make_features.py
# A wheel holds the configs inside the package, a checkout beside it.
CONFIGS_DIR = (_PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent) / "configs"


def built_in_config(name: str | Path) -> Path | None:
    """Return the config that a name such as ``cjl_compact`` or ``baselines/afpf`` stands for."""
    path = CONFIGS_DIR / f"{name}.py"
    return path if path.is_file() else None


def config_path(name: str) -> str:
    """Return the path of a built-in config, for the ``_base_`` of a config that can be moved."""
    if not (path := built_in_config(name.removesuffix(".py"))):
        raise ConfigError(f"{name}: no such config; the built-in ones are in {CONFIGS_DIR}")
    return path.resolve().as_posix()
