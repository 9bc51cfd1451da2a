"""The one-page card that a medical director signs."""

from importlib.metadata import version

from resus.model import store
from resus.model.model import Model
from resus.model.score import HARM_REASON
from resus.service.pages.files import inlined, render
from resus.service.pages.form import note
from resus.service.pages.views import VIEWS


def card_html(model: Model) -> str:
    view = VIEWS[model.study]
    policy = model.policies[view.policy]
    refusals = sorted(policy.refusals, key=lambda refusal: refusal.status != "not_scored")
    return render(
        f"card/{model.study}.html",
        title=view.title,
        model=model,
        facts=model.facts,
        shown=view.facts(model),
        identity=store.identity(model),
        release=version("resus"),
        use=model.use(view.policy),
        harm=HARM_REASON if policy.verdict == "harm" else None,
        inputs={c.label: note(c) for c in model.inputs(view.policy) if c.role == "predictor"},
        refusals=_by_lead([refusal.reason for refusal in refusals]),
        style=inlined("styles/card.css"),
    )


def _by_lead(reasons: list[str]) -> list[str]:
    """Reasons that differ only in what is needed become one, to keep the card to a page."""
    needed: dict[str, list[str]] = {}
    for reason in reasons:
        lead, needs, what = reason.partition(" needs ")
        needed.setdefault(lead + needs, []).append(what)
    return [lead + ", ".join(whats) for lead, whats in needed.items()]
