"""The page on a phone, in the dark and on paper."""

import io

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import resus
from resus.columns import STUDIES

# Each figure and number that reaches past its table's room, or past the screen.
CUT = """() => [...document.querySelectorAll("img, td, td span")].filter(part => {
    const box = part.getBoundingClientRect();
    const room = (part.closest("figure.grid") ?? document.documentElement).getBoundingClientRect();
    return box.width > 0 && (box.left < room.left - 0.5 || box.right > room.right + 0.5);
}).map(part => part.alt ?? part.textContent)"""


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    """Of data that do not say that they are simulated."""
    arrests = resus.simulate("ohca", patients=3000).drop("simulated")
    return resus.describe("ohca", arrests, tmp_path_factory.mktemp("described") / "out")


@pytest.fixture
def page(browser):
    page = browser.new_page()
    yield page
    page.close()


def show(page, run):
    page.goto((run.path / "report.html").as_uri())


@pytest.mark.parametrize("study", [*STUDIES, "described"])
def test_no_figure_or_number_is_cut_at_any_width(runs, described, page, study):
    show(page, described if study == "described" else runs(study))
    for width in (320, 390, 620, 800, 1200):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(CUT) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("thead:visible").count() == page.locator("table").count()


def test_on_a_phone_a_tap_enlarges_a_figure_and_not_the_page(described, page):
    page.set_viewport_size({"width": 390, "height": 700})
    show(page, described)
    page.locator("#figure-flow .enlarge").click()
    inches = described.figures["flow"].get_figwidth()
    assert page.locator("#figure-flow img").bounding_box()["width"] >= 96 * inches
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_number_keeps_its_header_when_its_row_becomes_a_list(described, page):
    page.set_viewport_size({"width": 390, "height": 700})
    show(page, described)
    labels = page.eval_on_selector_all(
        "#table-utstein tbody tr:first-child .number",
        "cells => cells.map(cell => JSON.parse(getComputedStyle(cell, '::before').content))",
    )
    assert labels == described.summary["tables"]["utstein"]["headers"][1:]


@pytest.mark.parametrize("darkened", ["by preference", "by force", "in forced colours"])
def test_a_figure_can_be_read_on_a_dark_page(described, page, darkened):
    show(page, described)
    if darkened == "by force":
        page.context.new_cdp_session(page).send(
            "Emulation.setAutoDarkModeOverride", {"enabled": True}
        )
    else:
        forced = "active" if darkened == "in forced colours" else "none"
        page.emulate_media(color_scheme="dark", forced_colors=forced)

    def greys(selector):
        picture = Image.open(io.BytesIO(page.locator(selector).first.screenshot()))
        return np.asarray(picture.convert("L"), int)

    assert np.median(greys("h1")) < 60
    for part in ("h1", "#table-utstein", "#figure-flow img"):
        shades = greys(part)
        assert np.mean(abs(shades - np.median(shades)) > 120) > 0.002, part


def printed(page, run, pages=""):
    show(page, run)
    sheets = PdfReader(io.BytesIO(page.pdf(format="Letter", page_ranges=pages))).pages
    return [" ".join(sheet.extract_text().split()) for sheet in sheets]


@pytest.mark.parametrize("study", STUDIES)
def test_printed_pages_are_marked_and_the_opening_fills_only_the_first(runs, page, study):
    first, *later = printed(page, runs(study), "1-3")
    assert "not a medical device" in first
    assert "Record of this run" not in first
    assert len(later) == 2
    assert float(page.locator(".finding").get_attribute("style").split()[-1]) >= 0.85
    assert all("Simulated data: not for patient care" in sheet for sheet in later)


def test_printed_pages_of_real_data_say_what_they_may_be_used_for(described, page):
    assert all("approves nothing for patient care" in sheet for sheet in printed(page, described))
