"""Run a benchmark's trained models again on a few films, to see their maps."""

from collections.abc import Sequence

import numpy as np
import torch
from mmengine import DefaultScope
from mmengine.dataset import pseudo_collate
from mmengine.runner import load_checkpoint
from mmpose.registry import DATASETS, MODELS

from cjl_mm.benchmark._run_folder import Run
from cjl_mm.engine import draw_sample, keep_maps
from cjl_mm.scoring import Comparison


def draw_with_maps(
    folds: Sequence[Run], split: str, films: Sequence[Comparison]
) -> list[np.ndarray] | None:
    """Draw each film by the first fold that tested it. Without the checkpoints, return None."""
    if not all(run.checkpoint_path.exists() for run in folds):
        return None
    pictures: dict[str, np.ndarray] = {}
    for run in folds:
        wanted = {(film.image, film.domain) for film in films if film.image not in pictures}
        samples = run.labels.dataset(run.cfg, split).data_list
        indices = [it["id"] for it in samples if (it["img_path"], it["domain"]) in wanted]
        if indices:
            pictures |= _draw(run, split, indices)
    return [pictures[film.image] for film in films]


@torch.no_grad()
def _draw(run: Run, split: str, indices: list[int]) -> dict[str, np.ndarray]:
    with DefaultScope.overwrite_default_scope("mmpose"):
        model = MODELS.build(run.cfg.model).eval()
        dataset = DATASETS.build(dict(run.cfg.test_dataloader.dataset, split=split))
    load_checkpoint(model, str(run.checkpoint_path), "cpu")
    keep_maps(model)
    samples = [model.test_step(pseudo_collate([dataset[index]]))[0] for index in indices]
    return {sample.img_path: draw_sample(sample, dataset.schema, pen=3) for sample in samples}
