"""Importing this module registers every component with MMPose."""

from cjl_mm import codecs, datasets, engine, evaluation, models  # noqa: F401
