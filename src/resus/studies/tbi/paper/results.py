"""All that the paper's method finds on one set of patients who were not trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from resus.arrays import Bools, Floats, Ints
from resus.evaluate.estimate import Estimate, Interval
from resus.evaluate.verdict import Verdict, verdict
from resus.studies.tbi.paper.judge import Curve, Judgement
from resus.studies.tbi.paper.process import Decisions
from resus.studies.tbi.recommended.analysis import Evaluation


@dataclass(frozen=True, eq=False)
class Results:
    decided: Decisions
    edges: Floats
    judgement: Judgement
    # The network's choice with no limits, as in the paper, and where the clinician decides instead.
    choice: Ints
    defers: Bools
    # The share of the other decisions at which the limits change the choice.
    limited: float
    clinician_return: Estimate
    policy_return: Estimate
    # The network's own value of each first state.
    own_value: Estimate
    curve: Curve
    # Each input's importance to the temperature band and to the MAP band.
    importance: Mapping[str, Sequence[float]]
    # The saved policy under the recommended method's estimator.
    per_window: Evaluation

    @property
    def verdict(self) -> Verdict:
        return verdict(self.judgement.gain, action_is_decision=False)

    @property
    def survival(self) -> tuple[Interval | None, Interval | None]:
        """Read off the curve: the clinicians', and the policy's."""
        return self.curve.at(self.clinician_return), self.curve.at(self.policy_return)

    @property
    def survival_gain(self) -> float | None:
        clinician, policy = self.survival
        return None if clinician is None or policy is None else policy.value - clinician.value


@dataclass(frozen=True)
class Learning:
    """One learner's returns on the test patients, after each epoch."""

    doubly_robust: Sequence[Estimate]
    own_value: Sequence[float]
