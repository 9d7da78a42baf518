"""Importing this module registers every component with MMPose."""

from cjl_mm import codecs, datasets, engine, evaluation, models  # noqa: F401
from cjl_mm.compat import accept_grey_views, draw_circles_of_any_radius

accept_grey_views()
draw_circles_of_any_radius()
