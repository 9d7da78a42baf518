"""Run a bundled model's networks once for each input, as many tests predict the same few films.

A folder's ``conftest.py`` turns this on by importing the fixture.
"""

import hashlib
from functools import cache

import pytest

from cjl_mm.inference import runtime
from cjl_mm.resources import DEFAULT_MODEL_DIR, SHIPPED_MODEL_DIR

_open_session = runtime.open_session


@cache
class _CachingSession:
    def __init__(self, path):
        self._session, self._outputs = _open_session(path), {}

    def run(self, names, inputs):
        key = hashlib.sha256(inputs["input"].tobytes()).digest()
        if key not in self._outputs:
            self._outputs[key] = self._session.run(names, inputs)
        return [output.copy() for output in self._outputs[key]]


@pytest.fixture(scope="module", autouse=True)
def cached_networks():
    def open_session(path, threads=0):
        is_bundled = path.parent in (DEFAULT_MODEL_DIR, SHIPPED_MODEL_DIR)
        return _CachingSession(path) if is_bundled else _open_session(path, threads)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "open_session", open_session)
        yield
