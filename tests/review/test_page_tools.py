"""The page's tools and forms, in real browsers."""

import shutil
from dataclasses import replace
from datetime import date

import pytest
from playwright.sync_api import expect

from cjl_mm.io import Patient, read_result
from cjl_mm.io.records.patient_edits import importing_patient, typing_patient
from tests.review.browsing import (
    choose,
    in_chromium,
    on_screen,
    press,
    saved,
    start_calibrating,
    value_of,
)

pytestmark = pytest.mark.slow


def marks(page):
    return page.locator("#film canvas").last.evaluate("canvas => canvas.toDataURL()")


@in_chromium
def test_accepting_placing_and_measuring(open_tab, batch):
    own = read_result(path := batch / "out/<b>no chin.json")
    flagged = replace(own.landmarks[0], review=True)
    prediction = replace(own.prediction, landmarks=(flagged, *own.landmarks[1:]))
    replace(own, prediction=prediction).save(path)
    page = open_tab("<b>no chin.png")
    choose(page, flagged.name)
    press(page, "a")
    now = read_result(path)[flagged.name]
    assert (now.x, now.origin, now.review, now.accepted) == (flagged.x, "model", False, True)
    press(page, "Control+z")
    assert read_result(path)[flagged.name] == flagged

    choose(page, "Me")
    expect(page.get_by_text("click where it belongs")).to_be_visible()
    page.mouse.click(*on_screen(page, 400, 640))
    saved(page)
    placed = read_result(path)["Me"]
    assert (placed.x, placed.y, placed.seen) == pytest.approx((400, 640, True), abs=1.5)

    page = open_tab("ruler.png")
    press(page, "m")
    for point in ((300, 300), (300, 500)):
        page.mouse.click(*on_screen(page, *point))
    expect(page.locator("strong")).to_contain_text("px")
    start_calibrating(page)
    choose(page, "Read the ruler")
    choose(page, "Apply")
    expect(value_of(page, "Overjet")).to_contain_text("mm")
    spacing, _ = read_result(batch / "out/ruler.json").spacing_mm
    press(page, "m")
    readings = []
    for point in ((300, 300), (300, 500), (500, 500), (600, 400)):
        page.mouse.click(*on_screen(page, *point))
        readings += [it.split()[1].strip("°,") for it in page.locator("strong").all_inner_texts()]
    assert list(map(float, readings)) == pytest.approx([200 * spacing, 90, 135], abs=1)

    press(page, "Escape", "i")
    expect(page.locator("#film canvas").first).to_have_css(
        "filter", "invert(1) brightness(1) contrast(1)"
    )
    before = marks(page)
    choose(page, "Wits")
    expect(page.get_by_text("Source: Jacobson")).to_be_visible()
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    assert marks(page) != before

    page.get_by_text("Outlines in the tracing").click()
    page.locator("details").last.get_by_role("checkbox").first.uncheck()
    saved(page)
    assert sum(it.hidden for it in read_result(batch / "out/ruler.json").contours) == 1
    press(page, "Control+z")
    assert not any(it.hidden for it in read_result(batch / "out/ruler.json").contours)


@in_chromium
def test_a_patient_a_note_and_the_analyses(open_tab, batch):
    page, path = open_tab("ruler.png"), batch / "out/ruler.json"
    norm = page.get_by_role("row").filter(has_text="Co-A").first.locator(".norm")
    expect(norm).to_have_text("none")
    choose(page, "Add patient or note")
    typed = {"Name": "<i>Zoë", "Birth date": "2012-03-25", "Date of film": "2011-05-04"}
    for label, text in {**typed, "Note": "Braces next year"}.items():
        page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
    choose(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("lies before the birth date")
    page.get_by_label("Date of film").fill("2024-05-04")
    choose(page, "Save")
    expect(page.get_by_text("Note: Braces next year")).to_be_visible()
    expect(norm).to_contain_text("±")
    saved(page)
    result = read_result(path)
    assert (result.review_note, result.patient_details) == (
        "Braces next year",
        Patient("<i>Zoë", birth_date=date(2012, 3, 25), date=date(2024, 5, 4)),
    )

    choose(page, "Choose analyses")
    page.get_by_label("Downs").check()
    press(page, "Escape")
    choose(page, "Choose analyses")
    page.get_by_label("Tweed").check()
    page.get_by_label("Common").uncheck()
    choose(page, "Use for all films")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".value")).to_have_count(3)
    expect(page.get_by_text("Choosing the analyses")).to_have_count(0)
    assert {read_result(it).shown_analyses for it in batch.glob("out/*.json")} == {("Tweed",)}


@in_chromium
def test_the_patients_form_shows_what_another_tab_or_a_table_says(open_tab, batch):
    typed = read_result(path := batch / "out/warp0.json").apply(typing_patient(Patient("Cy")))
    typed.apply(importing_patient(dict(name="Di"), "warp0")).save(path)
    first, second = open_tab("ruler.png"), open_tab("ruler.png")
    for page, name in ((first, "Ann"), (second, "Bea")):
        choose(page, "Add patient or note")
        page.get_by_role("dialog").get_by_label("Name", exact=True).fill(name)
    second.get_by_role("dialog").get_by_label("Note", exact=True).fill("Braces")
    choose(first, "Save")
    expect(first.get_by_role("dialog")).to_have_count(0)
    choose(second, "Save")
    expect(second.get_by_role("dialog").get_by_label("Name", exact=True)).to_have_value("Ann")
    choose(second, "Save")
    expect(second.get_by_text("Note: Braces")).to_be_visible()
    saved(second)
    assert read_result(batch / "out/ruler.json").patient_details == Patient("Ann")

    first.get_by_role("button", name="warp0.png").click()
    for button in ("Settle it", "Take the table's", "Save"):
        choose(first, button)
    expect(first.get_by_text("The patients table differs")).to_have_count(0)
    assert read_result(path).patient_details == Patient("Di")


@in_chromium
def test_from_an_empty_folder_to_the_end_of_the_batch(open_tab, batch):
    shutil.rmtree(batch / "out")
    (batch / "films/letter.png").write_text("Dear colleague")
    page = open_tab()
    heading = page.get_by_role("heading", level=1)
    choose(page, "1 file refused")
    expect(page.get_by_role("dialog")).to_contain_text("letter.png: not an image")
    choose(page, "Close")
    (batch / "films/letter.png").rename(batch / "films/letter.txt")
    expect(page.get_by_role("button", name="1 file passed over")).to_be_visible()

    page.get_by_label("Find a film").fill("ruler")
    page.get_by_label("Find a film").blur()
    press(page, "n", "n")
    expect(heading).to_have_text("ruler.png")
    page.get_by_label("Find a film").fill("")
    page.get_by_label("Show", exact=True).select_option("To review")
    for left in range(4, -1, -1):
        name = heading.inner_text()
        choose(page, "Reject" if left == 4 else "Reviewed, next")
        expect(page.get_by_role("listitem")).to_have_count(left)
        if left:
            expect(heading).not_to_have_text(name)
            saved(page)
    expect(page.get_by_text("4 of 5 reviewed, 1 rejected")).to_be_visible()
    choose(page, "What next?")
    expect(page.get_by_text("cjl report out --out reports")).to_be_visible()
    rejected = read_result(batch / "out/ruler.json")
    assert rejected.rejected
    assert {it.value for it in rejected.measurements} == {None}
