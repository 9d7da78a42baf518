"""The labels that a benchmark's runs train on and are scored against."""

from functools import cache
from typing import Any

from mmengine import Config, DefaultScope
from mmpose.registry import DATASETS

from cjl_mm.datasets import FilmDataset, load_protocol


class Labels:
    """A cache of datasets, because reading one takes far longer than scoring a run on it."""

    def __init__(self) -> None:
        self._datasets: dict[str, FilmDataset] = {}
        self.protocol = cache(load_protocol)

    def dataset(self, cfg: Config, split: str) -> FilmDataset:
        """Return the films of a config's ``train``, ``val`` or ``test``, without a pipeline."""
        loader = cfg.train_dataloader if split == "train" else cfg.test_dataloader
        settings: dict[str, Any] = dict(loader.dataset, split=split, pipeline=[])
        if (key := repr(sorted(settings.items()))) not in self._datasets:
            with DefaultScope.overwrite_default_scope("mmpose"):
                self._datasets[key] = DATASETS.build(settings)
        return self._datasets[key]
