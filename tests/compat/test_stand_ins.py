import importlib
import sys

import pytest

from cjl_mm.compat.stand_ins import StandIn
from tests.helpers import run


def test_an_absent_op_imports_but_says_what_to_install_when_called():
    module = StandIn("mmcv._ext", "the full mmcv")
    assert hasattr(module, "nms")
    with pytest.raises(ImportError, match=r"mmcv\._ext\.nms needs the full mmcv"):
        module.nms()


@pytest.mark.parametrize("name", ["mmcv.ops", "mmpose.models", "mmpose.datasets", "mmpose.apis"])
def test_the_mm_packages_import(name):
    assert importlib.import_module(name).__all__


@pytest.mark.slow
def test_an_installed_package_is_left_alone(tmp_path):
    (tmp_path / "mmdet.py").write_text("genuine = 'yes'")
    code = "import cjl_mm.compat, mmdet; print(mmdet.genuine)"
    assert run(sys.executable, "-c", code, cwd=tmp_path).stdout.strip() == "yes"


@pytest.mark.slow
def test_a_program_that_only_imports_mmpose_is_left_unpatched():
    code = """
import os, sys, mmpose.apis
from mmengine.dataset import ConcatDataset
from mmengine.hooks import CheckpointHook
from mmengine.model import ImgDataPreprocessor
print(ImgDataPreprocessor.forward.__module__, ConcatDataset.__init__.__module__)
print("MRE" in CheckpointHook._default_less_keys, "ORT_DISABLE_TELEMETRY" in os.environ)
print(*sorted(name for name in sys.modules if name.startswith("cjl_mm.")))
"""
    done = run("env", "-u", "ORT_DISABLE_TELEMETRY", sys.executable, "-c", code)
    assert done.stdout.splitlines() == [
        "mmengine.model.base_model.data_preprocessor mmengine.dataset.dataset_wrapper",
        "False False",
        "cjl_mm._mmpose_startup cjl_mm.compat cjl_mm.compat.stand_ins",
    ]
