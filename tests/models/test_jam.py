from unittest.mock import Mock

import pytest
import torch
from torch.testing import assert_close

from cjl_mm.compat.cuda_op import sample_deformably
from cjl_mm.exceptions import ConfigError
from cjl_mm.models import CrossAttention
from cjl_mm.models.jam import JAMRound
from tests.training import build_model, short_config

IMAGES = torch.randn(2, 1, 160, 128, generator=torch.Generator().manual_seed(0))
VIT_SHAPE, CNN_SHAPES = (4, 3), [(8, 6), (4, 3), (2, 2)]


def scrambled(module):
    torch.manual_seed(0)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return module


def plain_attention(module, query, query_shapes, value, value_shapes):
    """mmcv's module as its docs call it, with reference points and its residual taken off."""
    centres = [
        [(column + 0.5) / columns, (row + 0.5) / rows]
        for rows, columns in query_shapes
        for row in range(rows)
        for column in range(columns)
    ]
    query, shapes = module.query_norm(query), torch.tensor(value_shapes)
    points = torch.tensor(centres)[None, :, None].expand(len(query), -1, len(value_shapes), -1)
    value = module.value_norm(value)
    return (
        module.attention(query, value=value, reference_points=points, spatial_shapes=shapes) - query
    )


@pytest.mark.parametrize("gamma", [0, 0.5])
def test_jam_is_the_identity_on_the_vit_exactly_when_gamma_is_zero(gamma):
    model = build_model(short_config(**{"model.neck.gamma": gamma})).eval()
    vit_map, fused = model.extract_feat(IMAGES)
    assert torch.equal(vit_map, model.backbone.vit(IMAGES)[0]) == (gamma == 0)
    assert fused.shape == (2, 64, 40, 32)


def test_a_round_is_eq_4_then_the_blocks_then_eq_5():
    jam = scrambled(JAMRound(16, 3, gamma=0, num_heads=2, num_points=4, value_ratio=1))
    tokens, cnn = torch.randn(2, 1 + 12, 16), torch.randn(2, 48 + 12 + 4, 16)
    blocks = [torch.tanh, lambda x: x.cumsum(dim=1)]

    vit = tokens.clone()
    vit[:, 1:] += jam.gamma * plain_attention(jam.to_vit, vit[:, 1:], [VIT_SHAPE], cnn, CNN_SHAPES)
    vit = vit.tanh().cumsum(dim=1)
    expected = cnn + plain_attention(jam.to_cnn, cnn, CNN_SHAPES, vit[:, 1:], [VIT_SHAPE])
    assert_close(
        jam(tokens, VIT_SHAPE, cnn, CNN_SHAPES, blocks), (vit, expected), atol=1e-4, rtol=0
    )


def test_the_blocks_are_shared_between_the_rounds_in_order():
    model, calls = build_model(short_config(**{"model.backbone.vit.depth": 6})), []
    watched = dict(enumerate(model.backbone.vit.model.blocks))
    for index, each in enumerate(model.neck.rounds):
        watched |= {f"in{index}": each.to_vit, f"out{index}": each.to_cnn}
    for name, module in watched.items():
        module.register_forward_hook(lambda *_, name=name: calls.append(str(name)))
    model.extract_feat(IMAGES)
    assert " ".join(calls) == "in0 0 1 out0 in1 2 3 out1 in2 4 5 out2"


def test_only_the_sampling_stays_in_fp32_under_amp(monkeypatch):
    attention, types = CrossAttention(16, 1, num_heads=2, num_points=4, value_ratio=1), {}
    for name, layer in attention.attention.named_children():
        layer.register_forward_hook(lambda *call, name=name: types.update({name: call[2].dtype}))
    monkeypatch.setattr(
        "cjl_mm.models.jam.sample_deformably", sample := Mock(wraps=sample_deformably)
    )
    with torch.autocast("cpu", torch.bfloat16):
        attention(torch.randn(1, 12, 16), [VIT_SHAPE], torch.randn(1, 12, 16), [VIT_SHAPE])
    assert list(types.values()) == [torch.bfloat16] * 4
    values, _, *points = sample.call_args.args
    assert {tensor.dtype for tensor in (values, *points)} == {torch.float32}


def test_attention_is_mmcvs_own_without_dropout():
    attention = CrossAttention(16, 1, num_heads=2, num_points=4, value_ratio=1).attention
    assert type(attention).__module__ == "mmcv.ops.multi_scale_deform_attn"
    assert attention.dropout.p == 0


@pytest.mark.parametrize(
    ("key", "value", "remedy"),
    [
        ("num_rounds", 2, "divide the ViT's 3 blocks"),
        ("num_heads", 5, "must divide 64"),
        ("in_channels.cnn", [1, 2, 3, 4], r"\[24, 32, 64, 96\]"),
    ],
)
def test_a_neck_that_does_not_fit(key, value, remedy):
    with pytest.raises(ConfigError, match=remedy):
        build_model(short_config(**{f"model.neck.{key}": value})).extract_feat(IMAGES)
