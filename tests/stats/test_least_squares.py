import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson

from mlexp.stats.least_squares import least_squares


def problem(rows=60, intercept=True, seed=0):
    random = np.random.default_rng(seed)
    features = random.normal(size=(rows, 3)) * [1, 1000, 0.001] + [0, 2000, 0]
    target = features @ [1, 0.002, 0] + random.normal(size=rows) * np.exp(features[:, 0] / 2)
    return sm.add_constant(features) if intercept else features, target, random.uniform(0.5, 3, rows)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
def test_every_figure_equals_statsmodels(intercept, weighted):
    design, target, weights = problem(intercept=intercept)
    weights = weights if weighted else np.ones(len(target))
    ours = least_squares(design, target, weights, intercept)
    theirs = sm.WLS(target, design, weights).fit()
    whitened = sm.OLS(theirs.model.wendog, theirs.model.wexog).fit().get_influence()

    expected = [theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues, *theirs.conf_int().T]
    np.testing.assert_allclose(list(ours.estimates(np.eye(design.shape[1])).values()), expected)
    np.testing.assert_allclose(
        [ours.variance, ours.r2, ours.adjusted_r2, *ours.f_test()],
        [theirs.scale, theirs.rsquared, theirs.rsquared_adj, theirs.fvalue, theirs.f_pvalue],
    )
    np.testing.assert_allclose(
        list(ours.influence().values()),
        [whitened.hat_matrix_diag, whitened.resid_studentized_internal, whitened.cooks_distance[0]],
    )
    np.testing.assert_allclose(
        ours.breusch_pagan(), het_breuschpagan(theirs.wresid, sm.add_constant(design))[:2]
    )
    assert ours.durbin_watson().statistic == pytest.approx(durbin_watson(theirs.wresid))


def test_a_column_that_earlier_ones_determine_is_dropped_whatever_its_size():
    design, target, weights = problem()
    padded = np.column_stack([design[:, :3], 1e6 * design[:, 1] + design[:, 2], 0 * target, design[:, 3]])
    fit = least_squares(padded, target, weights, True)
    assert fit.kept.tolist() == [0, 1, 2, 5]
    np.testing.assert_allclose(fit.coefficients, sm.WLS(target, design, weights).fit().params)


def test_a_row_that_sets_a_coefficient_alone_has_no_cooks_distance():
    design, target, weights = problem()
    influence = least_squares(np.c_[design, np.arange(60) == 7], target, weights, True).influence()
    assert influence["leverage"][7] == pytest.approx(1)
    assert np.flatnonzero(np.isnan(influence["cooks_distance"])).tolist() == [7]


def test_fits_without_residuals_are_exact():
    design, target, weights = problem()
    assert not least_squares(design, target, weights, True).is_exact
    assert least_squares(design, design @ [1, 2, 3, 4], weights, True).is_exact
    assert least_squares(design, np.full(60, 0.1), weights, True).is_exact
    assert least_squares(design[:3], target[:3], weights[:3], True).is_exact


def test_durbin_watson_p_values_are_uniform_for_independent_errors():
    """Smooth features push the statistic well above 2, so a test that ignored the design would fail."""
    time = np.linspace(-1, 1, 40)
    design, random = np.vander(time, 8, increasing=True), np.random.default_rng(0)
    tests = [
        least_squares(design, random.normal(size=40), np.ones(40), True).durbin_watson() for _ in range(600)
    ]
    statistics, p = np.array(tests).T
    assert statistics.mean() > 2.3
    assert np.mean(p < 0.05) == pytest.approx(0.05, abs=0.025)
    assert np.mean(p < 0.5) == pytest.approx(0.5, abs=0.06)
