"""Let ``ConcatDataset`` join datasets of films, whose lists of absent devices differ.

It refuses datasets unless all their meta information is equal. This can go when it merges it.
"""

from collections.abc import Sequence
from typing import Any

from mmengine.dataset import ConcatDataset

_plain_init = ConcatDataset.__init__


def ignore_absent_devices() -> None:
    """Add ``absent`` to the ``ignore_keys`` of every ``ConcatDataset``."""
    ConcatDataset.__init__ = _init


def _init(
    self: Any,
    datasets: Any,
    lazy_init: bool = False,
    ignore_keys: str | Sequence[str] | None = None,
) -> None:
    ignored = [ignore_keys] if isinstance(ignore_keys, str) else list(ignore_keys or ())
    _plain_init(self, datasets, lazy_init, [*ignored, "absent"])
