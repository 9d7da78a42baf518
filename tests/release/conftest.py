import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """A folder with the release's configs and the files that it stored."""
    folder = shutil.copytree(HERE / "stored", tmp_path_factory.mktemp("release") / "files")
    shutil.unpack_archive(HERE / "configs.zip", folder)
    return folder
