import shutil
from pathlib import Path

import pytest

from cjl_mm.io import write_atlas_warp
from tests.helpers import cjl


@pytest.fixture(scope="session")
def predicted_clinic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinic") / "John Smith"
    for seed, name in enumerate("abcd"):
        write_atlas_warp(folder / f"films/{name}.png", seed)
    flags = "--spacing", 0.4, "--formats", "csv,sheet,labelme,svg"
    assert cjl("predict", folder / "films", "--out", folder / "res", *flags) == 0
    return folder


@pytest.fixture
def clinic(predicted_clinic, tmp_path, monkeypatch):
    """Work in a folder with the `films` a to d, and their results in `res`."""
    monkeypatch.chdir(shutil.copytree(predicted_clinic, tmp_path / "John Smith"))
    return Path()
