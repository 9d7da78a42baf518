"""Codecs, which turn landmarks into training targets and a network's maps into landmarks."""

import cjl_mm.compat  # noqa: F401
from cjl_mm.codecs.contour_heatmap import ContourHeatmap
from cjl_mm.codecs.disc_offset import DiscOffset, Votes, vote
from cjl_mm.codecs.grid import Grid, require_multiple

__all__ = ["ContourHeatmap", "DiscOffset", "Grid", "Votes", "require_multiple", "vote"]
