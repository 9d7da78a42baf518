"""Keep the metric's hundreds of figures out of the one-line summary."""

from typing import Any

from mmengine.runner import LogProcessor
from mmpose.registry import LOG_PROCESSORS

_BREAKDOWNS = ("domain/", "device/", "landmark/")


@LOG_PROCESSORS.register_module()
class BriefLogProcessor(LogProcessor):
    """Log overall figures only. The breakdowns are in the metric's tables and in ``--out``."""

    def _collect_scalars(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        scalars = super()._collect_scalars(*args, **kwargs)
        return {
            key: value
            for key, value in scalars.items()
            if not any(word in key for word in _BREAKDOWNS)
        }
