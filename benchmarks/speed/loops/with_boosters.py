"""CatBoost and the explainable boosting machine, each with its default settings."""

from importlib.metadata import version

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.speed.loops.timing import once


def catboost(visits):
    from catboost import CatBoostClassifier

    def made(categories):
        return CatBoostClassifier(cat_features=categories, verbose=False, allow_writing_files=False)

    return {**_tested(made, visits), "name": f"CatBoost {version('catboost')}"}


def ebm(visits):
    from interpret.glassbox import ExplainableBoostingClassifier

    found = _tested(lambda _: ExplainableBoostingClassifier(), visits)
    return {**found, "name": f"EBM {version('interpret-core')}"}


def _tested(made, visits):
    inputs = pd.read_parquet(visits)
    outcome, is_test = inputs.pop("critical_care").astype(int), inputs.pop("is_test")
    categories = list(inputs.select_dtypes(exclude="number"))
    inputs[categories] = inputs[categories].astype("string").fillna("unknown").astype(object)
    model, risks = made(categories), []

    def work():
        model.fit(inputs[~is_test], outcome[~is_test])
        risks.extend(model.predict_proba(inputs[is_test])[:, 1])
        return len(inputs)

    return {**once(work), "auroc": roc_auc_score(outcome[is_test], risks)}
