from pathlib import Path
from zipfile import ZipFile

import pytest
import torch
from mmengine import Config

from cjl_mm.benchmark.predictions import same_settings
from cjl_mm.engine import launch, resize_config
from cjl_mm.engine.configs import parts
from cjl_mm.models import settings_for
from tests.helpers import ROOT
from tests.training import MODELS, atlas_batch, set_everywhere

pytestmark = pytest.mark.slow

with ZipFile(Path(__file__).with_name("configs.zip")) as archive:
    RELEASED = [name for name in archive.namelist() if name.endswith(".py")]
REMOVED = ["configs/cjl_shipped_first_stage.py", "configs/cjl_shipped_second_stage.py"]
# These describe the research model, which has since been trained anew.
RETRAINED = ["configs/cjl_shipped.py", "configs/cjl_finetune.py"]
CONFIGS = [name for name in RELEASED if name not in REMOVED + RETRAINED]
MODEL_CONFIGS = [name for name in CONFIGS if "/_base_/" not in name and "/suites/" not in name]
# The paper's config changed on purpose, as its released recipe does not learn.
UNCHANGED = [name for name in MODEL_CONFIGS if "/cjl_" in name and "vitb" not in name]


def tensor_shapes(path):
    cfg = launch.load_config(path)
    resize_config(cfg, (96, 128))
    set_everywhere(cfg.model, "init_cfg", None)
    atlas_batch(cfg.train_dataloader, films=1)
    with torch.device("meta"):
        model = MODELS.build(cfg.model)
    return {name: tensor.shape for name, tensor in model.state_dict().items()}


@pytest.mark.parametrize("name", MODEL_CONFIGS)
def test_a_released_config_keeps_its_settings_or_its_checkpoints_fit_todays(release, name):
    released, current = (Config.fromfile(root / name) for root in (release, ROOT))
    for part in parts(current.model):  # the release spelled these parts otherwise
        if "only_for" in part:
            part.update(settings_for(part.model_name, part.pop("only_for")))
        if part.get("backbone") == {}:
            del part["backbone"]
    if name in UNCHANGED:
        assert same_settings(released, current)
    # Today's configs are built by another test. The compact one stands for the release's spelling.
    models = (Config(dict(model=each.model)) for each in (released, current))
    if name == "configs/cjl_compact.py" or not same_settings(*models):
        assert tensor_shapes(release / name) == tensor_shapes(ROOT / name)


def test_a_checkpoint_of_the_first_research_model_can_be_fine_tuned_by_todays_config(release):
    released, current = (tensor_shapes(it / "configs/cjl_finetune.py") for it in (release, ROOT))
    assert released.items() <= current.items()
    assert all("visib" in name for name in current.keys() - released.keys())
