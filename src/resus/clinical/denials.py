"""What an English complaint denies, as in "no chest pain", so that it does not count.

To drop a complaint that the patient has is the worse mistake. So only the findings listed here can
be denied ("no pulse" and "not breathing" stand), and whatever could be read both ways stands too.
The lists are model-labelled, and no clinician has checked them. They are written as those of
`complaints` are.
"""

FINDINGS = (
    "pain*, ache*, discomfort, tightness, tenderness, chest pressure, cp, angina, palpitation*, "
    "shortness of breath, short of breath, sob, dyspn*, breathless*, difficulty breathing, "
    "trouble breathing, distress, stridor, hypoxi*, coughing up blood, coughing blood, cough*, "
    "wheez*, sputum, hemoptysis, haemoptysis, fever*, febrile, pyrexia, chill*, sweat*, diaphore*, "
    "nausea*, vomiting blood, vomit*, emesis, n/v, diarrh*, constipat*, bleed*, melena, melaena, "
    "hematemesis, haematemesis, hematochezia, blood in stool, blood in, blood loss, blood seen, "
    "blood noted, hematuria, dysuria, headache*, dizz*, vertigo, lighthead*, syncope, faint*, "
    "collapse*, loc, loss of consciousness, seizure*, convuls*, confus*, drows*, "
    "lost consciousness, lose consciousness, letharg*, altered mental status, ams, weakness, "
    "numbness, tingling, paresthesia, droop*, slurred speech, deficit*, stroke, sepsis, "
    "hypotensi*, tachycardia, fatigue, malaise, swelling, edema, oedema, rash*, itch*, allergy, "
    "allergic, injury, injuries, trauma, fall, falls, alcohol, etoh, overdos*, ingestion, "
    "pregnan*, cardiac arrest, respiratory arrest, heart attack, mi, stemi, nstemi, acs, aaa, "
    "aneurysm, dissection, pe, pulmonary embolism, cva, tia, stroke symptoms, paralysis, "
    "unconscious*, unresponsive, fitting, seizing, septic, shock, meningitis, anaphyla*, "
    "angioedema, dib, difficulty in breathing, breathing difficult*, breathing problem*, "
    "airway compromise, choking, drooling, cyanos*, hemorrhage, haemorrhage, od, poisoning, "
    "suicid* ideation, suicid* thoughts, suicid* attempt, suicid*, si, hi, gsw, gunshot, "
    "stab wound*, ectopic, torsion, dka, cauda equina, radiation, radiating, clammy, entrapment, "
    "trapped, ejection, ejected, smoke inhalation, vision loss, loss of vision, neck stiffness, "
    "stiff neck, photophobia, self harm*, double vision, blurred vision, vision change*, diplopia, "
    "orthopn*, heaviness, heart failure, chf, bradycardia, bruising, jaundice, trismus, deformity, "
    "head strike"
)
DRUGS = (
    "anticoagul*, blood thinner*, thinner*, warfarin, coumadin, apixaban, eliquis, rivaroxaban, "
    "xarelto, edoxaban, dabigatran, pradaxa, doac, noac, chemo*"
)
# These are denied only by "not on", since "no dialysis" may mean that it was missed.
TREATMENTS = "dialysis, steroids, methotrexate, immunosuppress*"
# What makes a complaint urgent, and is no finding. A slash may list denials, as in "no CP/SOB", but
# beside one of these it may as well part the notes: "no LOC/warfarin".
BACKGROUND = (
    f"{DRUGS}, allergies, travel, surgery, surgeries, operation, diabetes, diabetic, cancer, hiv, "
    "immunocompromised, immunosuppressed, cardiac history, heart history, medical history, "
    "heart problems, heart disease"
)
# Several of these may share a finding: "no head or neck injury".
SITES = (
    "chest, abdom*, abd, epigastric, stomach, back, flank, pelvic, neck, head, facial, face, jaw, "
    "arm, leg, calf, hip, shoulder, spinal, throat, tongue, lip, airway, rectal, vaginal, "
    "testicular, scrotal"
)
# Up to three of these may come before a finding.
QUALIFIERS = (
    "any, being, having, further, other, new, known, recent, current, active, associated, obvious, "
    "acute, severe, crushing, focal, general*, left, right, side, sided, signs of, evidence of, "
    "c/o, complaints of, motor, neuro*, respiratory, gi, heavy, major, sudden, drug, sign of, "
    f"symptoms of, history of, hx of, foreign, {SITES}"
)
BEFORE = "no, not, never, didnt, nil, without, w/o, negative for, neg for"
NOT_ON = "not on, not taking, isnt on, isnt taking, does not take, doesnt take, denies taking"
DENIES = "denies, denied, deny, denying"
AFTER = "no, none, nil, denied, absent, negative"
# These deny the finding before them, whatever follows.
RULED_OUT = "ruled out, was ruled out, has been ruled out, excluded, screen negative"
# Each of these is a denial in itself.
WHOLE = (
    "negative pregnancy test, neg pregnancy test, negative preg test, neg preg test, "
    "negative urine pregnancy test, negative home pregnancy test, pregnancy test negative, "
    "pregnancy test neg, preg test negative, preg test neg, pregnancy test is negative, "
    "pregnancy test was negative, non bloody, non radiating, non diabetic, non pregnant"
)
# Unless it was another day's verdict, or the complaint goes on: "ruled out last week".
STALE = "last, yesterday, earlier, previously, before, but now, but back, but still"
# A drug that was only just stopped still acts.
LATELY = "since, for, today, tonight, yesterday, this, last, now, anymore, regularly"
# After a slash, these are too grave to drop on a guess.
GRAVE = (
    "cardiac arrest, respiratory arrest, unconscious, unresponsive, choking, gsw, gunshot, "
    "stab wound*, overdos*, fitting, seizing, bleeding heavily, bleeding profusely"
)
# After a finding, these undo its denial: "no pain relief", "no fever until today".
UNLESS = (
    "relie*, improv*, control*, response, med, meds, medic*, until, till, before, except, unless, "
    "free, yes, sensation, reflex*"
)


def pattern() -> str:
    """For `resus.model.text.without` to cut."""
    qualifiers, site, or_ = f"(?:{_any(QUALIFIERS)}[ -]*){{0,3}}", _any(SITES), _any("or, nor")
    finding, background = qualifiers + _any(FINDINGS), qualifiers + _any(BACKGROUND)
    either = qualifiers + _any(f"{BACKGROUND}, {FINDINGS}")
    item = f"(?:{background}|{finding}(?:/{finding})*)"
    sites = f"{site}(?:, *{site})*,? *"
    # After a comma a new complaint may start, unless an "or" closes the list.
    closing = f"(?:[ ,]*{or_} *(?:{sites}{or_} *)?| *, *{sites}{or_} *)"
    listed = f"{item}(?:(?: *, *{either})*{closing}{item})*"
    shared = f"(?:{_any('any')} *)?(?:{sites}(?:{_any('or, nor, and')}|/) *)*"
    denies, ends = f"{_any(DENIES)}[ :]*", r" *(?:[,;.)\r\n]|$)"
    cue = f"(?:{_any(BEFORE)} *|-{_any('ve for')} *|{denies}){shared}"
    not_on, drug = f"{_any(NOT_ON)} *", qualifiers + _any(f"{DRUGS}, {TREATMENTS}")
    kept = "|".join(
        [
            f"{cue}{either}[ :-]*{_any(UNLESS)}",
            f"(?:{cue}|{not_on}){drug} *{_any(LATELY)}",
            f"{cue}{finding}/{_any(GRAVE)}",
            f"(?:{finding} *{_any(RULED_OUT)}|{_any(WHOLE)})[ ,]*{_any(STALE)}",
            _any("not without, never without"),
        ]
    )
    return "|".join(
        [
            f"({kept})",
            _any(WHOLE),
            f"{not_on}{drug}(?: *{or_} *{drug})*",
            # Only as its last word, since "no blood pressure" and "no blood to foot" must stand.
            f"{cue}(?:{finding} *{or_} *)?{_any('blood, history')}(?: *{or_} *{finding})?{ends}",
            f"{denies}{listed}[ ,]* and  *{finding}{ends}",
            f"{cue}{listed}",
            f"{either}[ :=?(-]*(?:{_any(AFTER)}{ends}|{_any(RULED_OUT)})",
        ]
    )


def _any(listed: str) -> str:
    """Any of the phrases, in a text where each word has a space of its own on either side."""
    phrases = listed.replace(", ", "|").replace("*", "[a-z]*")
    return f" (?:{phrases.replace(' ', ' [ -]* ').replace('/', ' / ')}) "
