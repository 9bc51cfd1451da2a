from importlib.resources import files

from resus.model import reason_words


def test_the_words_stay_those_that_saved_models_hold():
    assert reason_words.OF_A_RULE == ("Dangerous", "Extreme", "Time-critical", "NEWS2")
    assert reason_words.NOT_RECOGNISED == "not recognised"


def test_the_page_looks_for_the_same_words():
    script = (files("resus.service.pages") / "scripts" / "triage.js").read_text(encoding="utf-8")
    starts = f"{reason_words.TIME_CRITICAL}|{reason_words.NEWS2}"
    assert f"/^({starts})|{reason_words.NOT_RECOGNISED}/" in script
