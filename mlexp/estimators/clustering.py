"""The clusterers that scikit-learn lacks."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Ge, Gt
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import validate_data

ROWS_PROBED = 1000
MOST_NEIGHBOURS = 400_000_000
"""DBSCAN holds every pair of neighbours at once, at 8 bytes each."""


class RandomClusters(ClusterMixin, BaseEstimator):
    """Deals the rows out at random: what a score looks like when there is no structure behind it."""

    def __init__(self, n_clusters: Annotated[int, Ge(1)] = 2, random_state: int | None = None) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        # Not the seed's own stream, which may also have drawn the data or the splits.
        [generator] = np.random.default_rng(self.random_state).spawn(1)
        return generator.integers(self.n_clusters, size=X.shape[0])


class DensityClusters(ClusterMixin, BaseEstimator):
    """DBSCAN. No one radius suits all data, so by default `eps` is read from the k-distance curve's knee."""

    def __init__(
        self,
        eps: Annotated[float, Gt(0)] | Literal["auto"] = "auto",
        min_samples: Annotated[int, Ge(1)] = 5,
        metric: Literal["euclidean", "manhattan", "chebyshev", "cosine"] = "euclidean",
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, accept_sparse="csr")
        rows = X.shape[0]
        probes = X[np.random.default_rng(0).permutation(rows)[:ROWS_PROBED]]
        index = NearestNeighbors(metric=self.metric).fit(X)
        self.eps_ = self.eps
        if self.eps == "auto":
            self.eps_ = _knee(index.kneighbors(probes, min(self.min_samples, rows))[0][:, -1])
        if rows**2 > MOST_NEIGHBOURS:
            typical = np.mean([len(near) for near in index.radius_neighbors(probes[:100], self.eps_, False)])
            if rows * typical > MOST_NEIGHBOURS:
                raise MemoryError(
                    f"within eps={self.eps_:.3g}, each of {rows:,} rows has about {typical:,.0f} neighbours, "
                    "which is too many to hold. Lower eps, or use kmeans."
                )
        self.labels_ = DBSCAN(self.eps_, min_samples=self.min_samples, metric=self.metric).fit_predict(X)
        return self


def _knee(distances: np.ndarray) -> float:
    """Where the sorted distances lie farthest below the straight line between their ends."""
    curve = np.sort(distances)
    knee = curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]
    # The margin keeps the row at the knee inside the radius, and gives exact copies a radius above 0.
    return float(knee * (1 + 1e-9)) or 1e-6
