import ast

import pytest
from mmengine import Config

from cjl_mm.engine import launch
from cjl_mm.engine._input_size import input_size_of
from cjl_mm.engine.checks._overrides import idle_override
from cjl_mm.exceptions import ConfigError
from tests.helpers import DEMO, ROOT
from tests.training import MODELS, short_config, stock_runner

CONFIGS = ROOT / "configs"
COMPACT = CONFIGS / "cjl_compact.py"


def child(folder, text, base=DEMO, name="child.py"):
    (path := folder / name).write_text(f"_base_ = [{str(base)!r}]\n{text}\n")
    return path


def datasets(cfg):
    return [cfg[f"{split}_dataloader"].dataset for split in ("train", "val", "test")]


def test_options_reach_every_use_of_a_variable():
    options = {"codec.radius": 24, "protocol": "all-devices", "schema": "aariz29"}
    cfg = launch.load_config(COMPACT, options | {"input_size": [192, 224]})
    (targets,) = (step for step in datasets(cfg)[0].pipeline if step.type == "GenerateTarget")
    assert targets.encoder[0] == cfg.model.head.decoder
    assert (cfg.model.head.decoder.radius, cfg.model.head.schema) == (24, "aariz29")
    assert input_size_of(cfg) == cfg.model.backbone.vit.input_size == (192, 224)
    assert {(films.protocol, films.schema) for films in datasets(cfg)} == {
        ("all-devices", "aariz29")
    }


def test_a_stock_head_takes_its_outputs_from_the_schema():
    cfg = launch.load_config(CONFIGS / "baselines/rtmpose.py", {"schema": "aariz29"})
    assert cfg.model.head.out_channels == 29


def test_a_child_config_sets_variables_for_any_tool(tmp_path):
    text = (
        "from cjl_mm.engine import set_variables\n"
        "set_variables(_base_, input_size=(96, 128), codec=dict(sigma=2),\n"
        "    random_view=[dict(type='LoadFilm'), dict(type='FitView', input_size=(96, 128))])"
    )
    cfg = Config.fromfile(child(tmp_path, text))
    assert cfg.model.head.decoder == dict(cfg.codec, input_size=(96, 128), radius=9.6, sigma=2)
    kinds = [step.type for step in datasets(cfg)[0].pipeline]
    assert kinds == ["LoadFilm", "FitView", "GenerateTarget", "PackFilm"]
    assert idle_override(cfg) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lr": 0.1}, "unknown variable 'lr'.*optim_wrapper.optimizer.lr"),
        ({"num_landmarks": 29}, "would have no effect"),
        ({"input_size": 256}, "not a .width, height."),
    ],
)
def test_an_option_without_effect_is_refused(options, message):
    with pytest.raises(ConfigError, match=message):
        launch.load_config(CONFIGS / "baselines/rtmpose.py", options)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("input_size = (96, 128)", "--input-size W H"),
        ("codec = dict(radius=24)", r"set_variables\(_base_, codec="),
        ("schema = 'aariz29'", "schema="),
        (
            "train_pipeline = _base_.train_pipeline[:2] + _base_.train_pipeline[3:]",
            "train_pipeline=",
        ),
    ],
)
def test_a_childs_variable_without_effect_is_refused_also_in_a_grandchild(tmp_path, text, remedy):
    grandchild = child(tmp_path, "", base=child(tmp_path, text), name="grandchild.py")
    with pytest.raises(ConfigError, match=rf"/child\.py: setting .* has no effect.*{remedy}"):
        launch.train(short_config(tmp_path, grandchild))


def test_the_options_of_mmposes_scripts_are_checked_too(tmp_path):
    (cfg := short_config(tmp_path)).merge_from_dict({"input_size": (96, 128)})
    with pytest.raises(ConfigError, match="--input-size W H"):
        stock_runner(cfg).train()


def test_a_variable_may_go_stale_when_its_uses_are_changed_directly():
    options = {
        f"{split}_dataloader.dataset.protocol": "cross-device" for split in ("train", "val", "test")
    }
    assert idle_override(launch.load_config(CONFIGS / "cjl_shipped.py", options)) is None


def test_no_config_subscripts_an_inherited_list_by_position():
    for path in CONFIGS.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            assert not (isinstance(node, ast.Subscript) and "_base_" in ast.unparse(node.value)), (
                path
            )


@pytest.mark.parametrize(
    ("name", "blocks"), [("resnet50", [3, 4, 6, 3]), ("resnet18.tv_in1k", [2, 2, 2, 1])]
)
def test_only_the_compact_resnet_18_is_cut_short(name, blocks):
    cfg = launch.load_config(COMPACT, {"model.backbone.cnn.model_name": name})
    cnn = MODELS.build(cfg.model.backbone.cnn).model
    assert [len(cnn[f"layer{number}"]) for number in (1, 2, 3, 4)] == blocks


@pytest.mark.parametrize(
    "name", ["cjl_two_stage.py", "cjl_shipped_second_stage.py", "cjl_compact.py"]
)
def test_the_rate_scales_from_the_configs_own_batch(name):
    cfg = Config.fromfile(CONFIGS / name)
    assert cfg.auto_scale_lr.base_batch_size == cfg.train_dataloader.batch_size
