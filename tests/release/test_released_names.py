import json
import re
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from cjl_mm.cli.main import main
from tests.helpers import ROOT
from tests.release.surface import describe, flags, registered_names

RELEASED = json.loads(Path(__file__).with_name("released.json").read_bytes())


def accepts_the_same_calls(released, current):
    """Released parameters keep their order and defaults, and new ones are optional."""
    added = [line for line in current if line not in released]
    positional = [line for line in released if "by keyword" not in line and line[:2] != "**"]
    return (
        set(released) <= set(current)
        and current[: len(positional)] == positional
        and all("=" in line or line.startswith("*") for line in added)
    )


@pytest.mark.parametrize(
    ("current", "accepts"),
    [
        (["a", "b=1", "c=2"], True),
        (["a", "c=2", "b=1"], False),
        (["a", "b=2"], False),
        (["a", "b=1", "c (by keyword)"], False),
        (["a"], False),
    ],
)
def test_the_comparison_of_signatures(current, accepts):
    assert accepts_the_same_calls(["a", "b=1"], current) == accepts


@pytest.mark.parametrize("path", RELEASED["names"])
def test_a_module_keeps_its_names_and_signatures(path):
    module = import_module(path)
    for name, released in RELEASED["names"][path].items():
        thing = reduce(getattr, name.split("."), module)
        if released is not None:
            assert accepts_the_same_calls(released, describe(thing)), name


def test_components_keep_their_registered_names():
    current = registered_names()
    for registry, names in RELEASED["registered"].items():
        assert set(names) <= set(current[registry])


def test_commands_keep_their_flags(capsys):
    current = flags(ROOT)
    # This command shares flags with others, so its own file does not declare them all.
    with pytest.raises(SystemExit):
        main(["predict", "--help"])
    current["cjl_mm/cli/predict.py"] = re.findall(r"--[\w-]+", capsys.readouterr().out)
    for script, released in RELEASED["flags"].items():
        assert set(released) <= set(current[script]), script
