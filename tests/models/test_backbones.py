import pytest
import timm
import torch
from safetensors.torch import save_file

from cjl_mm.engine import train
from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.models import TimmCNN, TimmViT
from cjl_mm.models.transformers_keys import to_timm_keys
from tests.training import short_config


def test_pretrained_weights_survive_the_start_of_training(tmp_path):
    vit = timm.create_model("vit_tiny_patch16_224", embed_dim=64, num_heads=2, depth=4).state_dict()
    cnn = timm.create_model("resnet10t", channels=(24, 32, 64, 96)).state_dict()
    save_file(vit, tmp_path / "vit.safetensors")
    torch.save(cnn, tmp_path / "cnn.pth")
    options = {
        "model.backbone.vit.pretrained": str(tmp_path / "vit.safetensors"),
        "model.backbone.cnn.pretrained": str(tmp_path / "cnn.pth"),
        "optim_wrapper.optimizer.lr": 0,
    }
    backbone = train(short_config(tmp_path, **options), validate=False).model.backbone.cpu()
    for stored, model, first in (
        (vit, backbone.vit.model, "patch_embed.proj"),
        (cnn, backbone.cnn.model, "conv1.0"),
    ):
        stored[f"{first}.weight"] = stored[f"{first}.weight"].sum(dim=1, keepdim=True)  # to grey
        for name, parameter in model.named_parameters():
            if name != "pos_embed":  # resized to the input
                torch.testing.assert_close(parameter, stored[name], check_stride=False)


def test_weights_that_cannot_be_downloaded_give_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(
        ModelError, match=r"resnet10t.*`pretrained` to a local weights file, or to False"
    ):
        TimmCNN("resnet10t").init_weights()


def test_a_file_of_another_model_is_refused(tmp_path):
    save_file({"other": torch.zeros(1)}, path := tmp_path / "other.safetensors")
    with pytest.raises(ModelError, match="lacks conv1"):
        TimmCNN("resnet10t", pretrained=str(path)).init_weights()


def test_a_size_that_the_patch_does_not_divide():
    with pytest.raises(ConfigError, match=r"patch size, 16; use \(128, 160\)"):
        TimmViT("vit_tiny_patch16_224", (132, 160))


@pytest.mark.parametrize(
    "name", ["deit_tiny_distilled_patch16_224", "vit_small_patch14_reg4_dinov2"]
)
def test_vits_with_other_class_tokens(name):
    (tokens,) = TimmViT(name, (32, 48), depth=1)(torch.zeros(1, 1, 48, 32))
    assert tokens.shape[2:] == (3, 2)


@pytest.mark.parametrize("name", ["vgg11", "convnext_atto", "mobilenetv3_small_050"])
def test_cnns_give_strides_4_to_32(name):
    assert [each.shape[-1] for each in TimmCNN(name)(torch.zeros(2, 1, 64, 64))] == [16, 8, 4, 2]


def test_transformers_keys_are_renamed_and_qkv_joined_in_order():
    layer = "vit.encoder.layer.0."
    names = [
        "vit.embeddings.position_embeddings",
        f"{layer}attention.output.dense.bias",
        f"{layer}output.dense.bias",
    ]
    names += [f"{layer}attention.attention.{part}.bias" for part in ("value", "key", "query")]
    renamed = to_timm_keys({name: torch.tensor([index]) for index, name in enumerate(names)})
    assert {name: each.tolist() for name, each in renamed.items()} == {
        "pos_embed": [0],
        "blocks.0.attn.proj.bias": [1],
        "blocks.0.mlp.fc2.bias": [2],
        "blocks.0.attn.qkv.bias": [5, 4, 3],
    }
