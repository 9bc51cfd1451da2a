"""The triage model as a scikit-learn classifier."""

# ruff: noqa: N803 (scikit-learn names the argument X)

import warnings
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from resus import notices, parallel, studies
from resus.api.fit import finished, read_for_fit
from resus.api.frames import Frame
from resus.api.saved import read_for
from resus.api.settings import resolve
from resus.arrays import Array, Bools, Floats
from resus.columns.triage import COLUMNS
from resus.errors import InputError
from resus.model.compute import compute_all
from resus.model.facts.triage import TriageFacts
from resus.studies.triage.cohort import OUTCOME, cohort
from resus.studies.triage.fit import train
from resus.tables import words
from resus.tables.config import Config
from resus.tables.files.formats import as_source
from resus.tables.values.categories import standard_words

# Of two labels that do not say yes and no, the rarer is critical care only if it is this rare.
CLEARLY_RARER = 1 / 3
UNTESTED = "This model learned from all of its patients, and has not been tested on others."


class TriageClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The triage model, rules included, as a scikit-learn classifier.

    It learns as `resus.fit("triage", ...)` does, but from all eligible rows, with no test set and
    no report. It never takes the outcome or a triage level as a predictor, so `X` may hold them.

    scikit-learn needs an answer for every row, so an impossible value counts as unknown. The model
    does not apply to a child, or to a patient who has no age, is dead on arrival, meets one of
    your own exclusions, or has an incomplete record under the paper's method. Such a row always
    alerts, its risk is raised to at least the event rate in training, and a warning counts them.
    **That risk is no estimate**, so leave those rows out of any figure that you report.

    Parameters
    ----------
    method : {"recommended", "paper"}, optional
    config : path or dict, optional
        A `study.toml`, or what it would hold. `method` and `seed` override it.
    seed : int, optional

    Attributes
    ----------
    classes_ : array of shape (2,)
        The labels of `y` in order, or 0 and 1 if the outcome came from `X`.
    critical_class_
        The one that means critical care: 1, True or "yes", and of other labels the rarer.
    model_ : Model
        For `resus.predict`, which also gives each row's status and reasons.
    feature_names_in_, n_features_in_
        Of `X` in `fit`. Columns are read by name, so later frames need only the predictors.

    Examples
    --------
    >>> import resus
    >>> from sklearn.model_selection import cross_val_score
    >>> visits = resus.simulate("triage", patients=4000).filter(dead_on_arrival=0)
    >>> X, y = visits.drop("critical_care"), visits["critical_care"]
    >>> aurocs = cross_val_score(resus.TriageClassifier(), X, y, cv=2, scoring="roc_auc")
    >>> bool(aurocs.min() > 0.8)
    True
    """

    def __init__(
        self, method: str | None = None, config: Config | None = None, seed: int | None = None
    ) -> None:
        self.method = method
        self.config = config
        self.seed = seed

    def fit(self, X: Frame, y: ArrayLike | None = None) -> Self:
        """`X` is a pandas or Polars frame. Without `y`, it must hold the outcome."""
        frame = _as_polars(X)
        settings = resolve("triage", self.config, method=self.method, seed=self.seed)
        studies.named("triage").require_for_fit(settings.method)
        classes, critical = np.array([0, 1]), 1
        if y is not None:
            labels = column_or_1d(y, warn=True)
            check_consistent_length(frame, labels)
            classes, critical = _classes(labels)
            others = [name for name in frame.columns if words.header_key(name) != OUTCOME]
            frame = frame.select(*others, pl.Series(OUTCOME, labels == critical))
            mapped = {name: how for name, how in settings.columns.items() if name != OUTCOME}
            settings = settings.model_copy(update={"columns": mapped})
        with parallel.repeatable():
            table = read_for_fit("triage", frame, settings)
            training = cohort(table).included
            model, _ = train(table, training, for_later_years=False)
        if (choice := TriageFacts.of(model.facts).threshold_choice) and choice.is_out_of_reach:
            notices.give(
                f"An alert_rate of {choice.target:g} cannot be reached: the rules alone alert for "
                f"{choice.rules_alone:.1%} of these patients."
            )
        self.model_ = finished(model, table, training.height, [UNTESTED])
        self.classes_, self.critical_class_ = classes, critical
        validate_data(self, X, skip_check_array=True)
        return self

    def predict_proba(self, X: Frame) -> Floats:
        """(rows, 2), in the order of `classes_`. The column of `critical_class_` is the risk."""
        risk, _ = self._risk_and_alert(X)
        return np.where(self.classes_ == self.critical_class_, risk[:, None], 1 - risk[:, None])

    def predict(self, X: Frame) -> Array:
        """`critical_class_` where the model alerts: from its own threshold, not 0.5, or by rule."""
        _, alert = self._risk_and_alert(X)
        critical_is_second = self.classes_[1] == self.critical_class_
        return np.asarray(self.classes_[(alert == critical_is_second).astype(np.intp)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.classifier_tags.multi_class = tags.target_tags.required = False
        return tags

    def _risk_and_alert(self, X: Frame) -> tuple[Floats, Bools]:
        check_is_fitted(self)
        model, policy = self.model_, self.model_.policies["full"]
        # The fit's own settings, so that every frame is read as the training frame was.
        table = read_for(model, _as_polars(X), model.to_read(), model.settings, scoring=True)
        nodes = [policy.advice["risk"], policy.advice["alert"], *(r.when for r in policy.refusals)]
        with parallel.repeatable():
            risk, alert, *refused = (values[:, 0] for values in compute_all(nodes, table.frame))
        is_outside = np.any(refused, axis=0)
        least = TriageFacts.of(model.facts).event_rate
        if is_outside.any():
            reasons = zip(policy.refusals, refused, strict=True)
            named = "; ".join(r.reason.partition(":")[0] for r, rows in reasons if rows.any())
            warnings.warn(
                f"The model does not apply to {is_outside.sum():,} of {len(risk):,} rows "
                f"({named}). They alert, and their risk of at least {least:.1%} is no estimate. "
                "Leave them out of any figure that you report.",
                stacklevel=3,
            )
        return np.where(is_outside, np.maximum(risk, least), risk), (alert > 0) | is_outside


def _as_polars(X: Any) -> pl.DataFrame:
    frame = as_source(X) if hasattr(X, "columns") else None
    if not isinstance(frame, pl.DataFrame):
        raise InputError(
            f"X is a {type(X).__name__}, and columns are read by name. Give a pandas or Polars "
            'DataFrame. In a Pipeline, call set_output(transform="pandas").'
        )
    return frame


def _classes(labels: Array) -> tuple[Array, Any]:
    """The two labels in order, and the one that means critical care. The rules need to know."""
    check_classification_targets(labels)
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) != 2:
        raise InputError(f"y needs two classes, critical care and not, and has {len(classes)}.")
    meanings = standard_words(next(column for column in COLUMNS if column.name == OUTCOME))
    by_meaning = {meanings.get(words.key(label)): label for label in classes}
    if by_meaning.keys() == {"yes", "no"}:
        return classes, by_meaning["yes"]
    if counts.min() > CLEARLY_RARER * counts.sum():
        raise InputError(
            f"y has the labels {classes[0]} and {classes[1]}, and neither is rare, so it is not "
            "clear which means critical care. Give y as True for critical care, and False for not."
        )
    return classes, classes[counts.argmin()]
