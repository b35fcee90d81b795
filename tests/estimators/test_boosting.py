"""The boosting estimators against the libraries' own, and the rows that they stop by."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from mlexp.estimators.folds import RowStructure, early_stopping_folds, fitting_on
from mlexp.estimators.lightgbm import LightGBMClassifier, LightGBMRegressor


@pytest.mark.parametrize("classes", [2, 3])
def test_with_fixed_rounds_it_is_lightgbm(classes):
    X, y = make_classification(300, 8, n_informative=5, n_classes=classes, random_state=0)
    X[::7, 0] = np.nan
    settings = {"n_estimators": 12, "min_child_samples": 9, "reg_lambda": 0.5, "random_state": 0}
    theirs = lightgbm.LGBMClassifier(**settings, n_jobs=1, verbose=-1).fit(X, y)
    expected = with_every_column(theirs.booster_.predict(X, num_threads=1))
    np.testing.assert_allclose(LightGBMClassifier(**settings).fit(X, y).predict_proba(X), expected, atol=1e-6)


def with_every_column(given):
    """LightGBM gives one column for two classes."""
    return given if given.ndim == 2 else np.column_stack([1 - given, given])


def test_noise_gets_few_rounds_and_signal_many():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 3))
    on_noise = LightGBMRegressor(random_state=0).fit(X, random.normal(size=600))
    on_signal = LightGBMRegressor(random_state=0).fit(X, X[:, 0] * X[:, 1])
    assert on_noise.n_rounds_ < 30 < 150 < on_signal.n_rounds_ <= on_signal.max_rounds


def test_categories_are_split_by_level_and_missing_values_are_a_signal():
    random = np.random.default_rng(0)
    codes, is_missing = random.integers(20, size=800), random.random(800) < 0.3
    X = pd.DataFrame(
        {"level": pd.Categorical(codes), "amount": np.where(is_missing, np.nan, random.random(800))}
    )
    y = codes % 2 + 2.0 * is_missing
    model = LightGBMRegressor(n_estimators=3, learning_rate=1, num_leaves=4, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.99


def test_stopping_rows_keep_groups_whole_and_come_last_in_time():
    rows, y = np.arange(100), np.arange(100) % 2
    with fitting_on(rows, RowStructure(units=rows // 4)):
        for train, stopping in early_stopping_folds(y, True, 0):
            assert not set(train // 4) & set(stopping // 4)
    with fitting_on(rows, RowStructure(times=rows[::-1])):
        ((train, stopping),) = early_stopping_folds(y, True, 0)
    assert stopping.tolist() == list(range(20))


def test_pairs_let_trees_follow_a_ratio_and_credit_its_two_numbers():
    X = np.random.default_rng(0).lognormal(size=(1200, 4))
    y = X[:, 1] / X[:, 3] > 1.5
    X[::50, 1] = np.nan
    X[::70, 3] = 0
    plain, paired = (
        LightGBMClassifier(pairs=pairs, random_state=0).fit(X[:400], y[:400]) for pairs in (0, 3)
    )
    assert paired.score(X[400:], y[400:]) > plain.score(X[400:], y[400:]) + 0.01
    assert paired.feature_importances_[[1, 3]].min() > 0.4
