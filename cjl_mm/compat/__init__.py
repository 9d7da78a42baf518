"""Workarounds for faults of the MM packages.

Importing this package only lets MMPose be imported where that would fail, so it must not import
MMPose itself. Whatever changes how a library behaves waits for ``import cjl_mm.plugin``.
"""

from cjl_mm.compat.stand_ins import install_stand_ins

install_stand_ins()
