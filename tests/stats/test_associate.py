import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.decomposition import PCA
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.outliers_influence import variance_inflation_factor

from mlexp.stats.adjustment import holm
from mlexp.stats.associate import Binned, associate, crosstab, strength
from mlexp.stats.column import Column, number_column
from mlexp.stats.projection import principal_components
from mlexp.stats.redundancy import association_matrix, variance_inflation

cells = st.one_of(st.integers(0, 4).map(float), st.just(np.nan))
tables = st.lists(st.tuples(cells, cells), min_size=1, max_size=40).map(np.array)


def category(values):
    labels = pd.Series([None if pd.isna(value) else f"level {value}" for value in values], dtype="str")
    return Column("category", "category", labels.astype("category"))


def strength_of(feature, target):
    return strength(Binned.of(feature), Binned.of(target))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(tables)
def test_few_whole_numbers_get_every_statistic_as_scipy_gives_it(table):
    found = associate(number_column("x", table[:, 0]), number_column("y", table[:, 1]))
    x, y = table[~np.isnan(table).any(axis=1)].T
    assert found["rows"] == len(x)
    if min(len(set(x)), len(set(y))) < 2:
        assert np.isnan(found["p"])
        assert not {"chi2", "pearson", "eta_squared"} & set(found)
        return
    counts = stats.contingency.crosstab(x, y).count
    chi2 = stats.chi2_contingency(counts, correction=False)
    expected = {
        **dict(zip(("chi2", "chi2_p", "df"), chi2[:3], strict=True)),
        "cramers_v": stats.contingency.association(counts, "cramer"),
        "contingency_coefficient": stats.contingency.association(counts, "pearson"),
        "conditional_entropy": stats.entropy(counts.ravel(), base=2) - stats.entropy(counts.sum(1), base=2),
    }
    if len(x) > 2:
        expected["pearson"], expected["pearson_p"] = stats.pearsonr(x, y)
        expected["spearman"], expected["spearman_p"] = stats.spearmanr(x, y)
    groups = [y[x == level] for level in set(x)]
    if any(np.ptp(group) for group in groups):
        expected["kruskal_h"], expected["kruskal_p"] = stats.kruskal(*groups)
        expected["anova_f"], expected["anova_p"] = stats.f_oneway(*groups)
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(tables)
def test_strength_lies_between_0_and_1_whatever_the_columns(table):
    x, y = table.T
    for feature in (category(x), number_column("x", x)):
        for target in (category(y), number_column("y", y)):
            assert 0 <= strength_of(feature, target) <= 1 + 1e-12


def test_small_expected_counts_are_flagged():
    x, y = [0, 1] * 50, [0, 0, 1, 1] * 25
    assert not associate(category(x), category(y))["small_expected"]
    assert associate(category(x[:12]), category(y[:12]))["small_expected"]


def test_strength_is_alike_for_a_column_of_either_type():
    random = np.random.default_rng(0)
    x = random.normal(size=5000)
    y = 0.6 * x + 0.8 * random.normal(size=5000)
    target = number_column("y", y)
    assert strength_of(number_column("x", x), target) == pytest.approx(0.6, abs=0.03)
    assert strength_of(category((x * 4).round()), target) == pytest.approx(0.6, abs=0.03)
    assert strength_of(number_column("x", x), number_column("y", x**2)) > 0.85


@pytest.mark.parametrize("levels", [100, 400, 5000])
def test_many_levels_of_noise_rank_below_a_weak_real_feature(levels):
    random = np.random.default_rng(levels)
    y = random.integers(2, size=1000)
    weak, noise = category(y ^ (random.random(1000) < 0.37)), category(random.integers(levels, size=1000))
    gains = [associate(each, category(y))["information_gain"] for each in (weak, noise)]
    assert gains[0] < gains[1]
    assert strength_of(weak, category(y)) > strength_of(noise, category(y))


def test_rare_levels_are_pooled_and_no_row_is_lost():
    table = crosstab(category([1, 1, 1, 2, 2, 3, 4]), category([0, 0, 1, 1, 1, 0, 0]), most=3)
    assert table.index.tolist() == ["level 1", "level 2", "(other)"]
    assert table.to_numpy().tolist() == [[2, 1], [0, 2], [2, 0]]


def test_the_matrix_finds_redundancy_across_types():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    columns = [
        number_column("x", x),
        number_column("-x", -x),
        category((x * 3).round()),
        number_column("n", noise),
    ]
    matrix = association_matrix([Binned.of(column) for column in columns])
    assert matrix == pytest.approx(matrix.T)
    assert matrix[:3, :3].min() > 0.95
    assert matrix[3, :3].max() < 0.2


def test_holm_agrees_with_statsmodels_and_passes_over_undefined_tests():
    chances = np.random.default_rng(0).random(12) ** 4
    adjusted = holm([np.nan, *chances])
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(chances, method="holm")[1])


def test_variance_inflation_agrees_with_statsmodels():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(60, 5)) @ random.normal(size=(5, 5)) + 7
    design = np.column_stack([matrix, np.ones(60)])
    assert variance_inflation(matrix) == pytest.approx(
        [variance_inflation_factor(design, i) for i in range(5)]
    )


def test_only_the_columns_of_an_exact_sum_are_infinitely_inflated():
    a, b, c = np.random.default_rng(0).normal(size=(3, 200))
    factors = variance_inflation(np.column_stack([a, b, a + b, c, np.ones(200)]))
    np.testing.assert_equal(factors[[0, 1, 2, 4]], [np.inf, np.inf, np.inf, np.nan])
    assert factors[3] == pytest.approx(variance_inflation(np.column_stack([a, b, c]))[2])


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_principal_components_agree_with_scikit_learn(shape, form):
    matrix = np.random.default_rng(0).poisson(1, shape).astype(float)
    found, expected = principal_components(form(matrix), 3), PCA(3, svd_solver="full")
    assert np.abs(found.scores) == pytest.approx(np.abs(expected.fit_transform(matrix)))
    assert found.explained == pytest.approx(expected.explained_variance_ratio_)
