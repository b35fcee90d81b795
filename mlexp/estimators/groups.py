"""Feature groups side by side: the first step of a pipeline."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import FeatureUnion

from mlexp.estimators.measured import Measured

SPARSE_BELOW_DENSITY = 0.3  # ColumnTransformer's rule, so that models see what it would give them


class Origin(NamedTuple):
    """Where a feature came from. In the column's own units, its value is `feature * scale + offset`."""

    column: str
    level: str | None = None
    offset: float = 0.0
    scale: float = 1.0


class Group(TransformerMixin, BaseEstimator):
    """A transformer on some columns of a frame."""

    def __init__(self, transformer: Any, columns: list[str], weight: float = 1.0, prefix: str = "") -> None:
        self.transformer = transformer
        self.columns = columns
        self.weight = weight
        self.prefix = prefix

    def select(self, X: pd.DataFrame) -> Any:
        # Vectorisers from elsewhere take the documents themselves, not a frame.
        if hasattr(self.transformer, "build_analyzer") and not isinstance(self.transformer, Measured):
            return X[self.columns[0]].astype("str").fillna("")
        return X[self.columns]

    def weigh(self, block: Any) -> Any:
        return block if self.weight == 1 else block * self.weight

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> Any:
        rows = self.select(X)
        if hasattr(self.transformer, "fit_transform"):
            return self.weigh(self.transformer.fit_transform(rows, y))
        return self.weigh(self.transformer.fit(rows, y).transform(rows))

    def transform(self, X: pd.DataFrame) -> Any:
        return self.weigh(self.transformer.transform(self.select(X)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = np.asarray(self.transformer.get_feature_names_out(), dtype=object)
        return self.prefix + names if self.prefix else names

    def origins(self) -> list[Origin]:
        if hasattr(self.transformer, "origins"):
            return [
                origin._replace(scale=origin.scale / self.weight) for origin in self.transformer.origins()
            ]
        return [Origin(name, scale=1 / self.weight) for name in self.get_feature_names_out()]


class FeatureGroups(FeatureUnion):
    """Named Groups, joined in order. Unlike a ColumnTransformer, it can be put together from fitted parts."""

    @property
    def groups(self) -> list[Group]:
        return [group for _, group in self.transformer_list]

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> Any:
        return self.settle([group.fit_transform(X, y) for group in self.groups])

    def transform(self, X: pd.DataFrame) -> Any:
        return self.join([group.transform(X) for group in self.groups])

    def settle(self, blocks: Sequence[Any]) -> Any:
        """Join the training rows' blocks, and let them decide whether the features are sparse."""
        cells = [block.shape[0] * block.shape[1] for block in blocks]
        filled = sum(b.nnz if sparse.issparse(b) else size for b, size in zip(blocks, cells, strict=True))
        self.sparse_output_ = filled < SPARSE_BELOW_DENSITY * sum(cells)
        return self.join(blocks)

    def join(self, blocks: Sequence[Any]) -> Any:
        if self.sparse_output_:
            if len(blocks) == 1:
                return blocks[0].tocsr()
            return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
        blocks = [block.toarray() if sparse.issparse(block) else block for block in blocks]
        if any(isinstance(block, pd.DataFrame) and "category" in list(block.dtypes) for block in blocks):
            frames = [pd.DataFrame(block).reset_index(drop=True) for block in blocks]
            return pd.concat(frames, axis=1, ignore_index=True)
        return np.asarray(blocks[0]) if len(blocks) == 1 else np.hstack(blocks)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.concatenate([group.get_feature_names_out() for group in self.groups])

    def origins(self) -> list[Origin]:
        return [origin for group in self.groups for origin in group.origins()]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "sparse_output_")
