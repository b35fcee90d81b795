import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler

from benchmarks.timbl import timbl
from mlexp.config.schema import DatasetConfig
from mlexp.data.load import load
from mlexp.estimators.memory_based import MemoryBased
from mlexp.estimators.window import Window
from tests.estimators.corpus import synthetic

needs_timbl = pytest.mark.skipif(not shutil.which("timbl"), reason="TiMBL is not installed")
SETTINGS = [
    {},
    {"k": 3, "weighting": "information_gain"},
    {"k": 2, "weighting": "none"},
    {"k": 5, "metric": "value_difference"},
]


def assert_agrees_with_timbl(parameters, train, text, target):
    window, model = Window(symbols=True), MemoryBased(**parameters)
    X, y = window.fit_transform(train[["form", "sentence"]]), train[target].factorize()[0]
    queries = window.transform(text[["form", "sentence"]])
    theirs, tied = timbl(model, X, y, queries)
    assert tied.mean() < 0.1
    assert (model.fit(X, y).predict(queries) == theirs)[~tied].mean() >= 0.99


@needs_timbl
@pytest.mark.parametrize("parameters", SETTINGS, ids=str)
def test_it_agrees_with_timbl(parameters):
    assert_agrees_with_timbl(parameters, synthetic(0, 50), synthetic(50, 80), "tag")


@needs_timbl
@pytest.mark.parametrize("parameters", [SETTINGS[0], SETTINGS[-1]], ids=str)
def test_it_agrees_with_timbl_on_real_text(parameters, reference_data):
    path = reference_data / "ud-english-ewt/en_ewt-ud-dev.conllu"
    rows = load(DatasetConfig(path=str(path), target=["upos"])).frame
    assert_agrees_with_timbl(parameters, rows[:2000], rows[2000:2300], "upos")


def distances(X, y, query, weights, metric):
    def difference(column, value):
        if metric == "overlap" or value not in column:
            return column != value
        shares = {v: np.bincount(y[column == v], minlength=3) / (column == v).sum() for v in set(column)}
        return np.array([np.abs(shares[v] - shares[value]).sum() / 2 for v in column])

    return sum(w * difference(column, value) for column, value, w in zip(X.T, query, weights, strict=True))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.sampled_from([2, 30, 300]),
    st.sampled_from([1, 6, 45]),
    st.integers(1, 6),
    st.sampled_from(["overlap", "value_difference"]),
    st.sampled_from(["gain_ratio", "none"]),
)
def test_the_search_finds_what_comparing_every_row_finds(rows, features, k, metric, weighting):
    random = np.random.default_rng(rows + features + k)
    X, queries = np.split(np.minimum(random.zipf(1.6, (rows + 4, features)), 40), [rows])
    y = np.append([0, 1], random.integers(0, 3, rows - 2))
    model = MemoryBased(k, metric, weighting).fit(X, y)
    for query, found in zip(queries, model.predict_proba(queries), strict=True):
        apart = distances(X, y, query, model.weights_, metric).round(10)
        votes, wider = (
            np.bincount(y[apart <= np.unique(apart)[:n][-1]], minlength=len(found)) for n in (k, k + 1)
        )
        if (votes == votes.max()).sum() > 1 and (wider == wider.max()).sum() == 1:
            votes = wider
        np.testing.assert_allclose(found, votes / votes.sum(), atol=1e-5)


def test_weights_on_quinlans_weather_data():
    outlook, windy = [0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2], [0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1]
    X, play = np.column_stack([outlook, windy]), [0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0]
    assert MemoryBased(weighting="information_gain").fit(X, play).weights_ == pytest.approx(
        [0.247, 0.048], abs=1e-3
    )
    assert MemoryBased().fit(X, play).weights_ == pytest.approx([0.156, 0.049], abs=1e-3)


def test_numbers_are_compared_by_their_share_of_the_range():
    X, y = load_iris(return_X_y=True)
    X = X + np.random.default_rng(0).normal(0, 0.5, X.shape)
    scale = MinMaxScaler().fit(X[::2]).transform
    expected = KNeighborsClassifier(1, metric="manhattan").fit(scale(X[::2]), y[::2]).predict(scale(X[1::2]))
    model = MemoryBased(weighting="none").fit(X[::2], y[::2])
    np.testing.assert_array_equal(model.predict(X[1::2]), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X[1::2]), expected)
