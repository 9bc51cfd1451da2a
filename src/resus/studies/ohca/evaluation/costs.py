"""What a policy costs. Each result has two rows of scores, with a column for each patient: minutes
on scene in arrest, and transports under CPR."""

import numpy as np
import polars as pl

from resus.arrays import Floats
from resus.studies.ohca.evaluation.gains import Trial
from resus.studies.ohca.timeline import LEFT, RESUSCITATION_MIN, timeline


def observed(frame: pl.DataFrame) -> Floats:
    minutes = frame.select(RESUSCITATION_MIN).to_series().to_numpy()
    return np.array([minutes, timeline(frame).ending == LEFT], np.float64)


def under(trial: Trial) -> Floats:
    """Everyone leaves at the advised time, but for the ROSCs and terminations that come first.

    So only those are weighted, by the chance of staying until then. The weights of departures rest
    on the chance of one rare minute, and their error would shrink every change toward 0.
    """
    usual = observed(trial.evaluation.frame)
    advised = np.array([trial.leave_at_min, np.ones_like(trial.leave_at_min)])
    came_first = trial.weight * (1 - usual[1])
    return np.where(trial.advised, advised + came_first * (usual - advised), usual)
