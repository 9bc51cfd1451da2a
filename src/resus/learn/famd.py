"""Factor analysis of mixed data (Pagès 2004): principal components of numbers and indicators."""

from dataclasses import dataclass

import numpy as np

from resus.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Famd:
    # The components are `values @ weights + bias`.
    weights: Floats
    bias: Floats
    # (columns, components): the correlation of each column with each component.
    loadings: Floats
    # Each component's share of the variance.
    explained: Floats

    def __call__(self, values: Floats) -> Floats:
        return values @ self.weights + self.bias


def fit_famd(values: Floats, is_indicator: Bools, dimensions: int) -> Famd:
    """A number is scaled by its standard deviation, and a 0/1 indicator by the root of its share.

    No column may be constant. There are fewer components if there are fewer columns.
    """
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    scale = np.sqrt(np.where(is_indicator, mean, deviation**2))
    scaled = (values - mean) / scale
    variances, axes = np.linalg.eigh(scaled.T @ scaled / len(values))
    variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1][:, :dimensions]
    # An axis's sign is arbitrary, and would otherwise differ between machines.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    weights = axes / scale[:, None]
    loadings = axes * np.sqrt(variances[:dimensions]) * (scale / deviation)[:, None]
    return Famd(weights, -mean @ weights, loadings, variances[:dimensions] / variances.sum())
