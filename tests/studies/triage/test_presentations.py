"""The rules on a complaint. The phrases are model-labelled."""

import polars as pl
import pytest

import resus
from resus.api.settings import resolve
from resus.clinical import phrases
from resus.clinical.time_critical import PRESENTATIONS
from resus.clinical.word_sets import SETS
from resus.errors import InputError
from resus.model import graph
from resus.model.compute import compute_all
from resus.studies.triage.inputs import Input
from resus.studies.triage.presentations import not_recognised, time_critical
from resus.studies.triage.settings import Limits
from resus.tables.column import Column
from resus.tables.settings import parse

THREATS = {
    "cardiac or respiratory arrest": ["not breathing", "no pulse", "CPR in progress", "I46.9"],
    "threat to the airway": ["throat closing", "swollen tongue", "choking"],
    "difficulty in breathing": ["DIB", "can't breathe", "can’t breathe", "sats 82"],
    "reduced consciousness": ["unconcious", "won't wake up", "GCS 6", "un-responsive"],
    "stroke": ["storke", "?CVA", "weakness, left side", "r/o stroke", "stroke not ruled out"],
    "seizure": ["siezure", "still fitting", "no fever, seizure"],
    "heart attack or dangerous rhythm": ["MI", "chest pain radiating to left arm and jaw"],
    "aortic emergency": ["AAA", "tearing back pain"],
    "sepsis or meningitis": ["sepsis", "non-blanching rash", "fever, stiff neck"],
    "anaphylaxis": ["anafilaxis", "anaphalaxis", "allergic reaction, wheezing"],
    "major bleeding": ["hemorage", "vomiting blood", "bleeding won't stop"],
    "overdose or poisoning": ["OD", "eye pain, OD", "heroin od", "took 40 paracetamol"],
    "gunshot or stab wound": ["GSW", "impaled on a fence, leg", "stabbing", "has flu. Shot in leg"],
    "major trauma": ["hit by a car", "fell 20 ft", "ＲＯＬＬＯＶＥＲ"],
}
# Made of single letters or ordinary words, these would pass unflagged if they did not alert.
EASILY_MISSED = [
    "S.O.B.", "c/o D.I.B", "O.D.", "?c.v.a", "A.A.A.", "C.P.R.", "S/O/B", "nil allergies/stroke",
    "allergic reaction, trouble swallowing", "chest pain, left arm tingling", "dog bite to neck",
    "rectal bleeding, lightheaded", "syncope with abdominal pain", "same as previous stroke",
    "previous MI, same pain today", "high fever, cancer patient", "mvc with chest pain",
    "vaginal bleeding, 30 weeks",
]  # fmt: skip
# A common symptom with the feature, or in the patient, that makes it urgent.
RED_FLAGS = {
    "sepsis or meningitis": ["fever and rash", "febrile on dialysis", "post op fever"],
    "anaphylaxis": ["bee sting, lips tingling", "rash and wheezing"],
    "stroke": ["right arm numb", "numb left leg", "double vision", "dizzy and unsteady"],
    "heart attack or dangerous rhythm": [
        "chest pressure", "tight chest", "jaw pain and sweating",
        "chest pain, diabetic", "chest pain, previous MI", "palpitations and dizzy",
    ],
    "suicide attempt or risk": ["slit wrists", "cut wrist on purpose", "self harm"],
    "major bleeding": ["coughing blood", "nosebleed on warfarin", "post op bleeding"],
    "emergency in pregnancy or birth": ["pregnant, abdominal pain", "34 wks, fell"],
    "threat to a limb or organ": [
        "testicular pain", "pain, swollen, left testicle", "flashes and floaters",
    ],
    "threat to the airway": ["swelling, tongue", "throat, tight"],
    "metabolic emergency": ["kidney failure", "glucose 600", "sodium 118"],
}  # fmt: skip
# Each has this label and no other.
ONLY = {
    "cut wrist": "cut to the wrist",
    "cut wrist on glass": "cut to the wrist",
    "wrist laceration": "cut to the wrist",
    "temp 40": "very high or low temperature",
    "bp 230/120": "dangerous blood pressure",
    "headache on warfarin": "bleeding or pressure in the head",
    "heart failure": "heart failure or worsening heart disease",
    "alcohol withdrawal": "withdrawal from alcohol or drugs",
    "homicidal": "risk of violence",
    "looks very unwell": "described as very ill",
}
EARLIER_ILLNESSES = [
    "pmh angina", "previous MI", "old stroke", "prior TIA", "previous PE", "pmhx chf",
    "chronic heart failure", "chronic renal failure", "chronic kidney disease", "copd", "asthma",
]  # fmt: skip
RETURNS = [
    "{} worse today", "worsening {}", "acute on {}", "{}, flare up", "{}, it has come back",
    "{}, not relieved by spray", "{}, was fine for most of the week, getting worse",
]  # fmt: skip
NUMBERS = [
    "glucose 32", "Hb 4.5", "lactate 6", "ESI 1", "level 1 trauma", "ate 30 tylenol", "bp 230/120",
    "temp 41", "temp 105",
]  # fmt: skip
OTHER_SENSES = [
    "eye pain O.D.", "5 mg o.d.", "c/o D&V", "epipen refill", "needs naloxone kit", "CPR course",
    "static shock", "contact lens fitting", "hurt thumb hanging pictures", "glucose 110", "Hb 12.5",
    "lactate 1.6", "cat bite 1 day ago", "temp 38", "temp 101", "bp 150/90", "sodium 138",
]  # fmt: skip
ORDINARY = [
    "ankle pain", "sore throat for 3 days", "flu shot", "Flu-shot", "eye pain OD", "stabbing pain",
    "shooting leg pain", "ankle pain, cardiac arrest ruled out", "food poisoning", "poison ivy",
    "headache, denies stroke symptoms", "fall, no LOC", "rash, no throat swelling", "chest pain",
    "panic attack with heart palpitations", "vomiting and high blood pressure", "cough x3d",
    "sore throat with swollen glands", "sore throat, ankle swelling", "knee pain, previous MI",
    "unable to bear weight on left ankle", "crushed finger", "Hip pain, ache, discom...", "", None,
    "fever, no rash", "cough, denies chest pressure", "no double vision, headache", "cut finger",
    "ankle pain, pmh chf", "chronic kidney failure, toe pain", "anxiety, no self harm",
    "headache, not on warfarin", "fall, no neck or back pain", "cough without blood",
    "fever, no recent surgery", "abdominal pain, negative pregnancy test", "pmh chf, back pain",
]  # fmt: skip
NOT_UNDERSTOOD = [
    "Atemnot", "zzqx", "흉통", "ankle pain zzqx", "stroll", "strike", "stork", "election",
    "leg went in a woodchipper", "pulse 145", "ramipril 5 mg OD", "10501", "zzqx...",
]  # fmt: skip


def judged(texts, limits=None, training=None):
    """For each text, the presentations that it has and whether it is not recognised."""
    limits = limits or Limits()
    column = Column("complaint", "Chief complaint", "text")
    inputs = [] if training is None else [Input(column, graph.constant(0))]
    rules = time_critical(limits)
    found, unknown = compute_all(
        [graph.join(list(rules.values())), not_recognised(limits, inputs, training)],
        pl.DataFrame({"complaint": texts}, schema={"complaint": pl.String}),
    )
    return {
        text: ({label for label, has in zip(rules, row, strict=True) if has}, bool(flag))
        for text, row, (flag,) in zip(texts, found, unknown, strict=True)
    }


def test_a_threat_is_named():
    named = [(t, label) for kind in (THREATS, RED_FLAGS) for label in kind for t in kind[label]]
    found = judged([text for text, _ in named])
    assert [text for text, label in named if label not in found[text][0]] == []


def test_a_threat_alerts_in_initials_ordinary_words_or_numbers():
    assert [t for t, (found, _) in judged(EASILY_MISSED + NUMBERS).items() if not found] == []


def test_a_label_claims_no_more_than_the_complaint_says():
    assert {t: found for t, (found, _) in judged(list(ONLY)).items()} == {
        text: {label} for text, label in ONLY.items()
    }


def test_an_earlier_illness_alerts_only_when_it_is_worse_or_back():
    assert [t for t, (found, _) in judged(EARLIER_ILLNESSES).items() if found] == []
    texts = [way.format(illness) for way in RETURNS for illness in EARLIER_ILLNESSES]
    texts.append("previous angina, now pain at rest")
    assert [t for t, (found, _) in judged(texts).items() if not found] == []


def test_an_alarming_word_in_another_sense_does_not_alert():
    assert [t for t, (found, _) in judged(OTHER_SENSES).items() if found] == []


def test_an_ordinary_complaint_is_recognised_and_calm():
    assert judged(ORDINARY) == dict.fromkeys(ORDINARY, (set(), False))


def test_what_is_not_understood_is_flagged_and_no_slip_for_a_threat():
    assert judged(NOT_UNDERSTOOD) == dict.fromkeys(NOT_UNDERSTOOD, (set(), True))


def test_a_threat_is_understood_unless_more_is_not():
    found = judged(["throat closing", "closing", "stroke, Atemnot"])
    assert [flag for _, flag in found.values()] == [False, True, True]


def test_each_listed_phrase_can_be_typed():
    """No denial or other sense of a word makes a phrase of the list unreachable."""
    typed = {
        ", ".join(" ".join(slot[0].strip("*") for slot in run) for run in term): label
        for label, written in PRESENTATIONS.items()
        for term in phrases.terms(written, SETS)
    }
    found = judged(list(typed))
    assert [text for text, label in typed.items() if label not in found[text][0]] == []


def test_a_service_adds_to_the_lists_in_any_script():
    own = {
        "time_critical": {"stroke": ["Schlaganf*"], "심정지": ["심정지", "의식 없음"]},
        "ordinary": ["Husten", "발목 통증"],
    }
    expected = {
        "Verdacht auf SCHLAGANFALL": ({"stroke"}, True),
        "Schlagafnall": ({"stroke"}, True),
        "stroke": ({"stroke"}, False),
        "심정지로": ({"심정지"}, False),
        "의식이 없음": ({"심정지"}, False),
        "의식없음": ({"심정지"}, False),
        "의식": (set(), True),
        "husten": (set(), False),
        "발목 통증이": (set(), False),
    }
    assert judged(list(expected), Limits(complaints=own)) == expected


@pytest.mark.parametrize(
    "own", [{"time_critical": {"x": ["?"]}}, {"time_critical": {"x": []}}, {"ordinary": ["*"]}]
)
def test_a_phrase_needs_a_word(own):
    with pytest.raises(InputError, match="word"):
        parse(Limits, {"complaints": own}, "study.toml")


def test_a_code_is_understood_once_ten_training_patients_had_it():
    training = pl.DataFrame({"complaint": ["10501"] * 10 + ["10502"] * 9})
    training = training.with_columns(patient_id=pl.int_range(pl.len()).cast(pl.String))
    assert judged(["10501", "10502", "stroke"], training=training) == {
        "10501": (set(), False),
        "10502": (set(), True),
        "stroke": ({"stroke"}, False),
    }


def test_a_threat_is_found_at_the_end_of_a_very_long_text():
    long = "severe neck " * 5000 + "x" * 5000 + " storke"
    assert "stroke" in judged([long])[long][0]


def test_own_phrases_alert_from_a_run_whose_training_had_no_complaints(runs, tmp_path):
    config = tmp_path / "study.toml"
    config.write_text(
        'study = "triage"\n[limits.complaints.time_critical]\n"뇌졸중" = ["편마비"]\n', "utf-8"
    )
    visits = pl.read_csv(runs("triage").data).select("age", "heart_rate", "critical_care")
    run = resus.fit("triage", visits, tmp_path / "run", config=config)
    texts = ["좌측 편마비", "GSW", "Atemnot", "ankle pain"]
    patients = pl.DataFrame({"age": 25, "heart_rate": 70, "complaint": texts})
    scores = resus.predict(run.path, patients)
    assert scores["alert"].to_list() == [True, True, False, False]
    assert "뇌졸중" in scores["reason"][0]
    assert scores["reason"].str.contains("not recognised").to_list() == [True, False, True, False]
    assert resolve("triage", run.path / "study.toml").limits == resolve("triage", config).limits
