"""The labels that a benchmark's runs are scored against."""

from typing import Any

from mmengine import Config, DefaultScope
from mmpose.registry import DATASETS

from cjl_mm.datasets import FilmDataset


class Labels:
    """A cache of datasets, because reading one takes far longer than scoring a run on it."""

    def __init__(self) -> None:
        self._datasets: dict[str, FilmDataset] = {}

    def dataset(self, cfg: Config, split: str) -> FilmDataset:
        """Return one split of a config's test dataset, without a pipeline."""
        settings: dict[str, Any] = dict(cfg.test_dataloader.dataset, split=split, pipeline=[])
        if (key := repr(sorted(settings.items()))) not in self._datasets:
            with DefaultScope.overwrite_default_scope("mmpose"):
                self._datasets[key] = DATASETS.build(settings)
        return self._datasets[key]
