"""Steps that change a feature matrix's scale or storage."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mlexp.data.limits import too_large
from mlexp.estimators.measured import Measured

type ScaleMethod = Literal["standard", "minmax", "robust", "maxabs"]


def dense(X: Any) -> np.ndarray:
    """The matrix as an array, if it is sparse."""
    return X.toarray() if sparse.issparse(X) else X


def shifts_to_zero(X: Any) -> np.ndarray:
    """What to add to each column so that no value is negative."""
    return -np.minimum(dense(X.min(axis=0)).reshape(1, -1), 0)


def shifted(X: Any, shifts: np.ndarray) -> Any:
    """X plus `shifts`. A sparse matrix stays sparse in the columns that are not shifted."""
    if sparse.issparse(X):
        return X + sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(shifts)
    return X + shifts


class Scale(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """One of scikit-learn's scalers. Sparse input is not shifted, so that it stays sparse."""

    def __init__(
        self, method: ScaleMethod = "standard", with_mean: bool = True, with_std: bool = True
    ) -> None:
        self.method = method
        self.with_mean = with_mean
        self.with_std = with_std

    def fit(self, X: Any, y: Any = None) -> Self:
        shift = self.with_mean and not sparse.issparse(X)
        scalers = {
            "standard": StandardScaler(with_mean=shift, with_std=self.with_std),
            "robust": RobustScaler(with_centering=shift, with_scaling=self.with_std),
            "minmax": MinMaxScaler() if shift else MaxAbsScaler(),
            "maxabs": MaxAbsScaler(),
        }
        self.scaler_ = scalers[self.method].fit(X)
        self.n_features_in_ = self.scaler_.n_features_in_
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.scaler_.transform(X)

    def inverse_transform(self, X: Any) -> Any:
        return self.scaler_.inverse_transform(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags


class Densify(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Makes a sparse matrix dense. If it is too large, the error names the columns in `source`."""

    def __init__(self, source: str = "") -> None:
        self.source = source

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = X.shape[1] if hasattr(X, "shape") else np.asarray(X).shape[1]
        return self

    def transform(self, X: Any) -> Any:
        if not sparse.issparse(X):
            return X
        if reason := too_large(*X.shape):
            raise MemoryError(f"{self.source} cannot be made dense: {reason}. Add the step `svd`.")
        return X.toarray()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.no_validation = True
        tags.requires_fit = False
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags


class Reduced(Measured):
    """Wide sparse features as their leading singular vectors, for models that need dense input."""

    def __init__(
        self, transformer: Measured, n_components: int = 100, random_state: int | None = None
    ) -> None:
        self.transformer = transformer
        self.n_components = n_components
        self.random_state = random_state

    def measure(self, frame: pd.DataFrame) -> Any:
        return self.transformer.measure(frame)

    def measure_key(self) -> Hashable:
        return type(self.transformer).__name__, self.transformer.measure_key()

    def covering(self, others: Sequence[Self]) -> Self:
        return type(self)(self.transformer.covering([other.transformer for other in others]))

    def learn(self, measurements: Any, y: Any = None) -> np.ndarray:
        from sklearn.utils.extmath import randomized_svd

        wide = self.transformer.learn(measurements, y)
        # A component for every few rows would let a model memorise them.
        size = max(1, min(self.n_components, wide.shape[0] // 10, wide.shape[1]))
        self.components_ = randomized_svd(wide, size, n_iter=2, random_state=self.random_state)[2]
        return np.asarray(wide @ self.components_.T)

    def apply(self, measurements: Any) -> np.ndarray:
        return np.asarray(self.transformer.apply(measurements) @ self.components_.T)

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        return [f"component {number + 1}" for number in range(len(self.components_))]
