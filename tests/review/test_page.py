"""Correcting and saving on the page, in real browsers."""

import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from cjl_mm.io import read_result
from tests.helpers import rows
from tests.review.browsing import (
    choose,
    drag,
    in_chromium,
    on_screen,
    press,
    saved,
    start_calibrating,
    value_of,
)

pytestmark = pytest.mark.slow


# Playwright hears nothing of Firefox's downloads.
@in_chromium
def test_correcting_calibrating_and_downloading(open_tab, batch):
    page = open_tab("ruler.png")
    own, before = (
        read_result(path := batch / "out/ruler.json")["A"],
        value_of(page, "Eastman SNA").inner_text(),
    )
    page.mouse.move(*on_screen(page, own.x, own.y))
    page.mouse.wheel(0, -300)
    drag(page, (300, 400), (320, 410))  # on no landmark, so it pans
    drag(page, (own.x, own.y), (own.x + 12, own.y - 4))
    expect(value_of(page, "Eastman SNA")).not_to_have_text(before)
    expect(page.get_by_text("The deepest point of the maxilla")).to_be_visible()
    expect(page.get_by_role("img", name="Magnifier")).to_be_visible()
    dragged = read_result(path)["A"]
    assert (dragged.x, dragged.y) == pytest.approx((own.x + 12, own.y - 4), abs=1)

    press(page, "Shift+ArrowDown")
    assert read_result(path)["A"].y == pytest.approx(dragged.y + 4, abs=0.3)
    press(page, "u")
    expect(value_of(page, "Eastman SNA")).to_have_text("–")
    press(page, *["Control+z"] * 3)
    assert read_result(path)["A"] == own
    press(page, "Control+Shift+z")
    assert read_result(path)["A"] == dragged

    expect(value_of(page, "Overjet")).to_have_text("–")
    start_calibrating(page)
    expect(page.get_by_text("Click a mark on the ruler")).to_be_visible()
    for y in (30, 230):
        page.mouse.click(*on_screen(page, 626, y))
    page.get_by_label("Distance in mm").fill("46,0")
    page.get_by_label("Distance in mm").press("Enter")
    expect(value_of(page, "Overjet")).to_contain_text("mm")
    assert read_result(path).spacing_mm == pytest.approx((0.23, 0.23), rel=0.01)

    shown, files = value_of(page, "Eastman SNA").inner_text(), {}
    for buttons in (["PDF"], ["Sheet", "CSV"]):
        with page.expect_download() as download:
            for button in buttons:
                choose(page, button)
        files[buttons[0]] = download.value.path()
    text = "".join(sheet.extract_text() for sheet in PdfReader(files["PDF"]).pages)
    assert ("Placed by a person: A" in text, shown in text) == (True, True)
    (row,) = (row for row in rows(files["Sheet"]) if row["image"] == "ruler.png")
    assert f"{float(row['SNA']):.1f}°" == shown


@in_chromium
def test_going_through_the_batch_by_keyboard(open_tab, batch):
    page = open_tab()
    heading = page.get_by_role("heading", level=1)
    expect(heading).to_have_text("<b>no chin.png")  # the most doubtful, and its name stays text
    page.get_by_label("Brightness").fill("150")
    page.get_by_label("Brightness").blur()
    expect(page.locator("#film canvas").first).to_have_css("filter", "brightness(1.5) contrast(1)")
    for done in range(1, 3):
        name = heading.inner_text()
        page.keyboard.press("Enter")
        expect(page.get_by_text(f"{done} of 5 reviewed")).to_be_visible()
        expect(heading).not_to_have_text(name)
        saved(page)
        assert read_result(batch / "out" / name.replace(".png", ".json")).reviewed
    press(page, "p", "p")
    press(page, "f")
    expect(page.get_by_text("Unseen: what depends on it is withheld")).to_be_visible()


@in_chromium
def test_a_second_tab_loses_nothing_and_a_dead_server_is_noticed(open_tab, batch):
    first, second = open_tab("ruler.png"), open_tab("ruler.png")
    for page, name in ((first, "S"), (first, "N"), (second, "Go")):
        page.get_by_role("button", name=name, exact=True).click()
        press(page, "ArrowRight")
    kept = read_result(path := batch / "out/ruler.json")
    assert {it.name for it in kept.landmarks if it.origin == "corrected"} == {"S", "N", "Go"}
    first.get_by_role("button", name="Go", exact=True).click()
    first.keyboard.press("ArrowLeft")
    expect(first.get_by_role("alert")).to_contain_text("Another tab changed this")
    assert read_result(path) == kept

    open_tab.process.kill()
    second.keyboard.press("ArrowLeft")
    expect(second.get_by_role("alert")).to_contain_text("Not saved")


@in_chromium
def test_a_person_confirms_a_shape_that_seems_stretched(open_tab, batch, atlas_pixels):
    Image.fromarray(atlas_pixels).resize((960, 880)).save(batch / "films/wide.png")
    page = open_tab("wide.png")
    expect(page.get_by_text("too wide")).to_be_visible()
    expect(value_of(page, "Eastman SNA")).to_have_text("–")
    choose(page, "Measure it as it is")
    expect(value_of(page, "Eastman SNA")).to_contain_text("°")
    assert read_result(batch / "out/wide.json").shape_confirmed
    press(page, "Control+z")
    expect(value_of(page, "Eastman SNA")).to_have_text("–")


def corrected_in(batch):
    result = read_result(batch / "out/ruler.json")
    return {it.name for it in result.landmarks if it.origin == "corrected"}


def test_stray_clicks_and_keys_record_nothing_else(open_tab, batch):
    page, own = open_tab("ruler.png"), read_result(path := batch / "out/ruler.json")["A"]
    choose(page, "S")
    press(page, "u", "u")
    assert not corrected_in(batch)
    press(page, "u", "ArrowLeft")
    assert not read_result(path)["S"].seen

    page.mouse.move(*on_screen(page, own.x, own.y))
    page.mouse.down()
    page.mouse.move(*on_screen(page, own.x + 12, own.y), steps=2)
    page.keyboard.press(".")
    page.mouse.up()
    saved(page)
    assert corrected_in(batch) == {"S", "A"}

    # A click that slips, a drag that Esc ends, and a double click on an unseen point.
    kept = read_result(path)
    for by in (2, 30):
        page.mouse.move(*(start := on_screen(page, kept["N"].x, kept["N"].y)))
        page.mouse.down()
        page.mouse.move(start[0] + by, start[1] + by)
        page.keyboard.press("Escape" if by > 2 else "Shift")
        page.mouse.up()
    page.mouse.dblclick(*on_screen(page, kept["S"].x, kept["S"].y))
    expect(page.get_by_text("click where it belongs")).to_be_visible()
    saved(page)
    assert read_result(path) == kept

    start_calibrating(page)
    for distance in ("10", ""):
        for y in (30, 230):
            page.mouse.click(*on_screen(page, 626, y))
        expect(page.get_by_role("button", name="Apply")).to_be_disabled()
        page.get_by_label("Distance in mm").fill(distance or "46 mm")
    press(page, "Enter")
    assert read_result(path).calibration.mm == 46

    choose(page, "Reviewed, next")
    expect(page.get_by_role("heading", level=1)).not_to_have_text("ruler.png")
    saved(page)
    # The second half of a double click, after the next film has opened.
    page.get_by_role("button", name="Reviewed, next").dispatch_event("click", dict(detail=2))
    saved(page)
    reviewed = [it.name for it in (batch / "out").glob("*.json") if read_result(it).reviewed]
    assert reviewed == ["ruler.json"]


@in_chromium
def test_a_change_that_fails_to_save_waits_and_holds_the_film_open(open_tab, batch):
    page = open_tab("ruler.png")
    choose(page, "S")
    press(page, "ArrowLeft")
    page.route("**/edits", lambda route: route.abort())
    choose(page, "N")
    for key in ("ArrowLeft", "Enter"):
        page.keyboard.press(key)
        expect(page.get_by_role("status")).to_have_text("Not saved")
    expect(page.get_by_role("button", name="Reviewed, next")).to_be_visible()
    assert not read_result(batch / "out/ruler.json").reviewed

    page.get_by_role("button", name="warp0.png").click()
    saved(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("button", name="not saved").click()
    expect(page.get_by_role("button", name="Save again")).to_be_visible()
    page.unroute("**/edits")
    saved(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert corrected_in(batch) == {"S", "N"}
    assert read_result(batch / "out/ruler.json").reviewed
    press(page, *["Control+z"] * 3)
    assert not corrected_in(batch)


@in_chromium
def test_a_drag_that_began_before_another_tabs_change_does_not_overwrite_it(open_tab, batch):
    first, second = open_tab("ruler.png"), open_tab("ruler.png")
    own = read_result(path := batch / "out/ruler.json")["A"]
    choose(first, "S")
    press(first, "ArrowLeft")
    choose(second, "A")
    press(second, "Shift+ArrowDown")
    theirs = read_result(path)["A"]

    first.mouse.move(*on_screen(first, own.x, own.y))
    first.mouse.down()
    with first.expect_response("**/films/*"):
        first.evaluate("dispatchEvent(new Event('focus'))")
    first.mouse.move(*on_screen(first, own.x + 12, own.y), steps=3)
    first.mouse.up()
    expect(first.get_by_role("alert")).to_contain_text("Another tab changed this")
    press(first, "Control+z")
    assert (read_result(path)["A"], corrected_in(batch)) == (theirs, {"A"})


@in_chromium
def test_while_a_save_is_slow_the_film_is_neither_saved_nor_reviewed(open_tab, batch):
    page, held = open_tab("ruler.png"), []
    page.route("**/edits", lambda route: held.append(route) if not held else route.continue_())
    choose(page, "S")
    with page.expect_request("**/edits"):
        page.keyboard.press("ArrowLeft")
    for key in (".", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("Saving…")
    expect(page.get_by_text("0 of 5 reviewed")).to_be_visible()
    assert not read_result(batch / "out/ruler.json").holds_work

    held[0].continue_()
    expect(page.get_by_role("heading", level=1)).not_to_have_text("ruler.png")
    assert corrected_in(batch) == {"S", "N"}
    assert read_result(batch / "out/ruler.json").reviewed
