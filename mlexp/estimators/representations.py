"""Steps that learn new features from the old ones."""

import warnings
from copy import copy
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Ge, Gt
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import NMF
from sklearn.neural_network import BernoulliRBM, MLPRegressor
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from mlexp.estimators.entropy import mdl_cuts
from mlexp.estimators.matrices import shifted, shifts_to_zero


class Topics(NMF):
    """NMF in which a new row's weights do not depend on the rows that come with it."""

    shifts_: np.ndarray | None = None
    """What is added to each feature, if some are negative."""

    def fit_transform(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> np.ndarray:
        self.shifts_ = None
        if X is not None and (values := _checked(X)).min() < 0:
            warnings.warn(
                "nmf cannot take negative features, so those were shifted to start at 0", stacklevel=1
            )
            self.shifts_ = shifts_to_zero(values)
            X = shifted(values, self.shifts_)
        return super().fit_transform(X, W=W, H=H)

    def transform(self, X: Any) -> np.ndarray:
        if self.shifts_ is not None:
            X = shifted(validate_data(self, X, accept_sparse=True, reset=False), self.shifts_)
        # A held-out number below the training rows' minimum is scaled to less than 0.
        X = X.maximum(0) if sparse.issparse(X) else np.maximum(X, 0)
        # The stopping rule looks at all the rows together, so run a fixed number of sweeps instead.
        return NMF.transform(copy(self).set_params(tol=0, max_iter=100), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return numbered("topic", len(self.components_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = False
        return tags


def _checked(X: Any) -> Any:
    return check_array(X, accept_sparse=("csr", "csc"), dtype=(np.float64, np.float32))


class StandardisedRBM(BernoulliRBM):
    """A restricted Boltzmann machine whose output is standardised.

    On a small table the hidden probabilities barely vary, and a penalised model would ignore them.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        self.scaler_ = StandardScaler().fit(super().transform(X))
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self.scaler_.transform(super().transform(X))


class Autoencoder(TransformerMixin, BaseEstimator):
    """The narrow middle layer of a tanh network that is trained to reproduce its input.

    `hidden_layer_sizes` are the layers before the middle; those after it mirror them.
    """

    def __init__(
        self,
        n_components: Annotated[int, Ge(1)] = 8,
        hidden_layer_sizes: tuple[Annotated[int, Ge(1)], ...] = (32,),
        alpha: Annotated[float, Ge(0)] = 1e-4,
        learning_rate_init: Annotated[float, Gt(0)] = 0.01,
        max_iter: Annotated[int, Ge(1)] = 1000,
        random_state: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64)
        # One scale for all the columns keeps their relative weights, and gives the tolerance a meaning.
        self.mean_ = X.mean(axis=0)
        self.scale_ = np.sqrt(X.var(axis=0).mean()) or 1.0
        X = (X - self.mean_) / self.scale_
        network = MLPRegressor(
            hidden_layer_sizes=(*self.hidden_layer_sizes, self.n_components, *self.hidden_layer_sizes[::-1]),
            activation="tanh",
            alpha=self.alpha,
            learning_rate_init=self.learning_rate_init,
            max_iter=self.max_iter,
            tol=1e-3,
            random_state=self.random_state,
        ).fit(X, X if X.shape[1] > 1 else X[:, 0])
        depth = len(self.hidden_layer_sizes) + 1
        self.layers_ = list(zip(network.coefs_[:depth], network.intercepts_[:depth], strict=True))
        self.loss_curve_ = network.loss_curve_
        self.n_iter_ = network.n_iter_
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        values = (validate_data(self, X, reset=False) - self.mean_) / self.scale_
        for weights, offsets in self.layers_:
            values = np.tanh(values @ weights + offsets)
        return values

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return numbered("code", self.n_components)


class Discretize(TransformerMixin, BaseEstimator):
    """scikit-learn's bins, except that a column with few values gets a bin for each.

    Quantiles would put all of an indicator column into one bin, and so erase it. The strategy `mdl` is Fayyad
    and Irani's: the classes decide where to cut and how often, so `n_bins` does not apply.
    """

    def __init__(
        self,
        n_bins: Annotated[int, Ge(2)] = 5,
        encode: Literal["onehot", "ordinal"] = "onehot",
        strategy: Literal["quantile", "uniform", "kmeans", "mdl"] = "quantile",
        random_state: int | None = None,
    ) -> None:
        self.n_bins = n_bins
        self.encode = encode
        self.strategy = strategy
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.strategy == "mdl":
            X, y = validate_data(self, X, y, dtype=np.float64)
            classes = np.unique(y, return_inverse=True)[1]
            self.cuts_ = [mdl_cuts(column, classes) for column in X.T]
        else:
            self.cuts_ = [self._cuts(column) for column in validate_data(self, X, dtype=np.float64).T]
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.strategy == "mdl"
        return tags

    def _cuts(self, column: np.ndarray) -> np.ndarray:
        values, counts = np.unique(column, return_counts=True)
        midpoints = (values[1:] + values[:-1]) / 2
        if len(values) <= self.n_bins:
            return midpoints
        bins = KBinsDiscretizer(
            self.n_bins, encode="ordinal", strategy=self.strategy, random_state=self.random_state
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Bins whose width are too small")
            cuts = bins.fit(column[:, None]).bin_edges_[0][1:-1]
        # If one value fills every quantile, set it apart from the rest.
        if not len(cuts):
            return midpoints[[min(counts.argmax(), len(midpoints) - 1)]]
        return cuts

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        columns = validate_data(self, X, reset=False).T
        bins = np.column_stack([np.digitize(*pair) for pair in zip(columns, self.cuts_, strict=True)])
        if self.encode == "ordinal":
            return bins.astype(float)
        starts = np.cumsum([0, *(len(cuts) + 1 for cuts in self.cuts_)])
        indicators = np.zeros((len(bins), starts[-1]))
        np.put_along_axis(indicators, starts[:-1] + bins, 1, axis=1)
        return indicators

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = [f"x{i}" for i in range(len(self.cuts_))] if input_features is None else input_features
        if self.encode == "onehot":
            names = [
                f"{name} (bin {number + 1} of {len(cuts) + 1})"
                for name, cuts in zip(names, self.cuts_, strict=True)
                for number in range(len(cuts) + 1)
            ]
        return np.array(names, dtype=object)


def numbered(noun: str, count: int) -> np.ndarray:
    """Feature names such as `topic 1` and `topic 2`."""
    return np.array([f"{noun} {number + 1}" for number in range(count)], dtype=object)
