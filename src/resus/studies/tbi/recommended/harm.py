"""How the odds of death vary with one vital sign: a structural nested model (Robins 1994).

Each window adds a smooth curve of the reading to the log odds, tilted by the patient's traits.
The curve is solved for with the surprise in each reading as the instrument for that reading and
all later ones. A value that lingers is thus charged to the windows it lingers in, and the lowest
point of the curve is where to hold a patient, not how far to overshoot for one window.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import softmax

from resus.arrays import Bools, Floats, Ints
from resus.studies.tbi.cohort import Stays
from resus.studies.tbi.evaluation.history import History
from resus.studies.tbi.evaluation.practice import Practice
from resus.studies.tbi.recommended.traits import Trait
from resus.studies.tbi.vitals import Vital

# Priors, in log odds for a whole stay one `Vital.scale` from the middle of the limits. With no
# evidence they advise that middle. The three shapes are a slope, a bowl and its lopsidedness.
SHAPE_MEAN, SHAPE_SD = (0, 0.25, 0), (0.4, 0.3, 0.05)
SLOPE, BOWL = 0, 1
LEAST_BOWL = 0.15
BUMPS, BUMP_SD, BUMP_ODDS = np.arange(-2.0, 2.5), 0.3, 0.5
# How far one standard deviation of a trait may move the best value, in `Vital.scale`.
MOVE_SD = 0.5
MOST_JOINED = 3
# An option is left out of the average if its chance is under this share of the best one's.
PLAUSIBLE = 0.2
CURVE = len(SHAPE_SD) + len(BUMPS)


def basis(vital: Vital, values: Floats) -> Floats:
    z = vital.scaled(values)[..., None]
    # A parabola near the middle and a line far from it, so that rare extremes do not set the curve.
    bowl = 8 * (np.sqrt(1 + z**2 / 4) - 1)
    bumps = np.exp(-(((z - BUMPS) / 0.7) ** 2) / 2)
    return np.concatenate([z, bowl, bowl * np.sign(z), bumps], axis=-1)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Sums over patients, such that `moments` is about N(`slopes` @ coefficients, `variance`).

    The coefficients are those of the curve, then of each trait's tilt.
    """

    moments: Floats
    slopes: Floats
    variance: Floats

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            self.moments + other.moments, self.slopes + other.slopes, self.variance + other.variance
        )

    def likelihood(self) -> tuple[Floats, Floats]:
        """The score at 0 and the information."""
        ridge = (1e-4 * self.variance.diagonal().mean() + 1e-12) * np.eye(len(self.variance))
        weighted = linalg.solve(self.variance + ridge, self.slopes, assume_a="pos").T
        return weighted @ self.moments, weighted @ self.slopes


@dataclass(frozen=True, eq=False)
class Harm:
    vital: Vital
    curve: Floats
    # Each chosen trait, with the slope that it adds.
    tilts: tuple[tuple[Trait, Floats], ...]

    def by_band(self) -> Floats:
        """(bands, 2): the curve's mean within each band, and that of the slope's shape."""
        low, high = self.vital.bands.T
        shapes = basis(self.vital, np.linspace(low, high, 5)).mean(axis=0)
        return np.column_stack([shapes @ self.curve, shapes[:, SLOPE]])


def evidence(
    stays: Stays, past: History, usual: Practice, vital: Vital, traits: Sequence[Trait], fold: Ints
) -> list[Evidence]:
    """One for each fold."""
    shapes = basis(vital, usual.value).astype(np.float32)
    surprise = usual.projection.residual(shapes)
    patient, risk = stays.patient[usual.rows], past.risk[usual.rows]
    residual = stays.died[patient] - risk
    # Each reading stands for its share of an average stay.
    share = stays.patients / len(patient)
    # What the history foretold of later readings is noise here, so most of it is taken out.
    centred = shapes - shapes.mean(axis=0)

    by_fold = []
    for held in range(fold.max() + 1):
        at = np.flatnonzero(fold[patient] == held)
        tilting = np.hstack([trait.values[usual.rows[at]] for trait in traits] or [shapes[at, :0]])
        instruments = np.hstack([surprise[at], tilting * surprise[at, SLOPE, None]])
        exposure = np.hstack([centred[at], tilting * shapes[at, SLOPE, None]])
        exposure -= exposure.mean(axis=0) if len(at) else 0
        weighted = instruments * (risk * (1 - risk)).astype(np.float32)[at, None]
        by_fold.append(
            Evidence(
                residual[at] @ instruments,
                share * weighted.T.astype(np.float64) @ _from_here_on(exposure, patient[at]),
                (weighted.T @ instruments).astype(np.float64),
            )
        )
    return by_fold


def fit_harm(
    vital: Vital, found: Evidence, traits: Sequence[Trait], *, tailor: bool = True
) -> Harm:
    """The posterior mean, averaged over which traits matter and whether the curve has bumps."""
    score, information = found.likelihood()
    mean, sd = np.zeros(len(score)), np.zeros(len(score))
    mean[: len(SHAPE_MEAN)], sd[: len(SHAPE_SD)] = SHAPE_MEAN, SHAPE_SD
    score = score - information @ mean
    # Moving a bowl sideways tilts it in proportion to its depth, so a flat curve gets little tilt.
    bowl = max(mean[BOWL] + _posterior(score, information, sd)[1][BOWL], LEAST_BOWL)
    edges = np.cumsum([CURVE, *(trait.values.shape[1] for trait in traits)])
    places = {trait: slice(*edges[i : i + 2]) for i, trait in enumerate(traits)}
    options = [(slice(len(SHAPE_SD), CURVE), BUMP_SD, BUMP_ODDS)]
    options += [(at, 2 * bowl * MOVE_SD, trait.odds) for trait, at in places.items() if tailor]

    coefficients = mean + _averaged(score, information, sd, options)
    # Noise can turn the bowl over, which would send advice to the limits.
    coefficients[BOWL] = max(coefficients[BOWL], LEAST_BOWL + abs(coefficients[BOWL + 1]))
    tilts = tuple((t, coefficients[at]) for t, at in places.items() if coefficients[at].any())
    return Harm(vital, coefficients[:CURVE], tilts)


def _averaged(
    score: Floats, information: Floats, sd: Floats, options: list[tuple[slice, float, float]]
) -> Floats:
    """Each option frees some coefficients: (which, their prior's spread, its prior odds).

    Options join one by one while the best is likelier than none. Then the mean is averaged over
    the plausible choices of one more.
    """
    for joined in range(MOST_JOINED + 1):
        priors, log_odds = [sd], [0.0]
        for place, spread, odds in options:
            if not sd[place].any():
                priors.append(sd.copy())
                priors[-1][place] = spread
                log_odds.append(np.log(odds))
        likelihoods, means = zip(*(_posterior(score, information, p) for p in priors), strict=True)
        chance = softmax(np.add(likelihoods, log_odds))
        if chance.argmax() == 0 or joined == MOST_JOINED:
            break
        sd = priors[chance.argmax()]
    weights = chance * (chance >= PLAUSIBLE * chance.max())
    return np.asarray(np.average(means, axis=0, weights=weights))


def curve_covariance(found: Evidence) -> tuple[Floats, Floats]:
    """For display: the untilted curve under wide priors about no effect, and its covariance."""
    score, information = (part[(slice(CURVE),) * part.ndim] for part in found.likelihood())
    sd = np.array([1, 1, 0.3, *[BUMP_SD] * len(BUMPS)])
    covariance = np.linalg.inv(information + np.diag(sd**-2))
    return covariance @ score, covariance


def _posterior(score: Floats, information: Floats, sd: Floats) -> tuple[float, Floats]:
    """The log marginal likelihood and the mean, under independent normal priors about 0."""
    free: Bools = sd > 0
    scale = sd[free]
    precision = np.eye(len(scale)) + scale[:, None] * information[np.ix_(free, free)] * scale
    solved = np.linalg.solve(precision, scale * score[free])
    mean = np.zeros(len(sd))
    mean[free] = scale * solved
    return float(mean @ score - np.linalg.slogdet(precision)[1]) / 2, mean


def _from_here_on(values: Floats, patient: Ints) -> Floats:
    """Each row's sum with the same patient's later rows."""
    totals = np.cumsum(values, axis=0, dtype=np.float64)
    last = np.searchsorted(patient, patient, side="right") - 1
    return np.asarray(totals[last] - totals + values)
