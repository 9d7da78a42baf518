import hashlib
import shutil
from pathlib import Path

import pytest

from cjl_mm.inference.runtime import open_session
from cjl_mm.io import sha256_of, write_atlas_warp
from tests.helpers import cjl


class RememberingSession:
    """Runs a network once for each input, as these tests predict the same films many times."""

    def __init__(self, graph):
        self._session, self._outputs = open_session(graph), {}

    def run(self, names, inputs):
        if (key := hashlib.sha256(inputs["input"].tobytes()).digest()) not in self._outputs:
            self._outputs[key] = self._session.run(names, inputs)
        return [output.copy() for output in self._outputs[key]]


_sessions = {}


@pytest.fixture(autouse=True)
def shared_networks(monkeypatch):
    """Open each network once. An adapted model has copies of the same graphs."""

    def opened(graph, threads):
        if (key := sha256_of(graph)) not in _sessions:
            _sessions[key] = RememberingSession(graph)
        return _sessions[key]

    monkeypatch.setattr("cjl_mm.inference.runtime.open_session", opened)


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
