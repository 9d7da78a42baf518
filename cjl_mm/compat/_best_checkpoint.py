"""Tell ``CheckpointHook`` which way our figures improve, so that ``save_best`` needs no ``rule``.

This can go when a metric can declare that itself.
"""

from mmengine.hooks import CheckpointHook


def declare_better_directions() -> None:
    """Make a lower MRE and a higher SDR count as better."""
    CheckpointHook._default_less_keys.append("MRE")
    CheckpointHook._default_greater_keys.append("SDR@")
