"""Plan the training of a model from a set of labels, which is what ``cjl init`` does."""

from cjl_mm.planning.plan import Plan, plan_training
from cjl_mm.planning.project import write_project

__all__ = ["Plan", "plan_training", "write_project"]
