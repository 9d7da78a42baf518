import pytest
import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.structures import PoseDataSample

import tests.training  # noqa: F401
from cjl_mm.models import CeLDAHead, FPAHead, GU2NetHead, ImagePyramid

CODEC = dict(type="MSRAHeatmap", input_size=(32, 32), heatmap_size=(32, 32), sigma=2)


def sample_at(*cells, labelled=(1, 1)):
    heatmaps = torch.zeros(len(cells), 32, 32)
    for heatmap, (x, y) in zip(heatmaps, cells, strict=True):
        heatmap[y, x] = 1
    labels = InstanceData(keypoint_weights=torch.tensor([labelled]).float())
    return PoseDataSample(gt_fields=PixelData(heatmaps=heatmaps), gt_instance_labels=labels)


def test_celda_finds_the_features_that_lay_under_a_label_wherever_they_move():
    head = CeLDAHead([8], 2, CODEC)
    features = torch.zeros(1, 8, 32, 32)
    features[0, 1, 5, 9] = features[0, 0, 20, 12] = 1
    head.loss([features], [sample_at((9, 5), (12, 20))])
    head.loss([features.flip(1)], [sample_at((9, 5), (12, 20), labelled=(0, 0))])
    assert torch.allclose(head.prototypes, torch.eye(2, 8).flip(0), atol=0.01)
    (found,) = head.eval().predict([features.roll(3, dims=3)], [])
    assert found.keypoints[0].round().tolist() == [[12, 5], [15, 20]]


def test_gu2net_ignores_the_map_of_an_unlabelled_landmark():
    head, feats = GU2NetHead(4, 2, CODEC, 8), [torch.rand(1, 1, 32, 32), torch.rand(1, 4, 32, 32)]

    def loss(*cells):
        return head.loss(feats, [sample_at(*cells, labelled=(1, 0))])["loss_heatmap"]

    assert loss((9, 5), (1, 1)) == loss((9, 5), (20, 20)) != loss((10, 9), (1, 1))


def test_fpas_glimpses_are_centred_on_the_point_and_coarser_at_each_level():
    trunk = dict(type="TimmCNN", model_name="resnet10t", pretrained=False, out_indices=(1,))
    head = FPAHead(1, dict(type="RegressionLabel", input_size=(64, 96)), trunk, 64, 2, glimpse=4)
    ramp = torch.arange(64.0).expand(1, 1, 96, 64)
    points, upright = torch.tensor([[[0.25, 0.5]]]), torch.eye(2)[None, None]
    fine, coarse = head._glimpses(ImagePyramid(2)(ramp), points, upright)[0, 0, :, 0]
    assert fine.tolist() == pytest.approx([14, 15, 16, 17])
    assert coarse.tolist() == pytest.approx([12.5, 14.5, 16.5, 18.5])
