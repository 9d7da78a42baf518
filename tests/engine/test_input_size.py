import pytest
import torch
from mmengine import Config
from safetensors.torch import load_file

from cjl_mm import Detector
from cjl_mm.cli.main import main
from cjl_mm.engine import launch, merge_checkpoints, resize_config
from cjl_mm.engine.checkpoints import read_meta
from cjl_mm.engine.configs import input_size_of
from cjl_mm.exceptions import ConfigError
from cjl_mm.io import ATLAS_IMAGE
from cjl_mm.resources import SHIPPED_MODEL_DIR
from tests.helpers import DEMO, PAPER, ROOT, SHORT_RUN, cfg_options, cjl
from tests.training import set_everywhere, short_config

pytestmark = pytest.mark.slow

SMALL = (96, 128)


def resized(name, size):
    resize_config(cfg := Config.fromfile(ROOT / "configs" / name), size)
    return cfg


@pytest.fixture(scope="module")
def small_checkpoint(tmp_path_factory):
    """The demo model, whose own size is 128 × 160, after a few steps at a smaller one."""
    work_dir = tmp_path_factory.mktemp("small")
    flags = ["--input-size", *SMALL, "--no-validate", "--work-dir", work_dir]
    assert cjl("train", DEMO, *flags, *cfg_options(SHORT_RUN)) == 0
    return work_dir / "epoch_1.pth"


def test_views_codecs_radii_and_the_vit_change_together():
    cfg = resized(PAPER, (320, 416))
    _, view, _, targets, _ = cfg.train_dataloader.dataset.pipeline
    parts = [view, *targets.encoder, cfg.model.head.decoder, cfg.model.backbone.vit]
    parts += [cfg[f"{split}_dataloader"].dataset.pipeline[1] for split in ("val", "test")]
    assert {part.input_size for part in parts} == {(320, 416)}
    assert targets.encoder[0].radius == cfg.model.head.decoder.radius == 41 * 416 / 800
    assert targets.encoder[1].sigma == 1


def test_stock_codecs_and_heads_follow():
    head = resized("baselines/rtmpose.py", (128, 160)).model.head
    assert head.in_featuremap_size == (4, 5)
    assert head.decoder.sigma == pytest.approx((16**0.5, 20**0.5))
    assert resized("baselines/vitpose.py", SMALL).model.head.decoder.heatmap_size == (24, 32)


def test_the_second_stage_keeps_its_patches_even_where_the_view_had_their_size():
    cfg = resized("cjl_two_stage.py", (64, 64))
    resize_config(cfg, (640, 768))
    assert cfg.model.refiner == Config.fromfile(cfg.filename).model.refiner
    assert cfg.model.first_stage.head.decoder.radius == pytest.approx(32)
    assert cfg.model.first_stage.head.decoder.sigma == pytest.approx(9)
    assert cfg.train_dataloader.dataset.pipeline[0].cache_side > 1.4 * 768


@pytest.mark.parametrize(
    ("name", "size", "remedy"),
    [(PAPER, (200, 220), r"use \(192, 224\)"), ("_base_/runtime.py", SMALL, "unknown variable")],
)
def test_a_size_that_cannot_work_is_refused(name, size, remedy):
    with pytest.raises(ConfigError, match=remedy):
        resized(name, size)


def test_testing_follows_the_checkpoint(tmp_path, small_checkpoint):
    followed = launch.test(cfg := short_config(tmp_path), small_checkpoint)
    assert input_size_of(cfg) == SMALL
    assert followed == launch.test(short_config(tmp_path), small_checkpoint, input_size=SMALL)
    assert followed != launch.test(short_config(tmp_path), small_checkpoint, input_size=(128, 160))


def size_of_run(weights):
    meta = read_meta(weights)
    return meta["input_size"], meta["resized"]


def test_export_follows_the_checkpoint(tmp_path, small_checkpoint):
    folder = tmp_path / "model"
    arguments = [DEMO, small_checkpoint, "--out", folder, "--no-calibrate"]
    assert main(["export", *map(str, arguments)]) == 0
    assert size_of_run(folder) == (SMALL, True)
    cfg = short_config(tmp_path, **{"test_dataloader.dataset.num_films": 1})
    launch.test(cfg, folder)
    detector = Detector(folder)
    assert detector.manifest.architecture["head"]["decoder"]["radius"] == 12 * 128 / 160
    assert detector(ATLAS_IMAGE).points.shape == (19, 2)


def test_a_merged_checkpoint_keeps_the_size(tmp_path, small_checkpoint):
    merge_checkpoints([str(small_checkpoint)] * 2, tmp_path / "merged.pth")
    assert size_of_run(tmp_path / "merged.pth") == (SMALL, True)


def test_a_run_resumes_at_its_own_size_and_at_no_other(tmp_path, small_checkpoint):
    options, resume = {"train_cfg.max_epochs": 2}, str(small_checkpoint)
    with pytest.raises(ConfigError, match=r"learned at \(96, 128\)"):
        launch.train(short_config(tmp_path, **options), resume, input_size=(128, 160))
    launch.train(short_config(tmp_path, **options), resume, validate=False)
    assert read_meta(tmp_path / "epoch_2.pth")["input_size"] == SMALL


def test_a_second_stage_takes_the_size_of_its_first(tmp_path, small_checkpoint):
    start = dict(type="Pretrained", checkpoint=str(small_checkpoint))
    config = ROOT / "tests/export/two_stage_demo.py"
    cfg = short_config(tmp_path, config, **{"model.first_stage.init_cfg": start})
    assert launch.train(cfg, validate=False).model.first_stage.backbone.vit.input_size == SMALL


def test_fine_tuning_at_another_size_keeps_the_shipped_position_embeddings(tmp_path):
    cfg = launch.load_config(ROOT / "configs/cjl_finetune.py", work_dir=tmp_path)
    set_everywhere(cfg.optim_wrapper, "lr", 0)
    cfg.train_cfg.max_epochs = 1
    cfg.train_dataloader.dataset = dict(
        type="AtlasDataset", schema="aariz29", num_films=1, pipeline=cfg.train_pipeline
    )
    model = launch.train(cfg, validate=False, input_size=(128, 160)).model
    key = "first_stage.backbone.vit.model.pos_embed"
    shipped = load_file(SHIPPED_MODEL_DIR / "weights.safetensors")[key].float()
    grid = shipped[0, 1:].T.unflatten(1, (14, 12))
    shrunk = torch.nn.functional.adaptive_avg_pool2d(grid, (10, 8)).flatten(1).T.flatten()
    fitted = model.state_dict()[key][0, 1:].flatten().cpu()
    assert torch.cosine_similarity(fitted, shrunk, dim=0) > 0.9
