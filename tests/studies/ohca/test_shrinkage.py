import numpy as np

from resus.studies.ohca.chances.shrinkage import Fit, Minute, Terms, fit


def test_a_rule_that_crews_never_break_leaves_the_prior_finite():
    rule = np.arange(20_000) % 2
    x = np.column_stack([np.ones(len(rule)), rule, 1 - rule]).astype(np.float32)
    each = np.arange(3)
    terms = Terms(each, np.ones((1, 3)), each, each, np.ones(3))
    start = Fit(np.zeros(3), np.ones(3))
    for _ in range(5):
        start = fit(x, [Minute(slice(None), x[:, 1])], terms, start)
    assert start.prior_variance.max() <= 100
    assert ((x @ start.coefficients > 0) == rule).all()
