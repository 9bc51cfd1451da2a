"""What an English complaint denies, as in "no chest pain", so that it does not count.

To drop a complaint that the patient has is the worse mistake. So only the findings listed here can
be denied ("no pulse" and "not breathing" stand), and whatever could be read both ways stands too.
The lists are model-labelled, and no clinician has checked them. They are written as those of
`complaints` are.
"""

FINDINGS = (
    "pain*, ache*, discomfort, tightness, tenderness, chest pressure, cp, angina, palpitation*, "
    "shortness of breath, short of breath, sob, dyspn*, breathless*, difficulty breathing, "
    "trouble breathing, distress, stridor, hypoxi*, cough*, wheez*, sputum, hemoptysis, "
    "haemoptysis, fever*, febrile, pyrexia, chill*, sweat*, diaphore*, nausea*, vomiting blood, "
    "vomit*, emesis, n/v, diarrh*, constipat*, bleed*, melena, melaena, hematemesis, haematemesis, "
    "hematochezia, blood in stool, hematuria, dysuria, headache*, dizz*, vertigo, lighthead*, "
    "syncope, faint*, collapse*, loc, loss of consciousness, seizure*, convuls*, confus*, drows*, "
    "lost consciousness, lose consciousness, "
    "letharg*, altered mental status, ams, weakness, numbness, tingling, paresthesia, droop*, "
    "slurred speech, deficit*, stroke, sepsis, hypotensi*, tachycardia, fatigue, malaise, "
    "swelling, edema, oedema, rash*, itch*, allerg*, injury, injuries, trauma, fall, falls, "
    "alcohol, etoh, overdos*, ingestion, pregnan*, cardiac arrest, respiratory arrest, "
    "heart attack, mi, stemi, nstemi, acs, aaa, aneurysm, dissection, pe, pulmonary embolism, cva, "
    "tia, stroke symptoms, paralysis, unconscious*, unresponsive, fitting, seizing, septic, shock, "
    "meningitis, anaphyla*, angioedema, dib, difficulty in breathing, breathing difficult*, "
    "breathing problem*, airway compromise, choking, drooling, cyanos*, hemorrhage, haemorrhage, "
    "od, poisoning, suicid* ideation, suicid* thoughts, suicid* attempt, suicid*, si, hi, gsw, "
    "gunshot, stab wound*, ectopic, torsion, dka, cauda equina, radiation, radiating, clammy, "
    "entrapment, trapped, ejection, ejected, smoke inhalation, vision loss, loss of vision, "
    "neck stiffness, stiff neck, photophobia, anticoagul*, blood thinner*, self harm*, "
    "double vision, blurred vision, vision change*, diplopia, orthopn*, heaviness, heart failure, "
    "chf, bradycardia, bruising, jaundice, trismus, deformity, travel"
)
# Up to three of these may come before a finding.
QUALIFIERS = (
    "any, having, further, other, new, known, recent, current, active, associated, obvious, acute, "
    "severe, crushing, focal, general*, left, right, side, sided, signs of, evidence of, c/o, "
    "complaints of, chest, abdom*, abd, epigastric, stomach, back, flank, pelvic, neck, head, "
    "facial, jaw, arm, leg, calf, motor, neuro*, respiratory, gi, rectal, vaginal, "
    "throat, tongue, lip, airway, heavy, major, sudden, drug, sign of, symptoms of, history of, "
    "testicular, scrotal"
)
BEFORE = "no, not, never, didnt, nil, without, w/o, negative for, neg for"
DENIES = "denies, denied, deny, denying"
AFTER = "no, none, nil, denied, absent, negative"
# These deny the finding before them, whatever follows.
RULED_OUT = "ruled out, was ruled out, has been ruled out, excluded, screen negative"
# Unless it was another day's verdict, or the complaint goes on: "ruled out last week".
STALE = "last, yesterday, earlier, previously, before, but now, but back, but still"
# A slash may list denials, as in "no CP/SOB", or part a denial from the complaint. It parts them
# after "no allergies", and before one of these, which are too grave to drop on a guess.
GRAVE = "cardiac arrest, respiratory arrest, unconscious, unresponsive, choking, gsw, gunshot"
# After a finding, these undo its denial: "no pain relief", "no fever until today".
UNLESS = (
    "relie*, improv*, control*, response, med, meds, medic*, until, till, before, except, unless, "
    "free, yes, sensation, reflex*"
)


def pattern() -> str:
    """For `resus.model.text.without` to cut."""
    finding = f"(?:{_any(QUALIFIERS)}[ -]*){{0,3}}{_any(FINDINGS)}"
    # After a comma a new complaint may start, unless an "or" closes the list.
    listed = f"{finding}(?:/{finding}|(?: *, *{finding})*[ ,]*{_any('or, nor')} *{finding})*"
    denies, ends = f"{_any(DENIES)}[ :]*", r" *(?:[,;.)\r\n]|$)"
    cue = f"(?:{_any(BEFORE)} *|-{_any('ve for')} *|{denies})"
    kept = "|".join(
        [
            f"{cue}{finding}[ :-]*{_any(UNLESS)}",
            f"{cue}(?:{_any(QUALIFIERS)} *){{0,3}}{_any('allergies')}/",
            f"{cue}{finding}/{_any(GRAVE)}",
            f"{finding} *{_any(RULED_OUT)}[ ,]*{_any(STALE)}",
            _any("not without, never without"),
        ]
    )
    return "|".join(
        [
            f"({kept})",
            f"{denies}{listed}[ ,]* and  *{finding}{ends}",
            f"{cue}{listed}",
            f"{finding}[ :=?(-]*(?:{_any(AFTER)}{ends}|{_any(RULED_OUT)})",
        ]
    )


def _any(listed: str) -> str:
    """Any of the phrases, in a text where each word has a space of its own on either side."""
    phrases = listed.replace(", ", "|").replace("*", "[a-z]*")
    return f" (?:{phrases.replace(' ', ' [ -]* ').replace('/', ' / ')}) "
