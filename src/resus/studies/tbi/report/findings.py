"""The recommended method's report, of a fit or of a validation."""

from typing import Any

from resus.clinical.tbi_limits import Limits
from resus.evaluate.estimate import ENOUGH_SITES, Estimate
from resus.model.model import Model
from resus.report import cells, confounding
from resus.report.blocks import Block, Findings, Section
from resus.studies.tbi.cohort import HORIZON_HOURS
from resus.studies.tbi.evaluation import gain as estimator
from resus.studies.tbi.recommended import policy
from resus.studies.tbi.recommended.analysis import FOLDS, Evaluation
from resus.studies.tbi.report import words
from resus.studies.tbi.report.advice import advice_section
from resus.studies.tbi.report.curves import curves_section
from resus.studies.tbi.report.gains import against_constant, gain_section
from resus.studies.tbi.report.hidden import IN_BAND, hidden_section
from resus.studies.tbi.report.marker import marker_section
from resus.studies.tbi.report.subgroups import subgroups_section
from resus.tables.flow import Cohort
from resus.tables.table import Table

DOING = "Doubling the odds of the advised temperature and MAP bands"
DEPARTURES = (
    (
        "Per-window effects replace WD3QNE and the weighting of whole stays.",
        "With 36 actions over 36 windows, weights collapse to a handful of patients.",
    ),
    (
        "The gain is that of doubling the odds of each band, not of always achieving it.",
        "Nobody can hold a vital sign at will, and the data hold no stay in which anybody did.",
    ),
    (
        "Bands have round edges, and only measured windows count as actions.",
        "A sextile of temperature can be as narrow as a thermometer's error, and a value that "
        "was carried forward is nobody's doing.",
    ),
    *words.SHARED_DEPARTURES,
)


def findings(
    table: Table, included: Cohort, model: Model, evaluation: Evaluation, *, frozen: bool
) -> Findings:
    stays, gain, verdict = evaluation.chart.stays, evaluation.gain(), evaluation.verdict
    limits = Limits(**model.facts["limits"])
    headline = words.headline(verdict, gain, DOING, evaluation.shortfall)
    advice, advice_facts = advice_section(model, stays, limits)
    summary: dict[str, Any] = {
        "patients": stays.patients,
        "windows": stays.frame.height,
        "gradient_steps": 0,
        "verdict": verdict,
        "gain": gain,
        "not_estimable_because": evaluation.shortfall,
        "usual_care": words.usual_survival(stays),
        "limits": model.facts["limits"],
        "advice": advice_facts,
    }
    lines, sections = [words.NOT_TREATMENTS], [advice]
    if gain is None:
        sections.append(words.NO_GAIN_TO_PROBE)
    else:
        more, facts = _about_the_gain(table, evaluation, gain)
        lines, sections, summary = _lines(verdict, gain, facts), sections + more, summary | facts

    methods = _methods(table, evaluation, limits, frozen)
    checklist = words.checklist(table, stays, limits, headline) | {
        "7b": "The odds of each advised band doubled in every window, against usual care.",
        "7c": "None. A reading counts as assigned, given the patient's history before its window.",
        "7f": "The difference in survival under that shift, which needs no positivity.",
        "7h": "See “Methods”.",
        "14": "Simpler policies, a marker as the action, hidden confounding and subgroups."
        if gain is not None
        else "None, since the gain is not estimable.",
    }
    return Findings(
        headline=headline,
        lines=lines,
        key_figures=words.key_figures(stays, gain, verdict),
        summary=summary,
        results=[*sections, words.patients_section(table, stays)],
        methods=methods,
        cohort=included,
        arms={"Patients, all new" if frozen else "Patients, cross-fitted": stays.patients},
        departures=DEPARTURES,
        guideline="TARGET",
        checklist=checklist,
    )


def _about_the_gain(
    table: Table, evaluation: Evaluation, gain: Estimate
) -> tuple[list[Section], dict[str, Any]]:
    gains, facts = gain_section(evaluation, gain)
    marker, facts["marker"] = marker_section(table, evaluation)
    hidden, doubts = hidden_section(evaluation, gain)
    subgroups = subgroups_section(evaluation.chart.stays, gain)
    return [gains, marker, curves_section(evaluation), hidden, subgroups], facts | doubts


def _lines(verdict: str, gain: Estimate, facts: dict[str, Any]) -> list[str]:
    """How sure the headline is."""
    if verdict == "not_shown":
        lines = [
            "That is no proof of no effect: these data are compatible with any change from "
            f"{cells.points(gain.low)} to {cells.points(gain.high)} points. The advised bands "
            "are a best guess, not a finding.",
            words.NOT_TREATMENTS,
        ]
    else:
        hidden = confounding.in_a_line(facts["hidden_confounding"], IN_BAND)
        lines = [words.NOT_TREATMENTS, hidden]
    hindsight, marker = facts["gain_with_hindsight"], facts["marker"]
    if verdict == "association" and hindsight is not None and hindsight.low <= 0:
        lines.append(
            "Adjusted also for how ill patients later proved to be, which may adjust too much, "
            f"the gain is no longer clear: {cells.points(hindsight)} points."
        )
    if marker and marker["verdict"] == "association":
        lines.append(
            f"A marker that nobody sets ({marker['label'].lower()}) shows a gain by the same "
            f"analysis: {cells.points(marker['gain'])} points."
        )
    return [*lines, against_constant(facts["lead_over"]["constant"])]


def _methods(table: Table, evaluation: Evaluation, limits: Limits, frozen: bool) -> list[Block]:
    chart = evaluation.chart
    stays = chart.stays
    used = {reading.column for reading in chart.known}
    variables = "; ".join(column.label for column in table.columns if column.name in used)
    sites = 0 if stays.sites is None else int(stays.sites.max()) + 1
    data = (
        f"We studied {stays.patients:,} adults in {stays.frame.height:,} two-hour windows, over "
        f"their first {HORIZON_HOURS} hours of intensive care. The outcome was death by day 28. "
        "The action was the next measured temperature or MAP, and no filled-in value counted as "
        "one. The history before it held the time and, for each variable, the latest value, a "
        "recent average, the running mean and mean square, and how often it was measured"
        + (f", with a level for each of {sites} sites. " if sites else ". ")
        + f"The variables were: {variables}. "
        f"Risk given the history came from ridge logistic regression, cross-fitted in {FOLDS} "
        "folds of patients. The chance of each band came from least squares on the same history, "
        "that risk, and curves of the expected reading."
    )
    learning = (
        "The policy was fitted on other data, and frozen. Only the two models above, which "
        "describe usual care, were fitted to these patients."
        if frozen
        else "For each vital sign, a structural nested model (Robins 1994) gave a smooth curve of "
        "the log odds of death, with the unforeseen part of each reading as the instrument. A "
        "patient's trait tilted the curve where the posterior odds favoured it. The band with the "
        f"least harm was advised, among those within {words.limits_in_words(limits)} whose central "
        f"part held at least {policy.SEEN_SHARE:.0%} of such patients' readings. Advice changed "
        f"only for a band better by {policy.SWITCH_MARGIN} in log odds. Each patient was judged "
        "under a policy learned on the other folds, and the saved policy was then fitted on all."
    )
    judging = (
        "The gain is that of an incremental intervention (Kennedy 2019) which doubles the odds of "
        "each band. Its first-order part is the doubly robust sum over readings of (in band − "
        "chance) / (1 + chance) × (survived − forecast). Positive factors carry that to a shift "
        "in every window, measured or not: one from a working model of how each vital sign "
        "wanders, and one for the curvature of risk. Intervals rest on each patient's total"
        + (", clustered by site where that is wider" if sites >= ENOUGH_SITES else "")
        + ("" if frozen else ", and are widened for the policy's instability between folds")
        + f". The gain is not estimable with under {estimator.MIN_EVENTS} deaths or survivors, or "
        f"under {estimator.MIN_READINGS} readings inside or outside the band. The seed was "
        f"{table.settings.seed}."
    )
    return [data, learning, judging]
