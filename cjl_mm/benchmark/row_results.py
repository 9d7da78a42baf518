"""The results of one row of a benchmark: its predictions, and what its model costs to run."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from mmengine import Config, DefaultScope
from mmengine.dataset import pseudo_collate
from mmengine.runner import load_checkpoint
from mmpose.registry import DATASETS, MODELS
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from cjl_mm.anatomy import Schema
from cjl_mm.scoring import Comparison, along_and_across, normalised_spacing

_TIMED_ROUNDS = 7


@dataclass(frozen=True)
class Cost:
    """A model's size, and the multiply-accumulates and seconds that one film takes."""

    parameters: int
    macs: int
    seconds: float


@dataclass(frozen=True)
class RowResult:
    """The results of one row of a suite, over all its seeds and folds."""

    name: str
    table: str  # comparison or ablation
    schema: Schema
    films_by_seed: dict[int, list[Comparison]]
    cost: Cost
    pretrained: bool
    learning_rates: Sequence[float]
    first_stages: Sequence[str] = ()
    validation_error: float | None = None  # in the main unit
    trial_errors: Mapping[float, float] = field(default_factory=dict)  # likewise, by rate
    variant: str | None = None  # of the suite's protocol
    reference: str | None = None  # the row to compare with, if not the suite's
    unit: str = "mm"  # or px, where the films have no pixel spacing
    # Draws test films with the model's maps, or returns None if its checkpoint is gone.
    draw: Callable[[Sequence[Comparison]], list[np.ndarray] | None] | None = None

    @property
    def normalised(self) -> bool:
        """Whether its errors can be normalised, which takes a schema with a ruler."""
        return self.schema.ruler is not None

    @property
    def main_unit(self) -> str:
        """The unit of the plots and of the validation error."""
        return "mm, normalised" if self.normalised else self.unit

    def films(self, group: str | None = None, seed: int | None = None) -> list[Comparison]:
        """Return the films of a domain or device, or all, once for each run that tested them.

        A device that some folds held out counts in those folds only.
        """
        films = [
            film
            for own_seed, films in self.films_by_seed.items()
            for film in films
            if seed in (None, own_seed) and group in (None, film.domain, film.device)
        ]
        return [film for film in films if (film.device, film.domain) == (group, "target")] or films

    @cached_property
    def along_and_across(self) -> dict[str, np.ndarray]:
        """Each domain's mean errors along and across the contours."""
        return {domain: self._along_and_across(domain) for domain in self.domains}

    def _along_and_across(self, domain: str) -> np.ndarray:
        errors = []
        for film in self.films(domain):
            spacing = film.spacing_mm
            if self.normalised:
                spacing = normalised_spacing(film.reference, spacing, self.schema)
            points = film.predicted * (spacing or np.nan), film.reference * (spacing or np.nan)
            errors.append(along_and_across(*points, self.schema))
        return np.nanmean(np.concatenate(errors), axis=0)

    @property
    def domains(self) -> list[str]:
        """The domains that were tested: ``source``, ``target`` or both."""
        return sorted({film.domain for film in self.films() if film.domain})

    @property
    def devices(self) -> list[str]:
        """The devices that were tested."""
        return sorted({film.device for film in self.films()})


def measure_cost(cfg: Config, checkpoint: str | None = None) -> Cost:
    """Measure the prediction of one prepared test film, on a GPU if there is one.

    Without a checkpoint the weights are random, which takes the same operations.
    """
    with DefaultScope.overwrite_default_scope("mmpose"):
        model, dataset = MODELS.build(cfg.model), DATASETS.build(cfg.test_dataloader.dataset)
    if checkpoint:
        load_checkpoint(model, checkpoint, "cpu")
    model.to("cuda" if torch.cuda.is_available() else "cpu").eval().requires_grad_(False)

    seconds = []
    for _ in range(1 + _TIMED_ROUNDS):  # the first warms up
        batch = pseudo_collate([dataset[0]])
        start = time.perf_counter()
        model.test_step(batch)  # it returns NumPy arrays, so a GPU has finished
        seconds.append(time.perf_counter() - start)
    # The counter cannot see into the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model.test_step(pseudo_collate([dataset[0]]))
    return Cost(
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        macs=counter.get_total_flops() // 2,
        seconds=statistics.median(seconds[1:]),
    )


def starts_pretrained(part: Any) -> bool:
    """Tell whether any component of a config's ``model`` starts from stored weights."""
    if not isinstance(part, Mapping):
        return False
    own = part.get("pretrained", part.get("type") in ("TimmCNN", "TimmViT", "Pretrained"))
    return bool(own) or any(map(starts_pretrained, part.values()))
