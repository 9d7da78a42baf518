"""The files and the names to which the manual sends a reader exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
PATH = r"(?:benchmarks|cjl_mm|configs|examples|page|tests|tools)/[\w./-]*"
# The manual names these as what the reader will write, or as part of an earlier commit.
NOT_IN_THE_TREE = {"cjl_mm/io/labels/pts.py", "configs/fast_recipe"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_paths_on_a_page_exist(page):
    paths = set(re.findall(rf"[` ]({PATH})[` \n]", page.read_text("utf-8"))) - NOT_IN_THE_TREE
    assert [path for path in sorted(paths) if not (ROOT / path).exists()] == []


def test_a_name_is_defined_in_the_file_that_the_manual_gives_for_it():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    places = re.findall(rf"`(\w+)`\s+in\s+`({PATH}\.py)`", text)
    assert places
    for name, path in places:
        definition = rf"^(?:def |class )?{name}\b"
        assert re.search(definition, (ROOT / path).read_text("utf-8"), re.M), f"{name} in {path}"


def test_contributing_lists_the_packages_that_there_are():
    table = (ROOT / "CONTRIBUTING.md").read_text("utf-8").partition("## Where things are")[2]
    listed = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| ([^|]*)", table, re.M))))
    packages = {path.parent.name for path in ROOT.glob("cjl_mm/*/__init__.py")}
    modules = {path.stem for path in ROOT.glob("cjl_mm/*.py")}
    assert packages <= listed <= packages | modules
