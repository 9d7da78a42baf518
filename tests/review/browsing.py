"""What a person does on the page."""

import json

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)
# Firefox is slower, so it takes only the test of the pointer and keys, and that of a whole batch.
in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def saved(page):
    expect(page.get_by_role("status")).to_have_text("Saved")


def on_screen(page, x, y):
    film = page.locator("#film")
    zoom_x, _, _, zoom_y, left, top = json.loads(film.get_attribute("data-view"))
    box = film.bounding_box()
    return box["x"] + left + zoom_x * x, box["y"] + top + zoom_y * y


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    saved(page)


def start_calibrating(page):
    """Press C, and wait for the film's top left corner, which comes into view a frame later."""
    press(page, "c")
    corner = "JSON.parse(document.querySelector('#film').dataset.view).slice(4)"
    page.wait_for_function(f"() => {corner}.every(it => it > -1)")


def value_of(page, name):
    return page.get_by_role("row").filter(has=page.get_by_text(name, exact=True)).locator(".value")


def choose(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, *buttons):
    """Return what some buttons download. Playwright hears nothing of Firefox's downloads."""
    page.evaluate(
        """() => {
            window.downloaded = new Promise((resolve) => {
                HTMLAnchorElement.prototype.click = () => {};
                URL.createObjectURL = (blob) => (resolve(blob.arrayBuffer()), "");
            });
        }"""
    )
    for name in buttons:
        choose(page, name)
    script = "async () => Array.from(new Uint8Array(await window.downloaded)).join()"
    return bytes(map(int, page.evaluate(script).split(",")))
