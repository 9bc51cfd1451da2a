"""`resus compare`: a user's own target bands, with no policy learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from resus import progress
from resus.evaluate.estimate import Estimate
from resus.evaluate.results import Analysis, Comparison
from resus.model import graph
from resus.model.facts import SavedChange
from resus.model.facts.tbi import OwnRule, TargetRow
from resus.model.model import Model, Policy, Refusal
from resus.studies import user_rules
from resus.studies.tbi.assemble import as_advice, as_model
from resus.studies.tbi.cohort import Stays, cohort, out_of_scope, stays_of
from resus.studies.tbi.evaluation import rule_gains
from resus.studies.tbi.evaluation.estimator import reading_residual
from resus.studies.tbi.evaluation.negative_control import NegativeControl
from resus.studies.tbi.evaluation.per_window import usual_survival
from resus.studies.tbi.evaluation.prepared import PreparedStays, prepare
from resus.studies.tbi.evaluation.propensity import fit_propensity
from resus.studies.tbi.evaluation.rule_gains import Lead, RuleEstimate
from resus.studies.tbi.evaluation.sharing import site_share
from resus.studies.tbi.recommended.analysis import learn_control
from resus.studies.tbi.rules import (
    DEFAULT_VITALS,
    BandRow,
    advised_bands,
    at_floors,
    band_of,
    beyond_default_limits,
)
from resus.studies.tbi.settings import Limits
from resus.studies.tbi.vitals import advised, position
from resus.tables.table import Table

_RAISED = "MAP band is raised to this patient's floor"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TbiComparison(Comparison):
    prepared: PreparedStays
    control: NegativeControl | None
    usual_care: Estimate
    rules: Mapping[str, RuleEstimate]
    leads: Sequence[Lead]

    @property
    def stays(self) -> Stays:
        return self.prepared.stays


def compare(table: Table, earlier: Analysis | None = None) -> TbiComparison:
    """An `earlier` comparison's outcome model and negative control are used again."""
    reused = earlier if isinstance(earlier, TbiComparison) else None
    included = cohort(table)
    with progress.stage("Comparing the rules"):
        prepared = reused.prepared if reused else prepare(table, stays_of(table, included))
        stays = prepared.stays
        usual = {v.column: fit_propensity(stays, prepared.history, v) for v in DEFAULT_VITALS}
        residuals = {name: reading_residual(stays, own) for name, own in usual.items()}
        control = reused.control if reused else learn_control(prepared, residuals)
        written = user_rules.read(table, BandRow)
        rules = rule_gains.of_rules(table, written, prepared, list(usual.values()), control)
    return TbiComparison(
        table=table,
        cohort=included,
        patients=stays.patients,
        arms={"Patients evaluated": stays.patients},
        models={name: _model_of_rule(table, found) for name, found in rules.items()},
        share=site_share(table, included, rules),
        prepared=prepared,
        control=control,
        usual_care=usual_survival(stays),
        rules=rules,
        leads=rule_gains.leads(rules, {}),
    )


def _model_of_rule(table: Table, found: RuleEstimate) -> Model:
    """So that it gets a card, a page and `predict`. An edge that the rule lacks is left empty."""
    rule, beyond = found.rule, beyond_default_limits(found.rule)
    vitals = _, pressure = advised(Limits(**table.settings.limits))
    advice = as_advice(vitals, advised_bands(rule, vitals))
    low, as_written = advice[pressure.advice[0]], band_of(rule, pressure).take(0)
    is_raised = ~(graph.is_unknown(low) | low.equals(as_written))
    has_target = graph.any_of(~graph.is_unknown(edge) for edge in advice.values())
    no_target = Refusal("usual_care", "The rule sets no target for this patient", ~has_target)
    explanation = position(vitals, advice, {_RAISED: is_raised})
    policy = Policy(advice, (*out_of_scope(), no_target), explanation, found.evaluation.verdict)
    usual, severe = at_floors(rule, pressure)
    each = zip(rule.words, usual.rows, severe.rows, strict=True)
    rows = [
        TargetRow(
            words=words,
            bands=tuple(row.action.band_words(vital) for vital in vitals),
            severe_map=None if raised == row else raised.action.band_words(pressure),
            beyond_limits=beyond.get(number),
        )
        for number, (words, row, raised) in enumerate(each, start=1)
    ]
    gain, check = found.gain, found.evaluation.check
    own = OwnRule(
        rows=tuple(rows),
        is_raised=severe != rule,
        gain=SavedChange(**gain.as_dict()) if gain else None,
        passes_control=check.is_passed if gain and check else None,
    )
    return as_model(table, policy, {}, rule=own)
