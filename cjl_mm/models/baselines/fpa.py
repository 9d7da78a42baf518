"""Foveated pyramid attention (FPA), after Gilmour and Ray, MIDL 2020."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.dist import all_reduce
from mmengine.model import BaseModule, ModuleList
from mmengine.structures import InstanceData
from mmpose.models.heads import BaseHead
from mmpose.registry import KEYPOINT_CODECS, MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.models.baselines.gaussian_head import masked_mean, refuse_flip_test


@MODELS.register_module()
class ImagePyramid(BaseModule):
    """Return the image at ``levels`` sizes, each half of the one before. It learns nothing."""

    def __init__(self, levels: int) -> None:
        super().__init__()
        self.levels = levels

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(F.avg_pool2d(images, 2**level) for level in range(self.levels))


@MODELS.register_module()
class FPAHead(BaseHead):
    """Step from each landmark's mean position towards it, by glimpses of an ``ImagePyramid``.

    Args:
        num_joints: The number of landmarks.
        decoder: MMPose's ``RegressionLabel`` codec.
        trunk: A ``TimmCNN`` ResNet that reads a glimpse. Its first stride is set to 1.
        in_channels: The width of the trunk's last map.
        levels: The number of the pyramid's levels.
        glimpse: A glimpse's side, in its level's pixels.
        share_trunk: Use one trunk for all landmarks. Each keeps its own perceptron.
        train_steps: The steps from a random start in training.
        test_steps: The steps from the mean position otherwise.
        degrees: Training turns the glimpses by up to this much.
    """

    label_sums: Tensor  # (K, 5): the count, and the sums of x and y and of their squares

    def __init__(
        self,
        num_joints: int,
        decoder: dict[str, Any],
        trunk: dict[str, Any],
        in_channels: int,
        levels: int,
        glimpse: int = 64,
        share_trunk: bool = False,
        hidden: Sequence[int] = (512, 128),
        train_steps: int = 10,
        test_steps: int = 10,
        degrees: float = 15,
    ) -> None:
        super().__init__()
        self.num_joints = num_joints
        self.decoder = KEYPOINT_CODECS.build(decoder)
        self.glimpse = glimpse
        self.train_steps = train_steps
        self.test_steps = test_steps
        self.degrees = degrees
        trunks = [MODELS.build(trunk) for _ in range(1 if share_trunk else num_joints)]
        for resnet in trunks:
            resnet.model.conv1.stride = (1, 1)
        self.trunks = ModuleList(trunks)  # MMEngine's ModuleList passes init_weights on
        self.perceptrons = nn.ModuleList(
            _perceptron([3 * in_channels * levels, *hidden]) for _ in range(num_joints)
        )
        self.register_buffer("label_sums", torch.zeros(num_joints, 5))

    def forward(self, feats: Sequence[Tensor]) -> Tensor:
        """Return the (B, K, 2) landmarks, from 0 to 1 across the view."""
        start = self._mean_and_deviation()[0].expand(len(feats[0]), -1, -1)
        *_, points = self._walk(feats, start, self.test_steps)
        return points

    def predict(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        test_cfg: dict[str, Any] | None = None,
    ) -> list[InstanceData]:
        """Return keypoints in input pixels."""
        refuse_flip_test(test_cfg)
        return self.decode(self(feats).unsqueeze(1))

    def loss(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        train_cfg: dict[str, Any] | None = None,
    ) -> dict[str, Tensor]:
        """Return the mean absolute error in pixels over the steps from a random start."""
        labels = [sample.gt_instance_labels for sample in batch_data_samples]
        targets = torch.cat([film.keypoint_labels for film in labels])
        weights = torch.cat([film.keypoint_weights for film in labels])
        if self.training:
            terms = torch.cat([torch.ones_like(targets[..., :1]), targets, targets.square()], dim=2)
            all_reduce(sums := (terms * weights[..., None]).sum(dim=0))
            self.label_sums += sums
        mean, deviation = self._mean_and_deviation()
        walk = self._walk(feats, mean + deviation * torch.randn_like(targets), self.train_steps)
        errors = torch.stack([(points - targets).abs() * _size(feats[0]) for points in walk])
        return dict(loss_step=masked_mean(errors.mean(dim=(0, 3)), weights))

    def _mean_and_deviation(self) -> tuple[Tensor, Tensor]:
        means, squares = (self.label_sums[:, 1:] / self.label_sums[:, :1].clamp(min=1)).chunk(2, 1)
        return means, (squares - means.square()).clamp(min=0).sqrt()

    def _walk(self, pyramid: Sequence[Tensor], points: Tensor, steps: int) -> Iterator[Tensor]:
        """Yield the points after each step. No gradient passes from one step to the next."""
        for _ in range(steps):
            points = points.detach()
            turns = _turns(points, math.radians(self.degrees) if self.training else 0)
            features = self._read(self._glimpses(pyramid, points, turns))
            moves = [layers(features[:, index]) for index, layers in enumerate(self.perceptrons)]
            in_pixels = self.glimpse * torch.stack(moves, dim=1).float()
            points = points + (turns * in_pixels[..., None, :]).sum(dim=3) / _size(pyramid[0])
            yield points

    def _glimpses(self, pyramid: Sequence[Tensor], points: Tensor, turns: Tensor) -> Tensor:
        """Return (B, K, levels, G, G) glimpses around the points."""
        steps = torch.arange(self.glimpse, device=points.device) - (self.glimpse - 1) / 2
        square = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=2).view(-1, 1, 2)
        turned = (turns[:, :, None] * square).sum(dim=4)
        glimpses = [
            F.grid_sample(
                level.mean(dim=1, keepdim=True),
                2 * (points[:, :, None] + turned / _size(level)) - 1,
                align_corners=False,
            )[:, 0]
            for level in pyramid
        ]
        return torch.stack(glimpses, dim=2).unflatten(3, (self.glimpse, self.glimpse))

    def _read(self, glimpses: Tensor) -> Tensor:
        """Return the expected x, y and activation of each channel and level, as (B, K, F)."""
        features = []
        for trunk, own in zip(self.trunks, glimpses.chunk(len(self.trunks), dim=1), strict=True):
            maps = trunk(own.flatten(0, 2)[:, None])[-1].float()
            attention = maps.flatten(2).softmax(dim=2).view_as(maps)
            places = torch.linspace(-1, 1, maps.shape[3], device=maps.device)
            means = [(attention * it).sum(dim=(2, 3)) for it in (places, places[:, None], maps)]
            features.append(torch.cat(means, dim=1).view(*own.shape[:2], -1))
        return torch.cat(features, dim=1)


def _perceptron(widths: Sequence[int]) -> nn.Sequential:
    layers = nn.Sequential()
    for before, after in pairwise(widths):
        layers.extend([nn.Linear(before, after), nn.ReLU(inplace=True)])
    return layers.append(nn.Linear(widths[-1], 2))


def _size(images: Tensor) -> Tensor:
    return torch.tensor([images.shape[3], images.shape[2]], device=images.device)


def _turns(points: Tensor, limit: float) -> Tensor:
    """Return a random (B, K, 2, 2) rotation for each point, of up to ``limit`` radians."""
    angles = limit * (2 * torch.rand_like(points[..., 0]) - 1)
    cos, sin = angles.cos(), angles.sin()
    return torch.stack([cos, -sin, sin, cos], dim=2).unflatten(2, (2, 2))
