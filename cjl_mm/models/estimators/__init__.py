"""The second stage, and the plain modules that export and the torch runtime call."""

from cjl_mm.models.estimators._graphs import FirstStageGraph, RefinerGraph
from cjl_mm.models.estimators.patch_refiner import PatchRefiner
from cjl_mm.models.estimators.two_stage import TwoStageEstimator

__all__ = ["FirstStageGraph", "PatchRefiner", "RefinerGraph", "TwoStageEstimator"]
