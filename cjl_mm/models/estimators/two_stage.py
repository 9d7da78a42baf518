"""Any top-down estimator, followed by a patch refiner."""

from typing import Any

import numpy as np
import torch
from mmengine.model import BaseModel
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor

from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Estimate, Refinement, refine, standardise, transform_points


@MODELS.register_module()
class TwoStageEstimator(BaseModel):
    """Follow any top-down estimator with a refiner that looks at a patch around each point.

    Both stages learn side by side, as the refiner's training patches are cut around the labels.

    Training samples carry the output of ``RandomPatches``, test samples the whole ``film``.

    Args:
        refinement: The fields of ``cjl_mm.imaging.Refinement``.
        freeze_first_stage: Train the refiner alone, after a first stage that is already trained.
        backbone: Stays empty. MMPose's ``init_model`` demands the key of every model's config.
        train_cfg: Settings for the first stage's, where MMPose's APIs put them.
        test_cfg: Likewise.
    """

    def __init__(
        self,
        first_stage: dict[str, Any],
        refiner: dict[str, Any],
        refinement: dict[str, Any],
        freeze_first_stage: bool = False,
        init_cfg: dict[str, Any] | None = None,
        backbone: dict[str, Any] | None = None,
        train_cfg: dict[str, Any] | None = None,
        test_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        if backbone:
            raise ConfigError("a two-stage model ignores `backbone`; set first_stage.backbone")
        self.first_stage = MODELS.build(first_stage)
        self.first_stage.train_cfg.update(train_cfg or {})
        self.first_stage.test_cfg.update(test_cfg or {})
        self.test_cfg = self.first_stage.test_cfg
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
        """Return the first stage's losses, unless it is frozen, and the refiner's."""
        patches, landmarks, points = (
            np.concatenate([_packed(sample, key) for sample in data_samples])
            for key in ("patches", "patch_landmarks", "patch_points")
        )
        arguments = [self._tensor(standardise(patches)), self._tensor(landmarks), points]
        if getattr(self.refiner, "contour_weight", 0):
            ridges = [_packed(sample, "patch_contours") for sample in data_samples]
            arguments.append(self._tensor(np.concatenate(ridges)))
        second = self.refiner.loss(*arguments)
        first = {} if self.freeze_first_stage else self.first_stage(inputs, data_samples, "loss")
        return {**first, **{f"refiner.{name}": loss for name, loss in second.items()}}

    def _forward(self, inputs: Tensor) -> Any:
        """Run each network as often as a prediction does, for MMPose's get_flops.py."""
        count, side = len(self.refiner.schema), self.refinement.patch_size
        patches = inputs.new_zeros(len(inputs) * count * self.refinement.looks, side, side)
        landmarks = torch.arange(len(patches), device=inputs.device) % count
        return self.first_stage._forward(inputs), self.refiner(patches, landmarks)

    def _refine(self, sample: PoseDataSample) -> None:
        film = _packed(sample, "film")
        del sample.film  # results are gathered and dumped; the pixels would swamp them
        found = sample.pred_instances
        to_film = sample.get("film_matrix", np.eye(3))
        first = transform_points(to_film, found.keypoints[0])
        refined = refine(film, first, self._run_refiner, self.refinement)
        points, covariances = refined.transformed(np.linalg.inv(to_film))
        found.first_stage_keypoints = found.keypoints
        found.keypoints = points[None]
        found.keypoint_covariances = covariances[None]

    def _run_refiner(self, patches: np.ndarray) -> Estimate:
        outputs = self.refiner(self._tensor(patches), self._tensor(np.arange(len(patches))))
        return Estimate(*(tensor.detach().cpu().numpy() for tensor in outputs))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.refiner.centres.device)


def _packed(sample: PoseDataSample, key: str) -> np.ndarray:
    if key not in sample:
        raise ConfigError(f"the second stage needs {key!r}; add it to PackFilm's extra_keys")
    return sample.get(key)
