from fnmatch import fnmatch
from itertools import permutations

import polars as pl
import pytest

from resus.clinical import denials
from resus.model.text import plain

LEFT = {
    "no chest pain": "",
    "Denies CHEST PAIN.": "",
    "ankle injury, denies any chest pain": "ankle injury",
    "fall, no LOC no head injury": "fall",
    "cough w/o fever": "cough",
    "not short of breath": "",
    "rash; negative for chest-pain or SOB": "rash",
    "Denies: chest pain, SOB, fever, or vomiting. Toothache": "toothache",
    "denies chest pain and shortness of breath": "",
    "headache, no n/v": "headache",
    "no cp/sob": "",
    "chest pain: no, fever: yes": "fever yes",
    "syncope (chest pain denied)": "syncope",
    "fall, never lost consciousness": "fall",
    "cough, -ve for sepsis": "cough",
    "sepsis screen negative, cough": "cough",
    "headache, not on blood thinners": "headache",
    "fall, not taking warfarin or apixaban": "fall",
    "fever, not on dialysis": "fever",
    "fall, no head or neck injury": "fall",
    "fall, denies head/neck pain": "fall",
    "fall, no LOC, neck or back pain": "fall",
    "cough without blood": "cough",
    "cough, no fever or blood": "cough",
    "fever, no recent surgery or travel": "fever",
    "chest pain, no cardiac history": "chest pain",
    "abdominal pain, negative pregnancy test": "abdominal pain",
    "non-bloody vomiting": "vomiting",
    # A denial stops at the end of its own finding.
    "no fever, chest pain": "chest pain",
    "no fever but chest pain": "but chest pain",
    "no trauma chest pain": "chest pain",
    "no trauma / chest pain": "chest pain",
    "no known allergies chest pain": "chest pain",
    "chest pain no fever": "chest pain",
    "chest pain denied fever": "chest pain",
    "denies fever and chest pain began today": "and chest pain began today",
    "nil allergies/chest pain": "chest pain",
    "no travel/sob": "sob",
    "no LOC/warfarin": "warfarin",
    "not on warfarin, head injury": "head injury",
    "not on warfarin but on apixaban": "but on apixaban",
    "no head or neck injury, chest pain": "chest pain",
    "no fever or blood pressure": "or blood pressure",
    "no fever\nchest pain": "chest pain",
}
STANDS = [
    "not breathing", "no pulse", "no ROSC", "no CPR", "not responding", "no speech", "no urine",
    "no relief of chest pain", "no chest pain relief", "no chest pain until today", "nose bleed",
    "piano fall", "never without chest pain", "no seizure meds", "no, chest pain", "éno fever",
    "chest pain not relieved", "no response to pain", "no pain sensation", "no cough reflex",
    "fever: no chest pain: yes", "no blood pressure", "흉통", "+ve for sepsis",
    "no fever/unresponsive", "stroke ruled out last week but back now",
    "never had a seizure before", "no blood to foot", "no dialysis", "not on warfarin since friday",
    "no apixaban today", "negative pregnancy test last month", "rh negative pregnant",
    "no deformity/stab wound", "no head",
]  # fmt: skip


def counted(text, ignore):
    return plain(pl.Series([text]), ignore).item()[2:-2]


@pytest.mark.parametrize("text", LEFT)
def test_a_denied_finding_is_dropped_and_no_other(text):
    assert counted(text, denials.pattern()) == LEFT[text]


@pytest.mark.parametrize("text", STANDS)
def test_a_dangerous_absence_or_a_doubtful_denial_stands(text):
    assert counted(text, denials.pattern()) == counted(text, "")


def test_no_phrase_can_be_read_as_two_of_the_lists():
    """The page's regular expressions backtrack, so each such phrase would double their time."""
    listed = f"{denials.FINDINGS}, {denials.BACKGROUND}".split(", ")
    twice = [(a, b) for a, b in permutations(listed, 2) if fnmatch(a, b)]
    assert [(a, b) for a, b in twice if a.count(" ") == b.count(" ")] == []
