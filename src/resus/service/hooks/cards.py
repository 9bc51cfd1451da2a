"""An assessment as a card, which interrupts a user only once."""

import hashlib
import time
from collections import OrderedDict
from typing import Any

from resus.service.fhir import wording
from resus.service.fhir.assess import Assessment
from resus.service.hooks.messages import Call

# The specification asks for fewer than 140.
SUMMARY_CHARACTERS = 139
MOST_REMEMBERED = 100_000
OVERRIDE_REASONS = {
    "clinical-judgement": "My assessment differs",
    "wrong-data": "The data are wrong or out of date",
    "already-acting": "Already being acted on",
    "out-of-scope": "The model is not meant for this patient",
    "goals-of-care": "Not within the goals of care",
}


class Cards:
    def __init__(self, quiet_min: float) -> None:
        self._quiet_s = quiet_min * 60
        # By a digest of the user, patient and content: when it was first shown, and in which call.
        self._shown: OrderedDict[bytes, tuple[float, str]] = OrderedDict()

    def card(self, assessment: Assessment, call: Call) -> dict[str, Any]:
        """A repeat is still sent, since no card at all would look like no cause for concern."""
        served = assessment.served
        headline, urgency = wording.headline(assessment)
        if urgency != "info" and self._is_repeat(assessment, headline, call):
            headline, urgency = f"Unchanged: {headline}", "info"
        summary = f"[{served.use}] {headline}"
        if len(summary) > SUMMARY_CHARACTERS:
            summary = summary[: SUMMARY_CHARACTERS - 1] + "…"
        return {
            "uuid": assessment.request_id,
            "summary": summary,
            "indicator": urgency,
            "detail": "\n\n".join(wording.details(assessment)),
            "source": {"label": f"resus {served.model.study}, model {served.identity}"},
            "overrideReasons": [
                {"system": "urn:resus:override-reason", "code": code, "display": display}
                for code, display in OVERRIDE_REASONS.items()
            ],
        }

    def _is_repeat(self, assessment: Assessment, headline: str, call: Call) -> bool:
        """A new reading is news, and a call that is sent again may never have been shown."""
        now = time.monotonic()
        while self._shown and (
            len(self._shown) >= MOST_REMEMBERED
            or now - next(iter(self._shown.values()))[0] >= self._quiet_s
        ):
            self._shown.popitem(last=False)
        if call.context.user_id is None:
            return False
        readings = [(one.column.name, one.time, one.value) for one in assessment.case.shown]
        content = repr((assessment.served.identity, call.context, headline, readings))
        key = hashlib.sha256(content.encode()).digest()
        return self._shown.setdefault(key, (now, call.hook_instance))[1] != call.hook_instance
