import torch

import tests.training  # noqa: F401
from cjl_mm.models import AFPFHead, SuperResolutionHead


def test_afpf_weighs_the_features_of_each_map_by_its_own_attention():
    torch.manual_seed(0)
    head = AFPFHead(
        "isbi19",
        in_channels=8,
        decoder=dict(type="DiscOffset", input_size=(24, 32), radius=6),
        loss_heatmap=dict(type="LogisticHeatmapLoss"),
        loss_offset=dict(type="OffsetL1Loss"),
        channels=8,
    )
    joined = torch.randn(2, 8, 8, 6)
    maps = head([joined])
    features = torch.cat([branch(joined) for branch in head.branches], dim=1)
    attention = 32 * head.attention(features).reshape(2, 19, 3, 32).softmax(dim=3)
    for kind, found in enumerate([maps.logits[:, 5], *maps.offsets[:, 5].unbind(dim=1)]):
        weighed = features * attention[:, 5, kind, :, None, None]
        expected = torch.conv2d(weighed, head.readout[5 * 3 + kind].view(1, 32, 1, 1))
        torch.testing.assert_close(found, expected[:, 0])


def test_a_super_resolved_heatmap_comes_from_its_landmarks_own_channels():
    head = SuperResolutionHead(in_channels=8, out_channels=3, landmark_channels=2)
    heatmaps = head([torch.randn(2, 8, 8, 6)])
    assert heatmaps.shape == (2, 3, 32, 24)
    heatmaps[:, 1].square().sum().backward()
    used = head.conv_layers[0].weight.grad.flatten(1).any(dim=1)
    assert used.tolist() == [False, False, True, True, False, False]
