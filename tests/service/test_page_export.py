"""What holds for every exported page."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

import resus
from resus.model import graph, store
from resus.model.model import Policy, Refusal
from resus.service.pages import card_html
from resus.service.pages.bundle import bundle
from resus.service.pages.views import VIEWS
from resus.tables.column import Column
from tests.service.phone import opened, protocol_model

MARKUP = '</script><img src=x onerror="document.title=1"> {{ 7 * 7 }} <!--'


def test_export_writes_two_files_without_a_training_library(runs, tmp_path):
    heavy = ("jax", "matplotlib", "scipy", "sklearn", "fastapi", "resus.studies")
    script = (
        "import sys, resus; resus.export(*sys.argv[1:]); "
        f"print([name for name in {heavy} if name in sys.modules])"
    )
    run, out = runs("triage").path, tmp_path / "pages"
    done = subprocess.run([sys.executable, "-c", script, run, out], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
    first = {file.name: file.read_bytes() for file in out.glob("[!.]*")}
    assert sorted(first) == ["card.html", "index.html"]
    with pytest.raises(resus.InputError, match="--force"):
        resus.export(run, out)
    assert resus.export(run, out, force=True).read_bytes() == first["index.html"]
    with pytest.raises(resus.InputError, match="even --force will not replace"):
        resus.export(run, run, force=True)


@pytest.mark.parametrize("study", VIEWS)
def test_a_page_fits_a_small_phone_with_large_targets_and_its_mark(browser, runs, tmp_path, study):
    model, small = store.load(runs(study).path), {"width": 320, "height": 568}
    with opened(browser, model, tmp_path, viewport=small, color_scheme="dark") as phone:
        if study == "ohca":
            phone.page.click("#start")
        phone.page.reload()
        sizes = phone.page.locator("button:visible").evaluate_all(
            "(all) => all.flatMap((one) => [one.offsetWidth, one.offsetHeight])"
        )
        assert min(sizes) >= 48
        assert phone.page.evaluate("document.documentElement.scrollWidth") == small["width"]
        assert np.median(imread(io.BytesIO(phone.page.screenshot()))[..., :3]) < 0.2
        phone.page.evaluate("scrollTo(0, 5000)")
        assert phone.page.locator("#use").bounding_box()["y"] == 0
        assert phone.text("use").lower() == "not for patient care"
        assert store.identity(model) in phone.page.inner_text("footer")
        assert phone.page.is_hidden("#not-running")


def test_without_javascript_it_says_that_it_gives_no_advice(browser, runs, tmp_path):
    page = resus.export(runs("triage").path, tmp_path / "pages")
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        tab = context.new_page()
        tab.goto(page.as_uri())
        assert tab.is_visible("#not-running")
        assert tab.inner_text("#use").lower() == "not for patient care"


def test_a_registrys_own_words_stay_text(browser, runs, tmp_path):
    own = Column("crew", MARKUP, "category", levels={MARKUP: ()}, own=True)
    refusal = Refusal("usual_care", MARKUP, graph.level("crew", [MARKUP]).equals(0))
    fitted = store.load(runs("ohca").path)
    model = replace(
        fitted,
        columns=(*fitted.columns, own),
        policies={"protocol": Policy({"leave_at_min": graph.constant(10)}, (refusal,))},
    )
    with opened(browser, model, tmp_path) as phone:
        phone.page.click("#start")
        phone.enter(crew=MARKUP)
        assert phone.text("detail") == f"{MARKUP}."
        assert phone.page.locator("img").count() == 0
    assert "<img" not in card_html(model)
    assert "&lt;img" in card_html(model)


def test_a_page_holds_no_settings_or_findings(runs):
    model = store.load(runs("ohca").path)
    written = str(bundle(model, "protocol", (), VIEWS["ohca"].facts(model)))
    assert model.facts.evidence.data_sha256 not in written
    assert "surviv" not in written


def test_a_number_is_asked_by_band_only_where_that_is_exact():
    def age_choices(model):
        fields = bundle(model, "protocol", (), {})["fields"]
        return [tuple(c.values()) for f in fields if f["name"] == "age" for c in f["choices"]]

    model = protocol_model()
    assert age_choices(model) == [
        ("0", "Under 18"), ("18", "18 to 64"), ("65", "65 to 79"), ("80", "80 or more"),
    ]  # fmt: skip
    age, protocol = graph.number("age"), model.policies["protocol"]

    def with_advice(advice):
        policy = replace(protocol, advice={"leave_at_min": advice})
        return age_choices(replace(model, policies={"protocol": policy}))

    assert with_advice(age / 4) == []
    assert with_advice(age > 90)[-2:] == [("80", "80 to 90"), ("91", "Over 90")]
    assert with_advice(age <= 80)[-2:] == [("80", "80"), ("81", "Over 80")]


def test_the_registrys_own_unit_is_offered_first(runs):
    model = store.load(runs("triage").path)
    model = replace(model, settings={"columns": {"temp_c": {"unit": "Fahrenheit"}}})
    usual = {f["name"]: f.get("usual_unit") for f in bundle(model, "full", (), {})["fields"]}
    assert (usual["temp_c"], usual["sbp_mmhg"]) == ("F", "mmHg")


@pytest.mark.parametrize("study", VIEWS)
def test_a_registrys_own_columns_have_a_place_whatever_their_names(browser, runs, tmp_path, study):
    model, name = store.load(runs(study).path), VIEWS[study].policy
    taken = {column.name for column in model.columns}
    own = [Column(n, n, "yes_no", own=True) for n in ("lactate", "urban") if n not in taken]
    own.append(Column("pregnant", "Pregnant", "yes_no", "eligibility", own=True))
    refusals = [Refusal("not_scored", c.label, graph.number(c.name).equals(1)) for c in own]
    policy = replace(model.policies[name], refusals=tuple(refusals))
    model = replace(model, columns=(*model.columns, *own), policies={name: policy})
    with opened(browser, model, tmp_path) as phone:
        if study == "ohca":
            phone.page.click("#start")
        phone.page.get_by_text("Pregnant?").click()
        phone.enter(pregnant="Yes")
        assert phone.text("detail").startswith("Pregnant.")


@pytest.mark.parametrize("size", [(320, 568), (667, 320)])
def test_the_keypad_needs_no_scrolling(browser, runs, tmp_path, size):
    viewport = {"width": size[0], "height": size[1]}
    lowest = "(all) => Math.max(...all.map((one) => one.getBoundingClientRect().bottom))"
    with opened(browser, store.load(runs("triage").path), tmp_path, viewport=viewport) as phone:
        phone.page.click("[data-field=temp_c]")
        assert phone.page.locator("#sheet button").evaluate_all(lowest) <= size[1]
        assert phone.page.locator("#sheet").evaluate("(s) => s.scrollHeight <= s.clientHeight")


def test_a_review_date_is_on_both_files_and_must_lie_ahead(runs, tmp_path):
    page = resus.export(runs("tbi").path, tmp_path / "pages", review_by="2999-01-31")
    assert all("2999-01-31" in file.read_text("utf-8") for file in page.parent.glob("*.html"))
    for day, why in (("2020-01-31", "has passed"), ("31/01/2999", "YYYY-MM-DD")):
        with pytest.raises(resus.InputError, match=why):
            resus.export(runs("tbi").path, tmp_path / "other", review_by=day)
