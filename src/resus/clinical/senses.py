"""Words whose meaning depends on their neighbours, as "shot" does in "flu shot".

Each has regular expressions for its context, in which it stands between < and >, and the word to
read there instead. Punctuation between two words keeps them apart. A word that stays ambiguous is
read as one that no list has, so that the complaint is not recognised. The list is model-labelled.
"""

from collections.abc import Mapping

Senses = list[tuple[str, str]]

_AMBIGUOUS = "ambiguous"
_TIME = "(s|secs?|mins?|minutes?|h|hrs?|hours?|d|days?|wks?|weeks?|mos?|months?|y|yrs?|years?)"
_PAIN = (
    "((left|right|l|r|lower|upper|low|sided|type|like|sharp|chest|back|abdominal|abdo|abd|stomach|"
    "flank|leg|knee|foot|arm|ear|eye|head|neck|hip|shoulder|pelvic|nerve|rib|tooth|and|stabbing|"
    "shooting|burning) )*(pains?|aches?|headaches?|toothache|earache|sensation)"
)
_EYE = "(eyes?|eyelid|vision|visual|cornea|corneal|conjunctivitis|stye|floaters)"
_PAST = r"(old|previous|prior|past|remote|pmh|pmhx|family history|fhx?)( of| \.)?"
_VACCINE = (
    "(flu|influenza|tetanus|covid|booster|vaccine|allergy|b12|depo|rabies|cortisone|steroid|"
    "insulin|pneumonia|shingles|tdap|hepatitis|vitamin|pain|rhogam|toradol)"
)
_MINOR_PART = "(finger|fingers|fingertip|thumb|toe|toes|nail|ankle|knee|wrist|elbow|glands?)"
_SITE = (
    "((left|right|l|r|lt|rt|both|lower|upper) ){0,2}(head|face|lips?|tongue|throat|neck|chest|"
    "abdomen|back|flank|arms?|hands?|legs?|calf|foot|side|testicles?|testis|scrotum)"
)
# Each earlier illness, and the word for it by which `time_critical` asks whether it is back.
_OLD = {
    **dict.fromkeys(("stroke", "cva", "tia"), "oldstroke"),
    **dict.fromkeys(("mi", "angina"), "oldangina"),
    "chf": "oldchf",
    "pe": "oldembolism",
}
_COMES = f"(is|are|its|came|comes?|coming|symptoms|asthma|copd|failure|{'|'.join(_OLD)})"
_READING = r"( \.| of| is| was| at)?"


def _after(words: str, meaning: str) -> tuple[str, str]:
    return f" {words} <", meaning


def _before(words: str, meaning: str) -> tuple[str, str]:
    return f"> {words} ", meaning


def _each(words: str, *senses: tuple[str, str]) -> dict[str, Senses]:
    return {word: list(senses) for word in words.split()}


def _spelled(*abbreviations: str) -> Senses:
    """For the last letter of each, where it is typed with marks, as "S.O.B." is."""
    return [_after(r" \. ".join(word[:-1]) + r" \.", word) for word in abbreviations]


def _past(word: str) -> Senses:
    """An earlier illness is no complaint, unless today's is likened to it."""
    return [
        _after(f"(like|as|similar to)( his| her| my| a)? {_PAST}", word),
        _before("([^ ]+ ){0,3}(same|similar|again)", word),
        _after(_PAST, _OLD[word]),
    ]


SENSES: Mapping[str, Senses] = {
    # A site that stands alone belongs with its neighbours: "pain, swollen, left testicle".
    ",": [(f"> {_SITE} ($|(,|since|for|today|after) )|(^|,) {_SITE} <", ".")],
    "back": [
        (rf" {_COMES} <back> ($|(,|\.|today|tonight|now|since|this|and|with) )", "again"),
        (", <back> (today|tonight|now) ", "again"),
    ],
    "a": _spelled("aaa", "cva", "dka", "tia"),
    "b": _spelled("sob", "dib"),
    "d": [
        _after(rf"(q \.|[0-9]*mc?g|{_EYE}( pain)?) o \.", _AMBIGUOUS),
        *_spelled("od"),
    ],
    "e": _spelled("pe"),
    "i": _spelled("mi"),
    "r": [*_spelled("cpr"), _after(r"u \.", "unresponsive")],
    "s": _spelled("ams", "acs"),
    "w": _spelled("gsw"),
    **_each(
        "shot shots",
        (" pain <shot> (by|in|with) ", "shot"),
        _after(f"{_VACCINE}( 19)?", "injection"),
        _after("blood", "red"),
        _before("of (whiske?y|vodka|tequila|rum|gin)", "alcohol"),
    ),
    **_each("stabbing shooting", _before(_PAIN, "sharp")),
    "od": [
        (f" {_EYE}( pain| redness| discharge| itching| irritation| abrasion| drops)? <", "right"),
        _before(f"({_EYE}|redness)", "right"),
        _after("([0-9]+mc?g|mc?g|tab|tablet|daily)", _AMBIGUOUS),
    ],
    **{word: _past(word) for word in _OLD},
    **_each(
        "epipen epipens naloxone narcan",
        _before("(refill|prescription|renewal|training)", "medication"),
        (" (needs|wants|requests|requesting) (a )?<[a-z]+> kit ", "medication"),
    ),
    "cpr": [_before("(course|class|training)", "exercise")],
    "shock": [_after("static", "tingling")],
    "hanging": [_before("(a )?(pictures?|curtains?|washing|laundry|wallpaper|drywall)", "lifting")],
    "arrest": [_after("(under|police|house|during|resisting)", "custody")],
    "arrested": [_before("(by|for)", "custody")],
    "attack": [_after("(panic|anxiety|gout|migraine)", "episode")],
    "poison": [_before("(ivy|oak|sumac)", "plant")],
    "poisoning": [_after("(food|sun)", "illness")],
    **_each("apnea apnoea", _after("sleep", "disorder")),
    "paralysis": [_before("agitans", "tremor"), _after("sleep", "disorder")],
    "fitting": [
        _before("(of )?(glasses|contact|dentures?|brace|shoes?|cast)", "appliance"),
        _after("(lens|denture|brace|coil|iud)", "appliance"),
    ],
    **_each("fit fits", _after("(coughing|sneezing)", "episode")),
    "fasciitis": [_after("plantar", "pain")],
    "epidural": [_before("(injection|steroid)", "back")],
    **_each("ischemic ischaemic", _before("heart disease", "chronic")),
    "ectopic": [_before("beats?", "irregular")],
    **_each("hemorrhage haemorrhage", _after("(sub ?)?conjunctival", "redness")),
    **_each(
        "ruptured rupture perforated",
        _before("(left |right )?(ear|eardrum|achilles|tendon|acl|cyst|disc|biceps)", "torn"),
        _after("(eardrum|drum|achilles|tendon|acl|cyst|biceps)", "torn"),
    ),
    **_each("crushed crush trapped", _before(f"(left |right )?({_MINOR_PART}|nerve|wind)", "hurt")),
    "hung": [_before("over", "hangover")],
    "si": [_before("joint", "back")],
    "swollen": [_before("(neck )?(glands?|tonsils?|lymph|nodes?)", "enlarged")],
    "cold": [
        _after("(head|common|a|chest)", "coryza"),
        _before("(sores?|symptoms|and flu|and cough)", "coryza"),
    ],
    "blood": [
        _before("pressure", "bp"),
        _before("(sugars?|glucose|tests?|work|results?|draw|thinners?)", "lab"),
    ],
    "loss": [_after("(weight|hair|hearing)", "change")],
    "low": [_before("(back|grade|mood)", "lower")],
    "baby": [_after("well", "infant")],
    "brain": [_after("excludes", "head")],
    "consciousness": [_before("not specified", "state")],
    "deficit": [_after("attention", "disorder")],
    "dropping": [_before("sensation", "pressure")],
    "failure": [
        _after(f"({_PAST}|chronic|stage)( congestive)? (heart|renal|kidney)", "disease"),
        _after("transplant ,", "disease"),
    ],
    "intentional": [_before("self mutilation", "some")],
    "life": [_after("change of", "menopause")],
    "major": [_before("(surgery|depression)", "some")],
    "much": [_after("crying too", "some")],
    "no": [_before("complaints?", "none")],
    "self": [_before("(esteem|mutilation)", "personal")],
    "smoke": [_after("secondhand", "smoking")],
    "too": [_before("little hair", "some"), _after("crying", "some")],
    "without": [_after("with or", "with")],
    "out": [_after("(stitches|sutures|staples|ran)", "removal")],
    "off": [_before("(a |the |his |her )?(chair|bed|sofa|couch|stool|step|curb|kerb)", "from")],
    "hit": [_before(f"(his |her |my |left |right )?{_MINOR_PART}", "banged")],
    "radiation": [_before("therapy", "radiotherapy")],
    "speak": [_before("english", "language")],
    **_each(
        "unable cant cannot not",
        _before(
            "(to |in )?(sleep|sleeping|(bear|bearing) weight|weight bear(ing)?|urinate|urinating|"
            "pee|void|speak english|elsewhere|specified|identified|"
            "referable|hold|feeling well)",
            "poor",
        ),
    ),
    # Any word with a digit. A number that may be a dangerous reading is left unrecognised.
    "0": [
        (" bleed(ing)?( ,| at)? <([23][0-9]|4[0-2])> (weeks|wks) ", "pregnant"),
        # With no "for" or "ago", so many weeks are a pregnancy's.
        ("^ <([23][0-9]|4[0-2])> (weeks|wks) (,|and|with) ", "pregnant"),
        (f"<x?[0-9]+{_TIME}>|<x?[0-9]+>( \\. [0-9]+)? {_TIME} |<x[0-9]>| x <[0-9]>", "some"),
        (
            r"<[0-9]> \. (7|12|52|10) | [0-9] \. <(7|12|52|10)>|<(1st|2nd|3rd|4th|5th)> (toe|fin)",
            "some",
        ),
        (
            r"<[0-9]+(yo|am|pm)>|<[0-9]+> (yo|am|pm|times|episodes) | (covid <(10|19)>|cov <2>)",
            "some",
        ),
        (f" gcs{_READING} <([3-9]|1[0-2])>", "low"),
        (f" (sats?|spo2|o2|saturations?){_READING} <[4-8][0-9]>", "low"),
        (f" (bp|sbp|systolic|blood pressure){_READING} <[4-8][0-9]>", "low"),
        (f" (hr|pulse|heart rate){_READING} <[1-3]?[0-9]>", "low"),
        (f" (hr|pulse|heart rate){_READING} <(1[5-9]|2[0-9])[0-9]>", "high"),
        (f" (rr|resps){_READING} <[0-8]>", "low"),
        (f" (rr|resps){_READING} <[3-6][0-9]>", "high"),
        (f" (k|potassium){_READING} <[6-9]>", "high"),
        (r"<[1-9][0-9]> \. (burns?|tbsa|bsa) | burns? (to )?<[1-9][0-9]> \. ", "percent"),
        (f" (bm|bgl|bsl|cbg|glucose|sugar){_READING} <[12]>", "low"),
        # Dangerous in mg/dL and in mmol/L alike.
        (f" (bgl|bsl|cbg|glucose|sugar){_READING} <[34][0-9]>", "critical"),
        (f" (bgl|bsl|cbg|glucose|sugar){_READING} <([5-9]|1[0-9])[0-9][0-9]>", "critical"),
        (f" (bp|sbp|systolic|blood pressure){_READING} <2[2-9][0-9]>", "critical"),
        (f" (temp|temperature){_READING} <(4[0-3]|10[4-9]|2[0-9]|3[0-4])>", "critical"),
        (f" (na|sodium){_READING} <(1[01][0-9]|12[0-4]|1[67][0-9])>", "critical"),
        (f" (hb|hgb|ha?emoglobin){_READING} <[2-6]>", "critical"),
        (f" lactate{_READING} <([4-9]|1[0-9])>", "high"),
        (" (esi|ctas|ktas|cat|category|priority|level|tier) <1>", "highest"),
        (r"<([1-9][0-9]+ ?(ft|feet|foot)|([3-9]|[1-9][0-9])m)>", "height"),
        (r"<[1-9][0-9]+> (ft|feet|foot) |<([3-9]|[1-9][0-9])> (m|meters|metres) ", "height"),
        (r" (took|taken|swallowed|ingested|ate) <[1-9][0-9]+> ", "many"),
    ],
}
