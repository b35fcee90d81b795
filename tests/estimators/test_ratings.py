import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_score

from mlexp.estimators import ratings
from mlexp.estimators.ratings import MatrixFactorization


@pytest.fixture(scope="module")
def tastes():
    """Ratings of rank two with offsets, and noise with an sd of 0.2."""
    generator = np.random.default_rng(0)
    users, items = generator.normal(size=(120, 3)), generator.normal(size=(80, 3))
    user, item = np.divmod(generator.permutation(120 * 80)[:3500], 80)
    rating = 3 + users[user, 0] + items[item, 0] + (users[user, 1:] * items[item, 1:]).sum(axis=1)
    return pd.DataFrame({"user": user, "item": item}), rating + generator.normal(0, 0.2, len(rating))


def fitted(X, y, **parameters):
    return MatrixFactorization(random_state=0, **parameters).fit(X, y)


def test_factors_reach_the_noise_and_offsets_do_not(tastes):
    X, y = tastes
    errors = [
        root_mean_squared_error(y[3000:], fitted(X[:3000], y[:3000], **parameters).predict(X[3000:]))
        for parameters in ({}, {"n_components": 0}, {"alpha": 1e6})
    ]
    assert errors[0] < 0.26
    assert errors[1] > 1
    assert errors[2] == pytest.approx(errors[1], abs=0.01)


def test_the_scale_and_the_blocks_change_nothing(tastes, monkeypatch):
    X, y = tastes
    plain = fitted(X, y).predict(X)
    monkeypatch.setattr(ratings, "KEYS_PER_BLOCK", 50)
    assert fitted(X, 100 * y + 7).predict(X) == pytest.approx(100 * plain + 7)


def test_predictions_stay_within_the_scale(tastes):
    X, y = tastes
    predicted = fitted(X, y.clip(1, 5)).predict(X)
    assert (predicted.min(), predicted.max()) == (1, 5)


def test_strangers_get_the_offset_of_the_known_side(tastes):
    X, y = tastes
    model = fitted(X, y)
    by_item = pd.Series(y).groupby(X["item"]).mean()
    predicted = model.predict(pd.DataFrame({"item": by_item.index, "user": "new"}))
    assert np.corrcoef(predicted, by_item)[0, 1] > 0.9
    assert model.predict(pd.DataFrame({"user": [None, "new"], "item": "new"})) == pytest.approx(y.mean())


def test_keys_match_however_they_are_typed(tastes):
    X, y = tastes
    model = fitted(X.astype(float), y)
    assert (model.predict(X.astype(str).astype("category")) == model.predict(X)).all()
    assert np.corrcoef(model.predict(X), y)[0, 1] > 0.95


def test_rows_without_weight_do_not_count(tastes):
    X, y = tastes
    weights = np.arange(len(y)) < 3000
    model = MatrixFactorization(random_state=0).fit(X, np.where(weights, y, 99), sample_weight=weights)
    assert model.predict(X) == pytest.approx(fitted(X[:3000], y[:3000]).predict(X))


def test_a_heavy_rating_pulls_the_prediction():
    X = pd.DataFrame({"user": list("aabb") * 5, "item": "x"})
    y = np.tile([1.0, 5, 1, 5], 5)
    model = MatrixFactorization(random_state=0).fit(X, y, sample_weight=np.tile([9, 1, 1, 9], 5))
    assert model.predict(X)[[0, 2]] == pytest.approx([1.4, 4.6], abs=0.15)


def test_movielens(reference_data):
    names = ["user", "movie", "rating", "time"]
    rows = pd.read_csv(reference_data / "movielens-100k/u.data", sep="\t", names=names)
    folds = KFold(5, shuffle=True, random_state=0)
    model = MatrixFactorization(random_state=0)
    errors = -cross_val_score(
        model, rows[names[:2]], rows["rating"], cv=folds, scoring="neg_root_mean_squared_error"
    )
    assert errors.mean() <= 0.912
