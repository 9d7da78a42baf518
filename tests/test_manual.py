import re
import runpy
from collections import Counter

import pytest

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_the_api_reference_is_current():
    tool = runpy.run_path(ROOT / "tools/make_api_reference.py")
    assert tool["PAGE"].read_text("utf-8") == tool["reference"](), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), (file, anchor)


def test_a_modules_name_occurs_once():
    names = Counter(path.stem.strip("_") for path in ROOT.glob("cjl_mm/**/*.py"))
    assert [name for name, count in names.items() if count > 1] == ["init"]
