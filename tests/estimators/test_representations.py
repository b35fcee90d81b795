import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import NMF
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import KBinsDiscretizer

from mlexp.estimators.representations import Autoencoder, Discretize, Topics


@pytest.mark.parametrize("strategy", ["quantile", "uniform", "kmeans"])
def test_measurements_get_the_bins_of_scikit_learn(strategy):
    X = load_wine().data
    expected = KBinsDiscretizer(4, encode="onehot-dense", strategy=strategy).fit(X[::2]).transform(X)
    assert (Discretize(4, strategy=strategy).fit(X[::2]).transform(X) == expected).all()


def test_indicators_and_mostly_zero_columns_survive_binning():
    rows = np.arange(100)
    X = np.column_stack([rows > 94, np.maximum(rows - 89, 0), np.ones(100)])
    assert (Discretize(encode="ordinal").fit_transform(X) == (X > [0, 0, 1])).all()
    names = Discretize().fit(X).get_feature_names_out(["sex=male", "gain", "one"])
    assert names[[1, 4]].tolist() == ["sex=male (bin 2 of 2)", "one (bin 1 of 1)"]


def test_a_row_has_the_same_topics_alone_as_in_company():
    X = load_digits().data[:100]
    topics = Topics(4, max_iter=1000).fit(X)
    assert topics.transform(X[:1])[0] == pytest.approx(topics.transform(X)[0], abs=1e-10)
    assert topics.transform(X) == pytest.approx(NMF(4, max_iter=1000).fit_transform(X), abs=0.02)


def test_the_code_of_an_autoencoder_holds_the_hidden_causes():
    generator = np.random.default_rng(0)
    causes = generator.normal(size=(400, 2))
    X = 1000 + 50 * causes @ generator.normal(size=(2, 10)) + generator.normal(size=(400, 10))
    encoder = Autoencoder(2, random_state=0).fit(X[:300])
    codes = encoder.transform(X[300:])
    assert codes.shape[1] == len(encoder.get_feature_names_out()) == 2
    assert LinearRegression().fit(codes, causes[300:]).score(codes, causes[300:]) > 0.9
