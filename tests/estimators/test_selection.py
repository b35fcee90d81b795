import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes, load_wine
from sklearn.feature_selection import SelectKBest, chi2, f_classif, f_regression, mutual_info_classif

from mlexp.estimators import selection
from mlexp.estimators.selection import DropCorrelated, SelectBest

both_layouts = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array, sparse.csr_matrix])


@both_layouts
@pytest.mark.parametrize(
    ("score", "theirs", "load"),
    [("f", f_classif, load_wine), ("chi2", chi2, load_wine), ("f", f_regression, load_diabetes)],
)
def test_it_keeps_what_scikit_learn_keeps(layout, score, theirs, load):
    X, y = load(return_X_y=True)
    ours = SelectBest(4, score, numeric_target=load is load_diabetes).fit(layout(X), y)
    expected = SelectKBest(theirs, k=4).fit(X, y)
    assert ours.scores_ == pytest.approx(expected.scores_)
    assert (ours.get_support() == expected.get_support()).all()


@both_layouts
def test_information_gain_is_mutual_information_in_bits(layout):
    generator = np.random.default_rng(0)
    y = generator.integers(3, size=200)
    X = np.column_stack([generator.random((200, 5)) < 0.1 * (y[:, None] + 1), generator.integers(1, y + 3)])
    expected = mutual_info_classif(X, y, discrete_features=True) / np.log(2)
    assert SelectBest(score="information_gain").fit(layout(X), y).scores_ == pytest.approx(expected)


@both_layouts
@pytest.mark.parametrize("numeric_target", [False, True])
@pytest.mark.parametrize("score", ["f", "chi2", "information_gain"])
def test_a_perfect_feature_beats_constant_and_negative_ones(layout, score, numeric_target):
    generator = np.random.default_rng(0)
    y = generator.normal(size=100) if numeric_target else np.arange(100) % 2
    X = layout(np.column_stack([np.full(100, 0.1), 0.3 * y - 0.1, generator.normal(size=100) / 9, 0 * y]))
    assert SelectBest(1, score, numeric_target).fit(X, y).get_feature_names_out().tolist() == ["x1"]
    assert SelectBest(99, score, numeric_target).fit_transform(X, y).shape == (100, 4)


def test_a_mostly_zero_column_keeps_its_information():
    amounts = np.concatenate([np.zeros(380), np.arange(1, 21)])
    gain = SelectBest(score="information_gain").fit(amounts[:, None], amounts > 0).scores_
    assert gain == pytest.approx(-0.05 * np.log2(0.05) - 0.95 * np.log2(0.95))


@both_layouts
def test_drop_correlated_keeps_the_first_of_each_kind(layout, monkeypatch):
    monkeypatch.setattr(selection, "CELLS_PER_BLOCK", 60)
    X = load_wine().data
    correlations, expected = np.abs(np.corrcoef(X.T)), []
    for column in range(13):
        if not (correlations[column, expected] > 0.55).any():
            expected.append(column)
    assert len(expected) < 10
    assert DropCorrelated(0.55).fit(layout(X)).get_support(indices=True).tolist() == expected
    copies = np.column_stack([np.full(178, 0.1), X[:, 0], 3 - 7 * X[:, 0], X[:, 1]])
    assert DropCorrelated(1).fit(layout(copies)).get_support().tolist() == [True, True, False, True]
