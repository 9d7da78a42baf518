"""Any top-down estimator, followed by a patch refiner."""

from typing import Any

import numpy as np
import torch
from mmengine.model import BaseModel
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor

from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Estimate, Refinement, refine, standardise


@MODELS.register_module()
class TwoStageEstimator(BaseModel):
    """Both stages learn side by side; the refiner's patches are cut around the labels.

    Training samples carry the output of ``RandomPatches``, test samples the whole ``film``.

    Args:
        refinement: The fields of ``cjl_mm.anatomy.refinement.Refinement``.
        freeze_first_stage: Train the refiner alone, after a first stage that is already trained.
    """

    def __init__(
        self,
        first_stage: dict[str, Any],
        refiner: dict[str, Any],
        refinement: dict[str, Any],
        freeze_first_stage: bool = False,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.first_stage = MODELS.build(first_stage)
        self.data_preprocessor = self.first_stage.data_preprocessor
        self.refiner = MODELS.build(refiner)
        self.refinement = Refinement(**refinement)
        if tuple(self.refiner.codec.input_size) != (self.refinement.patch_size,) * 2:
            raise ConfigError("the refiner's decoder.input_size must be refinement.patch_size")
        self.freeze_first_stage = freeze_first_stage
        if freeze_first_stage:
            self.first_stage.requires_grad_(False)

    def forward(
        self, inputs: Tensor, data_samples: list[PoseDataSample], mode: str = "tensor"
    ) -> Any:
        if mode == "loss":
            return self.loss(inputs, data_samples)
        outputs = self.first_stage(inputs, data_samples, mode)
        if mode == "predict":
            for sample in outputs:
                self._refine(sample)
        return outputs

    def loss(self, inputs: Tensor, data_samples: list[PoseDataSample]) -> dict[str, Tensor]:
        patches, landmarks, points = (
            np.concatenate([_packed(sample, key) for sample in data_samples])
            for key in ("patches", "patch_landmarks", "patch_points")
        )
        second = self.refiner.loss(
            self._tensor(standardise(patches)), self._tensor(landmarks), points
        )
        first = {} if self.freeze_first_stage else self.first_stage(inputs, data_samples, "loss")
        return {**first, **{f"refiner.{name}": loss for name, loss in second.items()}}

    def _refine(self, sample: PoseDataSample) -> None:
        film = _packed(sample, "film")
        del sample.film  # results are gathered and dumped; the pixels would swamp them
        found = sample.pred_instances
        points, covariances = refine(film, found.keypoints[0], self._run_refiner, self.refinement)
        found.first_stage_keypoints = found.keypoints
        found.keypoints = points[None]
        found.keypoint_covariances = covariances[None]

    def _run_refiner(self, patches: np.ndarray) -> Estimate:
        outputs = self.refiner(self._tensor(patches), self._tensor(np.arange(len(patches))))
        return Estimate(*(each.detach().cpu().numpy() for each in outputs))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.refiner.centres.device)


def _packed(sample: PoseDataSample, key: str) -> np.ndarray:
    if key not in sample:
        raise ConfigError(f"the second stage needs {key!r}; add it to PackFilm's extra_keys")
    return sample.get(key)
