"""Run a model folder on torch, which is the way to use a GPU."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from cjl_mm.exceptions import ModelError
from cjl_mm.imaging import Estimate
from cjl_mm.io import WEIGHTS_FILE, Manifest
from cjl_mm.models import FirstStageGraph, RefinerGraph, build_model


class TorchRuntime:
    """The ``Runtime`` that builds a model folder's networks in torch, on any device."""

    def __init__(self, folder: Path, manifest: Manifest, device: str) -> None:
        try:
            self._device = torch.empty(0, device=device).device
        except (AssertionError, ImportError, RuntimeError) as error:
            raise ModelError(f"the device {device!r} is not available; use cpu") from error
        self._model = build_model(manifest.architecture, manifest.schema)
        self._model.load_state_dict(load_file(folder / WEIGHTS_FILE))
        self._model.to(self._device)

    def first_stage(self, view: np.ndarray) -> Estimate:
        return Estimate(*self._run(FirstStageGraph(self._model), view)[:2])

    def first_stage_and_seen(self, view: np.ndarray) -> tuple[Estimate, np.ndarray]:
        points, covariances, seen = self._run(FirstStageGraph(self._model), view)
        return Estimate(points, covariances), seen

    def refiner(self, patches: np.ndarray) -> Estimate:
        return Estimate(*self._run(RefinerGraph(self._model), patches))

    @torch.inference_mode()
    def _run(self, graph: nn.Module, inputs: np.ndarray) -> list[np.ndarray]:
        outputs = graph(torch.from_numpy(inputs).to(self._device))
        return [tensor.cpu().numpy() for tensor in outputs]
