"""An exported page on a phone with no network, and a small protocol whose rows the tests know."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from resus import columns
from resus.model import graph
from resus.model.facts.ohca import OhcaFacts
from resus.model.model import Model, Policy, Refusal
from resus.service.pages import page_html
from resus.studies.ohca.scope import OUT_OF_SCOPE

NIGHT = datetime(2030, 1, 2, 2, 14, tzinfo=UTC)

# Taps are real, and their times are the test's, so that a busy machine cannot stretch them.
HAND = """
window.hand = { now: 0, betweenTaps: 1000 };
addEventListener("pointerdown", () => (hand.now += hand.betweenTaps), true);
Object.defineProperty(Event.prototype, "timeStamp", { get: () => hand.now });
"""


class Phone:
    def __init__(self, page):
        self.page = page

    def text(self, id):
        return self.page.inner_text(f"#{id}")

    def button(self, words):
        """In the sheet on top, if one is open."""
        sheets = self.page.locator("dialog[open]")
        within = sheets.last if sheets.count() else self.page
        return within.get_by_role("button", name=words, exact=True)

    def tap(self, words):
        self.button(words).tap()

    @contextmanager
    def hurrying(self):
        """Each tap comes 100 ms after the one before."""
        self.page.evaluate("hand.betweenTaps = 100")
        yield
        self.page.evaluate("hand.betweenTaps = 1000")

    def double_tap(self, what):
        """A selector, or the words on a button. The second tap lands a little off."""
        target = self.page.locator(what) if what[0] in "#[" else self.button(what)
        target.evaluate("(one) => one.scrollIntoView({ block: 'nearest' })")
        box = target.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.touchscreen.tap(x, y)
        with self.hurrying():
            self.page.touchscreen.tap(x + 6, y + 9)

    def enter(self, **entries):
        """A number is typed, and anything else is the words on a button."""
        for name, entry in entries.items():
            field = self.page.locator(f"[data-field={name}]")
            if field.get_by_role("button").count():
                field.get_by_role("button", name=entry, exact=True).tap()
                continue
            field.tap()
            if not isinstance(entry, str):
                self.page.fill("#sheet input", str(entry))
            self.tap(entry if isinstance(entry, str) else "Done")
            if name == "complaint":
                self.tap("Done")

    def log(self):
        """The handover's dated lines."""
        return self.text("handover").partition("\n\n")[2].splitlines()[1:-2]

    def summary(self):
        return self.text("handover").partition("\n\n")[0].splitlines()

    def shown(self, name):
        return self.page.inner_text(f"[data-field={name}] .value").strip()

    def wait(self, time):
        """As when the screen is locked: the time passes, and timers fire once at the end."""
        self.page.clock.fast_forward(time)

    def new_patient(self):
        self.tap("New patient")
        self.tap("Clear everything")

    def stored(self):
        return self.page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])")


@contextmanager
def opened(browser, model, folder, review_by=None, **options):
    """Fails if the page has an error, breaks its own content policy or asks for anything."""
    path = folder / "index.html"
    path.write_text(page_html(model, review_by), encoding="utf-8")
    usual = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
    with browser.new_context(offline=True, timezone_id="UTC", **usual | options) as context:
        context.set_default_timeout(10_000)
        context.clock.install(time=NIGHT.timestamp() - 60)
        context.clock.pause_at(NIGHT.timestamp())
        context.add_init_script(HAND)
        page, faults, requests = context.new_page(), [], set()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("request", lambda request: requests.add(request.url))
        page.goto(path.as_uri())
        yield Phone(page)
    assert faults == []
    assert requests == {path.as_uri()}


def with_verdict(model, verdict):
    policies = {name: replace(policy, verdict=verdict) for name, policy in model.policies.items()}
    return replace(model, policies=policies)


def protocol_model(verdict="benefit", simulated=False):
    age, shockable = graph.number("age"), graph.number("shockable")
    rows = {
        "Shockable, under 65": (shockable.equals(1) & (age < 65), 10),
        "Age 80 or more": (age >= 80, None),
        "Not shockable": (shockable.equals(0), 24),
        "Everyone else": (1.0, 2),
    }
    row = graph.apply("argmax", graph.join([holds for holds, _ in rows.values()]))
    minutes = graph.lookup(row, [np.nan if m is None else m for _, m in rows.values()])
    no_time = Refusal("usual_care", "The crew chooses", graph.is_unknown(minutes))
    words = graph.apply("name_highest", row.equals([0, 1, 2, 3]), labels=list(rows), count=1)
    policy = Policy(
        {"leave_at_min": minutes},
        (*OUT_OF_SCOPE, no_time),
        words,
        verdict,
        {"leave_at_min": "whole"},
    )
    return Model(
        "ohca", "recommended", columns.of("ohca"), {}, simulated, {"protocol": policy},
        facts=OhcaFacts.model_construct(cycle_min=2),
    )  # fmt: skip
