import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from cjl_mm import Detector
from cjl_mm.io import write_atlas_warp
from tests.helpers import cjl, with_a_ruler
from tests.network_cache import cached_networks  # noqa: F401
from tests.review.browsing import saved


@pytest.fixture(scope="session")
def predicted_batch(tmp_path_factory, atlas_pixels):
    folder = tmp_path_factory.mktemp("batch")
    for seed in range(3):
        write_atlas_warp(folder / f"films/warp{seed}.png", seed)
    Image.fromarray(with_a_ruler(atlas_pixels)).save(folder / "films/ruler.png")
    Image.fromarray(atlas_pixels[:680]).save(folder / "films/<b>no chin.png")
    assert cjl("predict", folder / "films", "--out", folder / "out") == 0
    return folder


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture
def batch(predicted_batch, tmp_path):
    """A folder with five `films`, and their results in `out`."""
    return shutil.copytree(predicted_batch, tmp_path / "batch")


@pytest.fixture
def reviewing(batch):
    """Start `cjl review` as a user does, and yield its process and its address."""

    @contextmanager
    def start(words=("films", "--out", "out")):
        # Tests that a shell starts in the background would inherit its deafness to Ctrl+C.
        code = (
            "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
            "from cjl_mm.cli.main import main; sys.exit(main())"
        )
        command = sys.executable, "-c", code, "review", *words, "--no-browser"
        settings = dict(cwd=batch, env=os.environ | dict(HOME=str(batch)), text=True)
        with subprocess.Popen(command, stdout=subprocess.PIPE, **settings) as process:
            try:
                yield process, process.stdout.readline().split()[-1]
            finally:
                process.kill()

    return start


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    name = request.param
    variable = dict(chromium="CJL_BROWSER", firefox="CJL_FIREFOX")[name]
    if not (program := os.environ.get(variable) or shutil.which(name)):
        pytest.skip(f"install {name}, or set {variable}")
    with sync_playwright() as playwright:
        channel = "moz-firefox" if name == "firefox" else None  # Firefox as Mozilla builds it
        yield getattr(playwright, name).launch(executable_path=program, channel=channel)


@pytest.fixture
def open_tab(browser, reviewing):
    """Open a tab, on a film if one is named. The first starts the server, its `process`."""
    faults, servers = [], []

    def open_one(film=None):
        if not servers:
            servers.append(stack.enter_context(reviewing()))
        open_one.process, address = servers[0]
        page = context.new_page()
        page.on("pageerror", lambda it: faults.append(it))
        local = address, "blob:", "data:"
        page.on("request", lambda it: it.url.startswith(local) or faults.append(it))
        page.goto(address)
        saved(page)
        if film:
            page.get_by_role("button", name=film).click()
            expect(page.get_by_role("heading", level=1)).to_have_text(film)
            saved(page)
        return page

    with ExitStack() as stack:
        context = browser.new_context(viewport=dict(width=1366, height=768))
        yield open_one
        context.close()
    assert not faults
