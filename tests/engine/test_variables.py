import ast
from copy import deepcopy

import pytest
from mmengine import Config

from cjl_mm.benchmark.recipes import Recipe
from cjl_mm.engine import launch, resize_config
from cjl_mm.engine.configs import input_size_of
from cjl_mm.engine.variables import ineffective_override, read_config
from cjl_mm.exceptions import ConfigError
from tests.helpers import DEMO, ROOT
from tests.training import MODELS, short_config, stock_runner

CONFIGS = ROOT / "configs"
COMPACT = CONFIGS / "cjl_compact.py"
SET = "from cjl_mm.engine import set_variables\nset_variables(_base_, "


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


def test_a_use_is_found_by_its_name_and_not_by_an_equal_value():
    cfg = launch.load_config(CONFIGS / "cjl_shipped.py", {"patch_appearance.strength": 0})
    steps = [step for step in datasets(cfg)[0].pipeline if step.type == "XrayAppearance"]
    assert [step.get("strength") for step in steps] == [None, 0]

    cfg = launch.load_config(CONFIGS / "cjl_two_stage.py", {"refinement.patch_size": 96})
    assert cfg.model.refinement.patch_size == 96
    with pytest.raises(ConfigError, match="would have no effect"):  # only the first stage has it
        launch.load_config(CONFIGS / "cjl_two_stage.py", {"view_appearance.strength": 0})


@pytest.mark.parametrize(
    "name",
    ["cjl_compact.py", "cjl_fast.py", pytest.param("zoo/rtmpose_t.py", marks=pytest.mark.slow)],
)
def test_every_way_of_setting_the_size_gives_one_config(tmp_path, name):
    resize_config(by_flag := launch.load_config(CONFIGS / name), (192, 224))
    call = "from cjl_mm.engine import set_variables\nset_variables(_base_, input_size=(192, 224))"
    for cfg in (
        launch.load_config(CONFIGS / name, {"input_size": [192, 224]}),
        launch.load_config(child(tmp_path, call, CONFIGS / name)),
        Recipe(CONFIGS / name, options={"input_size": (192, 224)}).load(),
    ):
        assert input_size_of(cfg) == (192, 224)
        assert (cfg.model, datasets(cfg)) == (by_flag.model, datasets(by_flag))


def test_the_flag_scales_a_given_radius_and_keeps_other_overrides():
    options = {"codec.radius": 24, "model.head.channels": 32, "train_dataloader.batch_size": 1}
    cfg = launch.load_config(COMPACT, options)
    cfg.train_dataloader.dataset.pipeline.insert(1, dict(type="RandomWarp"))
    resize_config(cfg, (160, 192))
    _, _, view, _, targets, _ = datasets(cfg)[0].pipeline
    assert (view.input_size, targets.encoder[0].radius) == ((160, 192), 12)
    assert cfg.model.head.decoder == targets.encoder[0]
    assert (cfg.model.head.channels, cfg.train_dataloader.batch_size) == (32, 1)


def test_a_callers_variable_wins_over_a_files_own_call():
    cfg = launch.load_config(CONFIGS / "cjl_fast.py", {"protocol": "single-source"})
    assert {films.protocol for films in datasets(cfg)} == {"single-source"}


def test_a_config_that_only_states_numbers_says_that_it_cannot_follow(tmp_path):
    Config.fromfile(DEMO).dump(path := str(tmp_path / "dumped.py"))
    with pytest.raises(ConfigError, match="start from a config that uses the variable"):
        launch.load_config(path, {"input_size": (96, 128)})


def test_the_placeholders_of_mmengine_survive(tmp_path, monkeypatch):
    monkeypatch.setenv("RUN", "second")
    text = "work_dir = '{{fileDirname}}/{{$RUN:first}}' + str(_base_.input_size[0])"
    cfg = launch.load_config(child(tmp_path, text), {"input_size": (96, 128)})
    assert cfg.work_dir == f"{tmp_path}/second96"


@pytest.mark.parametrize(
    "text",
    [
        "radius = {{_base_.codec.radius}}\nsteps = [{{ _base_.codec }}]",
        "names = '{{fileBasename}} {{fileBasenameNoExtension}} {{fileExtname}}'",
        "epochs = {{'$UNSET_EPOCHS:7'}}",
        "import math\nsides = [math.sqrt(side) for side in _base_.input_size]",
        "val_dataloader = test_dataloader = dict(dataset=dict(_delete_=True, type='Mine'))",
        "del _base_.model.neck\n_base_.model.head.channels = 7\n" + SET + "schema='aariz29')",
    ],
)
def test_a_file_gives_what_mmengine_reads_in_it(tmp_path, text):
    path = child(tmp_path, text)
    assert read_config(path, {}).to_dict() == Config.fromfile(path).to_dict()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("own.yaml", "train_cfg: {max_epochs: 2, by_epoch: true}"),
        ("own.py", "from torch.optim import SGD\ntrain_cfg = dict(max_epochs=2, by_epoch=True)"),
    ],
)
def test_mmengines_other_formats_take_options(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    cfg = launch.load_config(path, {"train_cfg.max_epochs": 3})
    assert cfg.train_cfg == dict(max_epochs=3, by_epoch=True)


def test_a_file_runs_once_for_each_set_of_values(tmp_path, capsys):
    path = child(tmp_path, "print(_base_.input_size)")
    cfg = launch.load_config(path)
    assert ineffective_override(cfg) is None
    resize_config(deepcopy(cfg), (96, 128))
    resize_config(cfg, (96, 128))
    assert capsys.readouterr().out.splitlines() == ["(128, 160)", "(96, 128)"]


@pytest.mark.parametrize("read", [Config.fromfile, launch.load_config])
def test_a_files_call_keeps_its_edits_and_is_refused_if_it_has_no_effect(tmp_path, read):
    edit = "_base_.model.head.channels = 7\n"
    head = read(child(tmp_path, edit + SET + "schema='aariz29')")).model.head
    assert (head.channels, head.schema) == (7, "aariz29")
    text = SET + "schema='aariz29', view_appearance=dict(strength=0))"
    with pytest.raises(ConfigError, match="'view_appearance' would have no effect"):
        read(child(tmp_path, text, CONFIGS / "cjl_two_stage.py"))


def test_options_that_depend_on_each_other_both_count():
    options = {"heatmap_stride": 2, "input_size": (96, 128)}
    cfg = launch.load_config("baselines/compact/simple_baseline", options)
    assert cfg.model.head.decoder.heatmap_size == (48, 64)
    by_flag = launch.load_config("baselines/compact/simple_baseline", {"heatmap_stride": 2})
    resize_config(by_flag, (96, 128))
    assert by_flag.model == cfg.model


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
    assert ineffective_override(cfg) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lr": 0.1}, "unknown variable 'lr'.*optim_wrapper.optimizer.lr"),
        ({"dark_codec.sigma": 3}, "would have no effect"),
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


@pytest.mark.slow
def test_the_options_of_mmposes_scripts_are_checked_too(tmp_path):
    (cfg := short_config(tmp_path)).merge_from_dict({"input_size": (96, 128)})
    with pytest.raises(ConfigError, match="--input-size W H"):
        stock_runner(cfg).train()


def test_a_variable_may_go_stale_when_its_uses_are_changed_directly():
    options = {
        f"{split}_dataloader.dataset.protocol": "cross-device" for split in ("train", "val", "test")
    }
    assert ineffective_override(launch.load_config(CONFIGS / "cjl_shipped.py", options)) is None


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


@pytest.mark.parametrize("name", ["cjl_two_stage.py", "cjl_all_devices.py", "cjl_compact.py"])
def test_the_rate_scales_from_the_configs_own_batch(name):
    cfg = Config.fromfile(CONFIGS / name)
    assert cfg.auto_scale_lr.base_batch_size == cfg.train_dataloader.batch_size
