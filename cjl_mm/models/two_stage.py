"""Any top-down estimator, followed by a second stage that refines its points in patches."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.model import BaseModel, BaseModule
from mmpose.registry import KEYPOINT_CODECS, MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.anatomy import load_schema
from cjl_mm.codecs import vote
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Estimate, Refinement, refine, standardise, transform_points
from cjl_mm.models.layers import conv3x3, norm_relu
from cjl_mm.models.losses import OffsetErrors, SoftmaxHeatmapLoss
from cjl_mm.models.necks import PyramidNeck
from cjl_mm.models.widths import widths_of

_MIN_SD = 0.1  # patch pixels


@MODELS.register_module()
class TwoStageEstimator(BaseModel):
    """Follow any top-down estimator with a refiner that looks at a patch around each point.

    Both stages learn side by side, as the refiner's training patches are cut around the labels.

    Training samples carry the output of ``RandomPatches``, test samples the whole ``film``.

    Args:
        refinement: The fields of ``cjl_mm.imaging.Refinement``.
        freeze_first_stage: Train the refiner alone, after a first stage that is already trained.
        backbone: Stays empty. MMPose's ``init_model`` demands the key of every model's config.
        train_cfg: Passed on to the first stage, since MMPose's APIs set it on the whole model.
        test_cfg: Passed on in the same way.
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


@MODELS.register_module()
class PatchRefiner(BaseModule):
    """Find any landmark in a patch around it, with a covariance, by one small network.

    Args:
        backbone: Returns a pyramid whose finest level has the codec's stride.
        in_channels: The widths of its levels. They are inferred for a ``TimmCNN``.
        decoder: A ``DiscOffset`` codec of the patch's size.
        offset_weight: The weight of the Euclidean errors of the offsets and of the voted point.
        spread_weight: The weight of the covariance's negative log likelihood.
        contour_weight: Above 0, it also predicts the contours in a patch, and its decoder reads
            them. This is the weight of their squared error.
    """

    centres: Tensor

    def __init__(
        self,
        schema: str,
        backbone: dict[str, Any],
        decoder: dict[str, Any],
        in_channels: list[int] | None = None,
        channels: int = 64,
        offset_weight: float = 3,
        spread_weight: float = 0.2,
        init_cfg: dict[str, Any] | None = None,
        contour_weight: float = 0,
    ) -> None:
        super().__init__(init_cfg)
        self.schema = load_schema(schema)
        self.codec = KEYPOINT_CODECS.build(decoder)
        self.register_buffer("centres", torch.tensor(self.codec.centres), persistent=False)
        self.offset_weight = offset_weight
        self.spread_weight = spread_weight
        self.loss_heatmap = SoftmaxHeatmapLoss()

        self.backbone = MODELS.build(backbone)
        in_channels = in_channels or widths_of(self.backbone)
        # Tells the shared decoder which landmark is asked for.
        self.query = nn.Parameter(torch.zeros(len(self.schema), in_channels[-1]))
        self.neck = PyramidNeck(in_channels, channels)
        self.contour_weight = contour_weight
        self.to_contours = nn.Conv2d(channels, 1, 3, padding=1) if contour_weight else None
        for parameter in self.to_contours.parameters() if self.to_contours else ():
            nn.init.zeros_(parameter)  # as the target is nearly everywhere
        self.decoder_layer = norm_relu(conv3x3(channels + bool(contour_weight), channels))
        # Each landmark's own 1×1 convolution to a logit, an offset and a Cholesky factor.
        self.readout = nn.Parameter(0.02 * torch.randn(len(self.schema), 6, channels))
        self.readout_bias = nn.Parameter(torch.zeros(len(self.schema), 6, 1))

    def forward(self, patches: Tensor, landmarks: Tensor) -> tuple[Tensor, Tensor]:
        """Map (N, P, P) standardised patches to (N, 2) points and (N, 2, 2) covariances."""
        return self._locate(self._maps(patches, landmarks)[0])

    def loss(
        self, patches: Tensor, landmarks: Tensor, points: np.ndarray, contours: Tensor | None = None
    ) -> dict[str, Tensor]:
        """Return the weighted losses of patches, given each one's landmark and its position.

        ``contours`` is the (N, H, W) target that a ``contour_weight`` needs.
        """
        maps, predicted_contours = self._maps(patches, landmarks)
        # The codec and the losses take the N patches as N landmarks of one film.
        encoded = self.codec.encode(points[None], np.ones((1, len(points))))
        target = {key: torch.from_numpy(array).to(maps.device) for key, array in encoded.items()}
        heatmaps, weights = target["heatmaps"][None], target["keypoint_weights"]
        offsets = target["offsets"].unflatten(0, (-1, 2))[None]
        cells = OffsetErrors.in_discs(maps[None, :, 1:3], offsets, heatmaps)

        predicted, covariances = self._locate(maps)
        errors = predicted - target["keypoint_labels"][0]
        share = weights[0] / weights.sum().clamp(min=1)
        distance = (share * errors.norm(dim=1)).sum() / self.codec.radius
        surprise = (share * _laplace_nll(errors.detach(), covariances)).sum()
        losses = dict(
            loss_heatmap=self.loss_heatmap(maps[None, :, 0], heatmaps, weights),
            loss_offset=self.offset_weight * cells.mean(cells.errors.norm(dim=1)),
            loss_point=self.offset_weight * distance,
            loss_spread=self.spread_weight * surprise,
        )
        if predicted_contours is not None and contours is not None:
            squared = F.mse_loss(predicted_contours[:, 0].float(), contours)
            losses["loss_contour"] = self.contour_weight * squared
        return losses

    def _maps(self, patches: Tensor, landmarks: Tensor) -> tuple[Tensor, Tensor | None]:
        *levels, coarsest = self.backbone(patches[:, None])
        (features,) = self.neck([*levels, coarsest + self.query[landmarks][..., None, None]])
        contours = self.to_contours(features) if self.to_contours else None
        if contours is not None:
            features = torch.cat([features, contours.to(features.dtype)], dim=1)
        features = self.decoder_layer(features)
        maps = self.readout[landmarks] @ features.flatten(2) + self.readout_bias[landmarks]
        return maps.float().unflatten(2, features.shape[2:]), contours

    def _locate(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(maps.device.type, enabled=False):
            heatmaps = self.loss_heatmap.probabilities(maps[:, :1])
            points, _, scatter = vote(heatmaps, maps[:, None, 1:3], self.centres, self.codec.radius)
            a, b, c = (maps[:, 3:] * heatmaps.detach()).sum(dim=(2, 3)).unbind(dim=1)
            a, c = F.softplus(a + 1) + _MIN_SD, F.softplus(c + 1) + _MIN_SD
            learned = torch.stack([a * a, a * b, a * b, b * b + c * c], dim=1).view(-1, 2, 2)
            return points[:, 0], learned + scatter[:, 0].detach()


def _laplace_nll(errors: Tensor, covariances: Tensor) -> Tensor:
    """Score errors with heavier tails than a Gaussian's, so one odd label swells no ellipse."""
    (x, y), (xx, xy, _, yy) = errors.unbind(dim=1), covariances.flatten(1).unbind(dim=1)
    determinant = (xx * yy - xy * xy).clamp(min=_MIN_SD**4)
    squared = (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant
    return (3 * squared).clamp(min=1e-8).sqrt() + determinant.log() / 2
