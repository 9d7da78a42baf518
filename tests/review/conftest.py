import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from PIL import Image

from cjl_mm.io import write_atlas_warp
from tests.helpers import cjl, with_a_ruler


@pytest.fixture(scope="session")
def predicted_batch(tmp_path_factory, atlas_pixels):
    folder = tmp_path_factory.mktemp("batch")
    for seed in range(3):
        write_atlas_warp(folder / f"films/warp{seed}.png", seed)
    Image.fromarray(with_a_ruler(atlas_pixels)).save(folder / "films/ruler.png")
    Image.fromarray(atlas_pixels[:680]).save(folder / "films/<b>no chin.png")
    assert cjl("predict", folder / "films", "--out", folder / "out") == 0
    return folder


@pytest.fixture
def batch(predicted_batch, tmp_path):
    """A folder with five `films`, and their results in `out`."""
    return shutil.copytree(predicted_batch, tmp_path / "batch")


@pytest.fixture
def reviewing(batch):
    """Start `cjl review` as a user does, and yield its process and its address."""

    @contextmanager
    def start():
        # Tests that a shell starts in the background would inherit its deafness to Ctrl+C.
        code = (
            "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
            "from cjl_mm.cli.main import main; sys.exit(main())"
        )
        command = sys.executable, "-c", code, "review", "films", "--out", "out", "--no-browser"
        with subprocess.Popen(command, cwd=batch, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process, process.stdout.readline().split()[-1]
            finally:
                process.kill()

    return start
