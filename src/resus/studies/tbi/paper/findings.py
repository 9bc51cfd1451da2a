"""The paper method's report, of a fit or of a validation."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from resus.clinical.tbi_limits import Limits
from resus.evaluate.offpolicy import MINIMUMS
from resus.model.model import Model
from resus.report import cells
from resus.report.blocks import Block, Caution, Findings, Grid, Section
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.paper import exhibits, process
from resus.studies.tbi.paper.results import Learning, Results
from resus.studies.tbi.paper.state import DONORS, NEIGHBOURS
from resus.studies.tbi.recommended.analysis import Evaluation
from resus.studies.tbi.report import words
from resus.studies.tbi.report.hidden import hidden_section
from resus.studies.tbi.report.subgroups import subgroups_section
from resus.studies.tbi.vitals import advised
from resus.tables.flow import Cohort
from resus.tables.table import Table

DEPARTURES = (
    *words.SHARED_DEPARTURES,
    (
        "Scaling, imputation, sextiles and every network are fitted on training patients alone.",
        "The paper does not say so, and the test patients would otherwise have a part in them.",
    ),
    (
        f"Neighbours come from a pool of {DONORS:,} training windows, never the patient's own. "
        "The saved model imitates them by regression.",
        "Time then grows in step with the data, no future value enters a state, and the saved "
        "model holds no patient's row.",
    ),
    (
        "The loss is the squared error, where the code of WD3QNE's authors has Huber's.",
        "Huber's loss caps the pull of the rare final reward, and values then stall far below "
        "the observed return.",
    ),
    (
        "The networks' sizes follow WD3QNE's authors. Batches and epochs are our own.",
        "The paper's text gives none of them, nor its model of usual care.",
    ),
)


def findings(
    table: Table,
    included: Cohort,
    model: Model,
    results: Results,
    arms: Mapping[str, Stays],
    tested_on: str,
    learning: Mapping[str, Learning],
    gradient_steps: int,
) -> Findings:
    limits, everyone = Limits(**model.facts["limits"]), Stays(included.included)
    tested, judgement = results.decided.stays, results.judgement
    gain, shortfall = judgement.gain, judgement.shortfall
    headline = words.headline(results.verdict, gain, "Following WD3QNE's advice", shortfall)
    own, effective = _own_figures(results, learning), judgement.overlap.effective_patients
    own_line = (
        "The paper's own estimate, which is not the verdict: a return of "
        f"{cells.decimal(results.policy_return, 1)} against the clinicians' "
        f"{cells.decimal(results.clinician_return, 1)}"
        + (
            ", which its curve cannot turn into survival."
            if results.survival_gain is None
            else f", which its curve reads as {cells.points(results.survival_gain)} points."
        )
        + (" Too few patients followed the policy for that to be relied on." if shortfall else "")
    )
    actions = (
        f"The network's commonest action made up {own['commonest_action_share']:.0%} of its "
        f"{len(results.choice):,} choices. The saved policy leaves "
        f"{own['share_deferred']:.0%} of decisions to the "
        f"clinician, and the limits change {results.limited:.0%} of the rest. Of the clinicians' "
        f"“actions”, {own['share_filled_in']['temp_c']:.0%} of temperatures and "
        f"{own['share_filled_in']['map_mmhg']:.0%} of MAPs were filled in, not measured."
    )
    as_published: list[Block] = [
        Caution("These figures follow the paper's recipe. They are not this report's verdict."),
        exhibits.returns_table(results, learning),
        exhibits.survival_curve(results),
        *([exhibits.by_epoch(results, learning)] if learning else []),
    ]
    probes, doubts = _probes(results.per_window)
    sections = [
        _honest_section(results, tested_on),
        *probes,
        Section("The paper's own estimates", as_published),
        Section("The actions", [actions, *exhibits.actions(results, advised(limits))]),
        Section("Importance", [exhibits.importance_table(results)]),
        words.patients_section(table, everyone, arms if len(arms) > 1 else None),
    ]
    return Findings(
        headline=headline,
        lines=[own_line, words.NOT_TREATMENTS],
        key_figures=words.key_figures(tested, gain, results.verdict)
        | ({} if gain else {"Effective sample": cells.decimal(effective, 1)}),
        summary={
            "patients": everyone.patients,
            "test_patients": tested.patients,
            "windows": everyone.frame.height,
            "gradient_steps": gradient_steps + judgement.gradient_steps,
            "verdict": results.verdict,
            "gain": gain,
            "not_estimable_because": shortfall,
            "overlap": judgement.overlap,
            "effective_sample_size": effective,
            "per_window_gain": results.per_window.gain(),
            "usual_care": words.usual_survival(tested),
            "limits": model.facts["limits"],
            "per_window": doubts,
            "paper": own,
        },
        results=sections,
        methods=_methods(model, limits, tested_on, table.settings.seed),
        cohort=included,
        arms={f"Patients: {name.lower()}": arm.patients for name, arm in arms.items()},
        departures=DEPARTURES,
        guideline="TARGET",
        checklist=words.checklist(table, everyone, limits, headline)
        | {
            "7b": "Achieving the advised pair of bands in every window, against usual care.",
            "7c": "None. Stays are weighted by the inverse chance of following the policy.",
            "7f": "The difference in survival. It needs positivity in every window.",
            "7h": "See “Methods”.",
            "14": "The paper's own estimates, and the per-window estimate of the same policy, "
            "with hidden confounding and subgroups where it is estimable.",
        },
    )


def _honest_section(results: Results, tested_on: str) -> Section:
    overlap, per_window = results.judgement.overlap, results.per_window
    table = Grid(
        "overlap",
        "What the data say about the saved policy",
        ["", "Found", "Needed"],
        [
            ["Patients who were ever advised", cells.decimal(overlap.patients, 0), ""],
            ["Who followed the policy throughout", cells.count(overlap.followed), ""],
            ["Effective sample size", cells.decimal(overlap.effective_patients, 1),
             f"{MINIMUMS.effective_patients:g} or more"],
            ["Effective number with the rarer outcome", cells.decimal(overlap.effective_events, 1),
             f"{MINIMUMS.effective_events:g} or more"],
            ["Sent where usual care almost never goes", cells.percent(overlap.unsupported_share),
             f"{MINIMUMS.unsupported_share:.0%} or less"],
            ["Mean weight", cells.decimal(overlap.mean_weight, 2),
             f"{MINIMUMS.mean_weight:g} or more"],
            ["Gain in survival, points", cells.points(results.judgement.gain), ""],
        ],
        f"Of {results.decided.stays.patients:,} patients, those who were always left to the "
        "clinician say nothing of the advice, and are not counted. A patient who followed the "
        "policy is weighted by how unlikely that was, and the others by 0. The effective sample is "
        "the number of equally weighted patients who would tell as much.",
    )  # fmt: skip
    return Section(
        "The saved policy, on patients not trained on",
        [
            f"The policy was tested on {tested_on}. To learn what always achieving its bands "
            "would do, one needs patients who achieved them throughout. With 36 actions at each "
            "of up to 35 decisions, almost nobody does.",
            table,
            "A smaller question needs no such patients: the gain from doubling the odds of each "
            "advised band, which is the recommended method's headline. For this policy it is "
            f"{cells.points(per_window.gain())}"
            + (f": {per_window.shortfall}." if per_window.shortfall else " points.")
            + " It is shown for comparison, and does not set the verdict.",
        ],
    )


def _probes(per_window: Evaluation) -> tuple[list[Section], dict[str, Any]]:
    """Of the per-window gain, since whole stays leave too few patients to divide."""
    if (gain := per_window.gain()) is None:
        return [words.NO_GAIN_TO_PROBE], {}
    hidden, doubts = hidden_section(per_window, gain)
    which = Caution(
        "This is about the gain from doubling the odds of the saved policy's bands, "
        f"{cells.points(gain)} points, which does not set the verdict."
    )
    sections = hidden, subgroups_section(per_window.chart.stays, gain)
    return [Section(section.title, [which, *section.blocks]) for section in sections], doubts


def _own_figures(results: Results, learning: Mapping[str, Learning]) -> dict[str, Any]:
    clinician, policy = results.survival
    filled_in = 1 - results.decided.measured.mean(axis=0)
    return {
        "clinician_return": results.clinician_return,
        "policy_return": results.policy_return,
        "own_value": results.own_value.value,
        "clinician_survival": clinician,
        "policy_survival": policy,
        "survival_gain": results.survival_gain,
        "curve": results.curve,
        "sextile_edges": dict(zip(("temp_c", "map_mmhg"), results.edges, strict=True)),
        "commonest_action_share": np.bincount(results.choice).max() / len(results.choice),
        "share_deferred": results.defers.mean(),
        "share_limited": results.limited,
        "share_filled_in": dict(zip(("temp_c", "map_mmhg"), filled_in, strict=True)),
        "return_by_epoch": {
            name: [value.value for value in each.doubly_robust] for name, each in learning.items()
        },
    }


def _methods(model: Model, limits: Limits, tested_on: str, seed: int) -> list[Block]:
    training, inputs = model.facts["training"], model.facts["inputs"]
    has_sofa = any("SOFA" in refusal.reason for refusal in model.policies["full"].refusals)
    return [
        f"The state had {len(inputs)} inputs: {'; '.join(inputs)}. Gaps were carried forward, "
        f"then filled from the {NEIGHBOURS} nearest training windows, and values were scaled to "
        "−1 to 1. The action was the sextile of temperature and of MAP in the next window. The "
        f"last decision earned ±{process.FINAL_REWARD} by survival to day 28, and "
        + (
            f"the others {cells.decimal(process.SOFA_REWARD, 1)} times the change in SOFA. Where "
            f"SOFA was under {process.EXPERT_SOFA} or unknown, the clinician's action stood in the "
            "target, and the policy gives no advice. "
            if has_sofa
            else "since the data had no SOFA, the others earned nothing and none was deferred. "
        )
        + f"The discount was {process.DISCOUNT}. WD3QNE ({training['weight']} weight), dueling "
        f"double DQN, double DQN and DQN each trained for {training['epochs']} epochs in batches "
        f"of {training['batch']}, with Adam at {training['learning_rate']:g}. The last epoch was "
        f"kept. The seed was {seed}.",
        f"The saved policy is WD3QNE's best action within {words.limits_in_words(limits)}. It was "
        f"tested on {tested_on}, by the step-wise doubly robust estimator of undiscounted "
        "survival, with usual care from continuation-ratio logistic models, provided that the "
        "weights left enough patients. The paper's own estimate is the doubly robust discounted "
        "return, read off the SARSA curve.",
        words.OVERLAP,
    ]
