"""What the heads that predict a heatmap and offsets for each landmark share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.models.heads import BaseHead
from mmpose.registry import KEYPOINT_CODECS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.anatomy import load_schema
from cjl_mm.codecs import Votes, vote
from cjl_mm.exceptions import ConfigError
from cjl_mm.models.backbones import DualFeatures
from cjl_mm.models.layers import resize
from cjl_mm.models.losses import OffsetErrors, build_heatmap_loss, build_offset_loss

Config = dict[str, Any]


class HeadMaps(NamedTuple):
    """A head's (B, K, H, W) logits, (B, K, 2, H, W) offsets in radii, and (B, C, H, W) contours."""

    logits: Tensor
    offsets: Tensor
    contours: Tensor | None = None


class VotingHead(BaseHead):
    """The base of heads that predict a heatmap and offsets. A subclass returns ``HeadMaps``.

    Args:
        schema: Gives the landmarks.
        decoder: The ``DiscOffset`` codec of the pipeline.
    """

    centres: Tensor

    def __init__(
        self,
        schema: str,
        decoder: Config,
        loss_heatmap: Config,
        loss_offset: Config,
        init_cfg: Config | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.schema = load_schema(schema)
        self.decoder = KEYPOINT_CODECS.build(decoder)
        if not hasattr(self.decoder, "centres"):
            raise ConfigError(
                f"{type(self).__name__} predicts offsets, which {type(self.decoder).__name__} does "
                "not encode; keep DiscOffset, or take that codec's own head, such as HeatmapHead"
            )
        self.register_buffer("centres", torch.tensor(self.decoder.centres), persistent=False)
        self.loss_heatmap = build_heatmap_loss(loss_heatmap, self.schema)
        self.loss_offset = build_offset_loss(loss_offset, self.schema)

    def locate(self, maps: HeadMaps) -> Votes:
        """Let the cells of each landmark's map vote on its position."""
        heatmaps = self.loss_heatmap.probabilities(maps.logits)
        with torch.autocast(heatmaps.device.type, enabled=False):
            return vote(heatmaps, maps.offsets, self.centres, self.decoder.radius)

    def predict(
        self,
        feats: Any,
        batch_data_samples: list[PoseDataSample],
        test_cfg: Config | None = None,
    ) -> list[InstanceData] | tuple[list[InstanceData], list[PixelData]]:
        """Return keypoints in input pixels and, with ``test_cfg.output_heatmaps``, the maps."""
        feats, *mirrored = feats if (test_cfg or {}).get("flip_test") else [feats]
        maps = self(feats)
        points, scores, _ = (tensor.detach().cpu().numpy() for tensor in self.locate(maps))
        for other in mirrored:
            points = self._with_mirrored(points, self.locate(self(other)).points)
        arrays = dict(keypoints=points, keypoint_scores=scores)
        arrays |= {
            key: it.detach().cpu().numpy() for key, it in self._extra_predictions(maps).items()
        }
        instances = [
            InstanceData(**{key: array[film, None] for key, array in arrays.items()})
            for film in range(len(points))
        ]
        if not (test_cfg or {}).get("output_heatmaps"):
            return instances
        heatmaps = self.loss_heatmap.probabilities(maps.logits)
        fields = [PixelData(heatmaps=film_maps) for film_maps in heatmaps.detach()]
        if maps.contours is not None:
            for field, contours in zip(fields, maps.contours.detach(), strict=True):
                field.contour_heatmaps = contours
        return instances, fields

    def loss(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        train_cfg: Config | None = None,
    ) -> dict[str, Tensor]:
        """Return the weighted losses, which MMEngine adds up."""
        return self._losses(self(feats), batch_data_samples)

    def _with_mirrored(self, points: np.ndarray, in_mirror: Tensor) -> np.ndarray:
        """Average each landmark with its partner in the mirrored view, if it has one."""
        width = self.decoder.grid.shape[1] * self.decoder.grid.stride
        back = in_mirror.detach().cpu().numpy() * (-1, 1) + (width - 1, 0)
        mean = points.copy()
        for own, partner in enumerate(self.schema.mirror_indices):
            if partner is not None:
                mean[:, own] = (points[:, own] + back[:, partner]) / 2
        return mean

    def _extra_predictions(self, maps: HeadMaps) -> dict[str, Tensor]:
        """Return further (B, K) fields of the predicted instances."""
        return {}

    def _feature_map(self, feats: Sequence[Tensor], index: int, channels: int, key: str) -> Tensor:
        """Return one of the neck's maps, if it has the width that the setting ``key`` states."""
        if isinstance(feats, DualFeatures):
            raise ConfigError(
                "a DualBackbone needs a neck to run its ViT; use JAMNeck or ConcatNeck"
            )
        if (actual := int(feats[index].shape[1])) != channels:
            raise ConfigError(f"the head does not fit its input; set its {key}={actual}")
        return feats[index]

    def _on_grid(self, maps: Tensor) -> Tensor:
        """Resize maps to the codec's grid."""
        rows, columns = self.decoder.grid.shape
        # MMPose's get_flops.py traces the model at any size, to which that grid does not apply.
        if torch.jit.is_tracing() and (rows % maps.shape[2] or columns % maps.shape[3]):
            return maps
        return resize(maps, (rows, columns))

    def _start_logits(self, bias: Tensor) -> None:
        """Set the heatmaps' bias to the ``initial_logit`` of their loss, if that has one."""
        if hasattr(self.loss_heatmap, "initial_logit"):
            nn.init.constant_(bias, self.loss_heatmap.initial_logit)

    def _losses(self, maps: HeadMaps, samples: list[PoseDataSample]) -> dict[str, Tensor]:
        heatmaps, offsets = stack_field(samples, "heatmaps"), stack_field(samples, "offsets")
        labels = [sample.gt_instance_labels for sample in samples]
        points = torch.cat([film.keypoint_labels for film in labels])
        weights = torch.cat([film.keypoint_weights.view(1, -1) for film in labels])
        cells = OffsetErrors.in_discs(maps.offsets, offsets.unflatten(1, (-1, 2)), heatmaps)
        return dict(
            loss_offset=self.loss_offset(cells, self._normals(maps.contours, points)),
            loss_heatmap=self.loss_heatmap(maps.logits, heatmaps, weights),
        )

    def _normals(self, contours: Tensor | None, points: Tensor) -> Tensor:
        """Return the (B, K, 2) normals at the labelled points, where zero means no direction."""
        return torch.zeros_like(points)


def stack_field(samples: list[PoseDataSample], name: str) -> Tensor:
    """Stack one target map of each sample into a batch."""
    if name not in samples[0].get("gt_fields", ()):
        codec = "ContourHeatmap" if name.startswith("contour") else "DiscOffset"
        raise ConfigError(f"the head needs the target {name!r}; add {codec} to GenerateTarget")
    return torch.stack([sample.gt_fields.get(name) for sample in samples])
