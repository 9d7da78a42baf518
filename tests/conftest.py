import gc
import os
import re

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from cjl_mm.io import ATLAS_IMAGE, read_film
from tests.helpers import write_aariz, write_isbi

settings.register_profile("cjl", deadline=None, derandomize=True, max_examples=50)
settings.load_profile("cjl")
# Hypothesis also draws the constants of whichever modules happen to be loaded. A failure would
# then depend on the tests that ran before it, and could not be repeated.
providers._get_local_constants = providers.Constants


def pytest_collection_finish():
    """Spare the garbage collector the million objects that importing torch and MMPose made."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skipped test is a failure, unless it needs other hardware."""
    report = yield
    is_excused = report.skipped and re.search("GPU|nvcc", str(report.longrepr))
    if report.skipped and os.environ.get("CJL_NO_SKIPS") and not is_excused:
        report.outcome, report.longrepr = "failed", f"was skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def atlas_pixels():
    return read_film(ATLAS_IMAGE).pixels


@pytest.fixture
def data_root(tmp_path):
    """Both public data sets in their official layouts, with a film or two of each kind."""
    root = tmp_path / "data"
    for folder, stem in (("TrainingData", "001"), ("Test1Data", "151"), ("Test2Data", "301")):
        write_isbi(root / "isbi2015", folder, stem)
    for split in ("train", "valid", "test"):
        write_aariz(root / "aariz", split, f"source-{split}", "Hyperion X5")
        write_aariz(root / "aariz", split, f"target-{split}", "Smart3D")
    return root


@pytest.fixture(scope="session")
def demo_checkpoint(tmp_path_factory):
    """The demo model after a few steps."""
    from cjl_mm.engine import train
    from tests.training import short_config

    work_dir = tmp_path_factory.mktemp("demo")
    train(short_config(work_dir), validate=False)
    return work_dir / "epoch_1.pth"
