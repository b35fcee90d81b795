import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from mlexp.estimators import clustering
from mlexp.estimators.clustering import DensityClusters

X, MOON = make_moons(300, noise=0.05, random_state=0)


@pytest.mark.parametrize("scale", [0.001, 1000])
def test_the_automatic_radius_finds_the_moons_at_any_scale(scale):
    labels = DensityClusters().fit_predict(np.vstack([X, [[5, 5]]]) * scale)
    assert labels[-1] == -1
    assert adjusted_rand_score(MOON, labels[:-1]) > 0.95


def test_with_a_radius_it_is_dbscan():
    assert (DensityClusters(0.08, 4).fit_predict(X) == DBSCAN(0.08, min_samples=4).fit_predict(X)).all()


def test_exact_copies_are_clusters():
    assert DensityClusters().fit_predict(np.repeat(np.eye(2), 5, axis=0)).tolist() == [0] * 5 + [1] * 5


def test_too_many_neighbours_are_refused_before_they_are_held(monkeypatch):
    monkeypatch.setattr(clustering, "MOST_NEIGHBOURS", 50_000)
    assert DensityClusters(0.2).fit(X).labels_.max() == 1
    with pytest.raises(MemoryError, match="Lower eps"):
        DensityClusters(10).fit(X)
