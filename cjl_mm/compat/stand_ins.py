"""Stand-ins for modules that MMPose imports at start-up but CJL never calls.

A module that is installed and works is left alone.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NoReturn


class StandIn(ModuleType):
    """A module with every attribute, so that imports succeed. Calling one says what to install."""

    def __init__(self, name: str, package: str) -> None:
        super().__init__(name)
        self.__spec__ = ModuleSpec(name, loader=None, is_package=True)
        self.__path__ = []
        self._package = package

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)

        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise ImportError(f"{self.__name__}.{attribute} needs {self._package}; install it")

        # A class, because MMPose also uses these names in type annotations.
        return type(attribute, (), {"__new__": refuse})


def install_stand_ins() -> None:
    """Put a ``StandIn`` in the place of each such module that is missing or broken."""
    # This can go when mmpose.models imports mmcv.ops lazily.
    if find_spec("mmcv._ext") is None:
        _stand_in("the full mmcv, not mmcv-lite", "mmcv._ext")

    # This can go when MMPose's RTMO head imports mmdet lazily.
    if find_spec("mmdet") is None:
        _stand_in("mmdet", "mmdet", "mmdet.utils")

    # This can go when xtcocotools has wheels for NumPy 2 and for Python 3.12 and later.
    if find_spec("xtcocotools") is None:
        modules = ["xtcocotools", "xtcocotools.coco", "xtcocotools.cocoeval", "xtcocotools.mask"]
        _stand_in("xtcocotools", *modules)
    else:
        try:
            import_module("xtcocotools._mask")
        except (ImportError, ValueError):
            _stand_in("an xtcocotools that was built for this NumPy", "xtcocotools._mask")


def _stand_in(package: str, *names: str) -> None:
    for name in names:
        sys.modules[name] = StandIn(name, package)
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(import_module(parent), child, sys.modules[name])
