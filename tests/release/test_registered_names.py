"""Model folders and checkpoints store registered names with their arguments, so those are data."""

import inspect
import json
from pathlib import Path

import pytest

import cjl_mm.plugin  # noqa: F401  isort: skip
from mmpose import registry

pytestmark = pytest.mark.slow

RELEASED = json.loads(Path(__file__).with_name("registered.json").read_bytes())


def arguments(component):
    """The names that a component takes, with those that it hands on to our base classes."""
    own = [base for base in component.__mro__ if base.__module__.startswith("cjl_mm")]
    return {name for base in own for name in inspect.signature(base).parameters}


@pytest.mark.parametrize("key", RELEASED)
def test_a_component_keeps_its_name_and_its_arguments(key):
    kind, name = key.split("/")
    assert set(RELEASED[key]) <= arguments(getattr(registry, kind).get(name))
