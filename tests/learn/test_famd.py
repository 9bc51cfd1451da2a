import numpy as np
import pytest
from sklearn.decomposition import PCA

from resus.learn.famd import fit_famd


def test_components_are_those_of_a_pca_on_the_scaled_columns():
    rng = np.random.default_rng(0)
    common = rng.normal(size=(500, 1))
    numbers = 50 + (common + rng.normal(size=(500, 2))) * [10, 0.1]
    indicators = common + rng.normal(size=(500, 3)) > [-1, 0, 2]
    values = np.hstack([numbers, indicators])
    famd = fit_famd(values, np.arange(5) >= 2, 3)

    scaled = np.hstack([numbers / numbers.std(axis=0), indicators / indicators.mean(axis=0) ** 0.5])
    pca = PCA(3)
    np.testing.assert_allclose(famd(values), pca.fit_transform(scaled), atol=1e-9)
    assert famd.explained == pytest.approx(pca.explained_variance_ratio_)
    np.testing.assert_allclose(famd.loadings, np.corrcoef(values.T, famd(values).T)[:5, 5:])
    assert fit_famd(values, np.arange(5) >= 2, 11).explained.sum() == pytest.approx(1)
