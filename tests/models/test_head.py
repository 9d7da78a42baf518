import math

import pytest
import torch
from mmengine.structures import InstanceData, PixelData

from cjl_mm.engine import load_config
from cjl_mm.models import CJLHead, HeadMaps
from tests.helpers import ISBI19, ROOT
from tests.training import atlas_batch, build_model, short_config

PLAIN_MEANS = {
    "model.head.loss_heatmap.type": "LogisticHeatmapLoss",
    "model.head.contour_branch.loss.type": "ContourMSELoss",
}


# Each of the 256 cells of Go's map costs ln 2, and 16 cells of the 8 contour maps err by 1.
@pytest.mark.parametrize(
    ("losses", "heatmap_divisor", "contour_divisor"),
    [
        ({}, 1, 1),  # one cell in a disc; an empty contour target counts as one cell
        (PLAIN_MEANS, 256, 8 * 256),
    ],
    ids=["the paper's config", "plain means"],
)
def test_eq_9_with_the_papers_weights_on_hand_worked_maps(losses, heatmap_divisor, contour_divisor):
    from mmpose.structures import PoseDataSample

    settings = load_config(ROOT / "configs/cjl_vitb_vgg19.py", losses).model.head
    del settings["type"]
    settings.in_channels, settings.contour_branch.in_channels = 64, 768
    settings.decoder = dict(type="DiscOffset", input_size=(64, 64), radius=8)
    head = CJLHead(**settings)

    # Only Go is labelled, with a disc of one cell, on a mandible predicted as one level row.
    go, heatmaps, contours = ISBI19.index("Go"), torch.zeros(19, 16, 16), torch.zeros(8, 16, 16)
    heatmaps[go, 8, 8] = contours[3, 8] = 1
    offsets = torch.tensor([2.0, 1.0]).view(2, 1, 1).expand(1, 19, 2, 16, 16)
    head.register_forward_hook(
        lambda *_: HeadMaps(torch.zeros(1, 19, 16, 16), offsets, contours[None])
    )
    sample = PoseDataSample(
        gt_fields=PixelData(
            heatmaps=heatmaps,
            offsets=torch.zeros(38, 16, 16),
            contour_heatmaps=torch.zeros(8, 16, 16),
            contour_weights=torch.ones(8, 16, 16),
        ),
        gt_instance_labels=InstanceData(
            keypoint_labels=torch.full((1, 19, 2), 33.5), keypoint_weights=torch.eye(19)[[go]]
        ),
    )
    terms = head.loss([torch.zeros(1, 768, 4, 4), torch.zeros(1, 64, 16, 16)], [sample])
    assert {name: value.item() for name, value in terms.items()} == pytest.approx(
        dict(
            loss_offset=2 / 1.30001 + 1 / 1.00001,
            loss_heatmap=2 * 256 * math.log(2) / heatmap_divisor,
            loss_contour=5 * 16 / contour_divisor,
        )
    )


@pytest.mark.parametrize("detach", [True, False])
def test_directions_pass_a_gradient_only_by_the_setting(detach):
    cfg = short_config(**{"model.head.detach_directions": detach})
    model = build_model(cfg)
    batch = model.data_preprocessor(atlas_batch(cfg.train_dataloader), training=True)
    contours = torch.stack([each.gt_fields.contour_heatmaps for each in batch["data_samples"]])
    contours.requires_grad_()
    model.head.register_forward_hook(lambda *call: call[2]._replace(contours=contours))
    model(**batch, mode="loss")["loss_offset"].backward()
    assert contours.grad is None if detach else 0 < contours.grad.abs().sum() < math.inf


def test_heatmaps_are_returned_on_request():
    cfg = short_config(**{"model.test_cfg.output_heatmaps": True})
    (sample,) = build_model(cfg).eval().test_step(atlas_batch(cfg.test_dataloader, films=1))
    assert sample.pred_fields.heatmaps.shape == (19, 40, 32)
    assert sample.pred_fields.contour_heatmaps.shape == (8, 40, 32)
