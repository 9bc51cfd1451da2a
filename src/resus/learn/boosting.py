"""Shallow boosted trees that add to a model's log odds, saved as a graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from resus.arrays import Array, Floats, Ints
from resus.model import graph
from resus.model.graph import Node

DEPTH = 3
MAX_TREES = 300
PATIENCE = 40
# No input reaches it, so a fork that only fills out a tree always goes left.
NEVER = 1e300


@dataclass(frozen=True)
class Boosted:
    booster: lightgbm.Booster
    # What the trees add for each row when grown without that row's fold.
    out_of_fold: Floats

    def node(self, inputs: Node) -> Node:
        trees = [tree["tree_structure"] for tree in self.booster.dump_model()["tree_info"]]
        columns, cuts, leaves = (np.array(a) for a in zip(*map(_filled_out, trees), strict=True))
        return graph.apply("trees", inputs, columns=columns * 1.0, cuts=cuts, leaves=leaves)


def fit_boosted(
    inputs: Floats, rising: Sequence[bool], outcome: Array, offset: Floats, fold: Ints, seed: int
) -> Boosted:
    """Cross-validation chooses the number of trees. `inputs` has no unknowns.

    The trees' sum never falls as an input marked `rising` goes up.
    """
    settings = {
        "objective": "binary",
        # Few events need small steps. Many can afford larger ones, and have more to find.
        "learning_rate": float(np.clip(outcome.sum() / 50_000, 0.03, 0.15)),
        "max_depth": DEPTH,
        "num_leaves": 2**DEPTH,
        "min_sum_hessian_in_leaf": 3,
        "lambda_l2": 10,
        "feature_fraction": 0.5,
        "extra_trees": True,
        "max_bin": 63,
        "monotone_constraints": [int(flag) for flag in rising],
        "feature_pre_filter": False,
        # The same trees on any number of cores.
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": seed,
        "verbose": -1,
    }
    data = lightgbm.Dataset(inputs, outcome, init_score=offset, free_raw_data=False)
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    tried: Any = lightgbm.cv(
        settings, data, MAX_TREES, folds=splits, callbacks=[stop], return_cvbooster=True
    )
    trees = len(tried["valid binary_logloss-mean"])
    out_of_fold = np.empty(len(outcome))
    for booster, (_, rows) in zip(tried["cvbooster"].boosters, splits, strict=True):
        out_of_fold[rows] = booster.predict(inputs[rows], num_iteration=trees, raw_score=True)
    return Boosted(lightgbm.train(settings, data, trees), out_of_fold)


def _filled_out(root: dict[str, Any]) -> tuple[list[int], list[float], list[float]]:
    """A LightGBM tree as a full binary tree, level by level."""
    columns, cuts, level = [], [], [root]
    for _ in range(DEPTH):
        columns += [fork.get("split_feature", 0) for fork in level]
        cuts += [fork.get("threshold", NEVER) for fork in level]
        level = [fork.get(side, fork) for fork in level for side in ("left_child", "right_child")]
    return columns, cuts, [leaf["leaf_value"] for leaf in level]
