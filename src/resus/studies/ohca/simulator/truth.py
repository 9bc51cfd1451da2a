"""The true value of any policy in a simulated world, summed over every course of an arrest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from resus.arrays import Floats
from resus.columns.ohca import COLUMNS
from resus.evaluate.estimate import Interval
from resus.model.compute import compute
from resus.model.graph import Node
from resus.model.model import Model
from resus.report.cells import Cell, points
from resus.studies.ohca.assemble import saved_policies
from resus.studies.ohca.recommended.advice import FULL, PROTOCOL
from resus.studies.ohca.simulator.registry import at_arrival, draw_patients
from resus.studies.ohca.simulator.world import END_MIN, SCENARIOS, Patients, World
from resus.studies.ohca.timeline import CYCLE_MIN, TIMES_MIN

# Apart from the seeds of registries, so that a policy is judged on patients new to it.
_SEED = (1, 2**31)


@dataclass(frozen=True)
class Truth:
    """New patients, each with an exact chance of survival under each choice."""

    frame: pl.DataFrame
    usual_care: Floats
    # A column for each of `TIMES_MIN`.
    leaving_at: Floats

    def gain(self, leave_at_min: Node | Floats | float) -> float:
        """Survival under that advice minus survival under usual care. Unknown is usual care."""
        if isinstance(leave_at_min, Node):
            leave_at_min = compute(leave_at_min, self.frame)[:, 0]
        advice = np.broadcast_to(leave_at_min, self.usual_care.shape)
        advised = np.flatnonzero(~np.isnan(advice))
        survival = self.leaving_at[advised, (advice[advised] // CYCLE_MIN).astype(np.intp)]
        return float((survival - self.usual_care[advised]).sum() / len(advice))

    @property
    def best_gain(self) -> float:
        """Of the best time from 2 to 30 minutes for each patient, whether crews use it or not."""
        return float((self.leaving_at[:, 1:].max(axis=1) - self.usual_care).mean())


def truth(world: World, patients: int = 20_000) -> Truth:
    rng = np.random.default_rng(_SEED)
    p = draw_patients(world, patients, rng)
    columns = {name: values[:, None] for name, values in p.items()}
    frail, robust = (_survival(world, columns | {"frailty": np.array(f)}) for f in (-1.0, 1.0))
    frame = at_arrival(world, p, rng)
    frame = frame.with_columns(pl.lit(None).alias(c.name) for c in COLUMNS if c.name not in frame)
    return Truth(frame, (frail[0] + robust[0]) / 2, (frail[1] + robust[1]) / 2)


def _survival(world: World, p: Patients) -> tuple[Floats, Floats]:
    minute = np.arange(round(END_MIN / world.step_min) + 1) * world.step_min
    restarted = world.rosc_by(p, minute)
    saved = np.diff(restarted, prepend=0) * world.survival_after_rosc(p, minute)
    if world.timing_matters:
        saved_later = (1 - restarted) * world.survival_after_transport(p, minute)
    else:
        never_restarts = (1 - restarted[:, -1:]) * world.survival_without_rosc(p)
        saved_later = saved.sum(axis=1, keepdims=True) - saved.cumsum(axis=1) + never_restarts
    going_on = 1 - world.timing_matters * world.terminated_by(p, minute)
    going_before = np.hstack([np.ones_like(going_on[:, :1]), going_on[:, :-1]])
    survival = (saved * going_before).cumsum(axis=1) + going_on * saved_later
    usual_care = (np.diff(world.left_by(p, minute), prepend=0) * survival).sum(axis=1)
    return usual_care, survival[:, np.searchsorted(minute, TIMES_MIN)]


def beside_truth(
    model: Model, summary: Mapping[str, Any], scenario: str
) -> list[tuple[str, Cell, Cell]]:
    known, policies = truth(SCENARIOS[scenario][0]), saved_policies(model)
    estimates = {
        "Gain in survival, points": (summary["gain"], FULL),
        "Gain by the protocol": (summary["protocol"]["gain"], PROTOCOL),
    }
    if "paper_gain" in summary:
        estimates["Gain, by the paper's own estimator"] = summary["paper_gain"], FULL
    rows = [
        (label, points(gain and Interval(**gain)), points(known.gain(policies[name])))
        for label, (gain, name) in estimates.items()
    ]
    return [*rows, ("The best possible gain", Cell("", None), points(known.best_gain))]
