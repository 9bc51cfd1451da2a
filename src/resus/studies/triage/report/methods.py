"""What the report says of the methods, beyond the model's own paragraph."""

from collections.abc import Sequence

from resus.columns.common import ADULT_YEARS
from resus.evaluate.estimate import ENOUGH_SITES
from resus.model.model import Model
from resus.report.blocks import Block
from resus.studies.triage.settings import Limits
from resus.tables.flow import Cohort
from resus.tables.table import Table

EVALUATION = (
    "Intervals for AUROC and its paired differences are DeLong's, and those for proportions are "
    "Wilson's. But for AUPRC and the tables by predicted risk and triage level, they allow for "
    f"differences between sites where there are {ENOUGH_SITES} or more, and otherwise for repeat "
    "visits. They describe this fitted model, not the spread over refits. "
    "NEWS and NEWS2 (SpO2 scale 1) count as positive from 5 points, and MEWS (Subbe's) from 3. "
    "Readings are rounded half up to each chart's precision, and GCS stands in for an unrecorded "
    "level of responsiveness."
)
LIMITATIONS = (
    "The outcome is whatever the registry recorded as critical care, which also depends on local "
    "practice and beds, and may count an early death as no event. The model holds only for "
    "patients like these. It has not been tried in use, and must not overrule a crew's concern."
)

BOTH_METHODS = [
    ("The threshold is fixed on training patients.",
     "The paper set sensitivity to 0.8 on what appear to be its test patients."),
    ("Intervals come from resampling patients, or from DeLong's formula.",
     "The paper's AUROC intervals are about six times narrower than its 319 events allow."),
    ("Logistic regression and NEWS2 are added, and comparisons are paired.",
     "Without them one cannot tell whether the model's complexity earns anything."),
    ("The ensembles rank by triage level, and within level 3 by the model's risk.",
     "The paper gives an AUROC for them but no ranking."),
    ("An extreme vital sign gets a risk of at least 50%.",
     "Registries hold too few such patients to learn from, and most are slips."),
    ("The test patients come from the same registry.",
     "The paper tested on ambulance run sheets. Use `resus validate` for such an outside test."),
]  # fmt: skip
DEPARTURES = {
    "paper": [
        *BOTH_METHODS,
        ("Each hidden layer has 89 units, each common complaint is its own input, and training "
         "stops early.", "The paper leaves these open."),
    ],
    "recommended": [
        ("An additive model with boosted trees replaces the network.",
         "It ranked better on real visits, and it can name its reasons."),
        ("Incomplete records are kept, and SpO2 and oxygen are inputs.",
         "The sickest patients are often those whose vital signs could not be taken."),
        ("A dangerous vital sign always raises the alert.",
         "Such signs are too rare in most registries for a model to learn them safely."),
        *BOTH_METHODS,
    ],
}  # fmt: skip


def paragraphs(model: Model, design: str) -> list[Block]:
    sensitivity = Limits(**model.settings["limits"]).sensitivity
    alert = (
        f"The risk threshold, {model.facts['threshold']:.2%}, was set to find {sensitivity:.0%} of "
        "the critical training patients."
    )
    return [design, *model.facts["methods"], alert, EVALUATION, LIMITATIONS]


def checklist(model: Model, table: Table, cohort: Cohort, use: str, size: str) -> dict[str, str]:
    years = cohort.included["year"].drop_nulls()
    inputs = ", ".join(model.facts["inputs"])
    sites = cohort.included["site"].drop_nulls().n_unique()
    paper = model.method == "paper"
    known = {
        "2": "The finding at the top of this report.",
        "3b": "To flag adults at emergency triage who may need critical care, for trained staff.",
        "5a": f"{table.name}. The authors should describe its origin.",
        "6b": f"Adults ({ADULT_YEARS} or over), alive on arrival, with a known outcome"
        + (" and complete predictors." if paper else "."),
        "7": "Units and codes as in study.toml. Impossible values were counted and set to unknown.",
        "8a": "Critical care, as the registry recorded it. The authors should give its definition.",
        "9a": "Fixed beforehand, with no selection by outcome.",
        "9b": f"As recorded at first contact: {inputs}.",
        "10": size,
        "11": "Incomplete records were excluded."
        if paper
        else "Unknown values have their own terms.",
        "12a": use,
        "12b": "See Methods. All scaling and coding were fitted on training patients only.",
        "12c": model.facts["methods"][0],
        "12e": "AUROC, AUPRC, calibration, accuracy at a fixed threshold, and net benefit.",
        "12g": "By the saved model, exactly as `resus predict` does.",
        "13": "No reweighting. Where a large registry is sampled, the risks are corrected for it.",
        "14": "Performance is given by age, sex, trauma, unknown vital signs, site and year.",
        "15": f"A risk, and an alert from a risk of {model.facts['threshold']:.2%}.",
        "20a": "See Exclusions and data quality.",
        "20b": "See The patients.",
        "20c": "See The patients.",
        "21": use,
        "22": "The run's model folder holds it in full, as JSON and arrays.",
        "23a": "See the sections on ranking, alerts, calibration and subgroups.",
        "26": LIMITATIONS,
        "27a": "An impossible value, a child or an unknown age is not scored."
        + (" Nor is an incomplete record." if paper else " Other unknown inputs are named."),
    }
    if len(years):
        known["5b"] = f"{years.min()!s:.4} to {years.max()!s:.4}."
    if sites > 1:
        known["12d"] = known["23b"] = f"{sites:,} sites. See the subgroups."
    return known


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
