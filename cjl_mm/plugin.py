"""Importing this module registers every component with MMPose."""

import pkgutil
from importlib import import_module

import cjl_mm.compat  # noqa: F401

for _layer in ("datasets", "codecs", "models", "evaluation", "engine"):
    _package = import_module(f"cjl_mm.{_layer}")
    for _module in pkgutil.walk_packages(_package.__path__, f"{_package.__name__}."):
        import_module(_module.name)
