"""Install the stand-ins of ``cjl_mm.compat`` when a program first imports ``mmpose``.

Without a full mmcv and mmdet, ``mmpose.apis`` cannot be imported, and MMPose's scripts import it
before they read a config. ``cjl_mm.pth`` runs this module as Python starts, so it must stay light.
"""

import sys
from importlib import import_module


class _MMPoseWatcher:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        # It finds nothing itself: Python goes on to its usual finders.
        if name == "mmpose":
            import_module("cjl_mm.compat")


sys.meta_path.insert(0, _MMPoseWatcher())
