"""Features from a column of lists."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Ge
from scipy import sparse

from mlexp.estimators.measured import Measured
from mlexp.estimators.numbers import NamedMatrix


class MultiHot(Measured):
    """An indicator for each item of the training rows, in sorted order."""

    def __init__(
        self, min_frequency: Annotated[int, Ge(1)] = 1, max_categories: Annotated[int, Ge(1)] | None = None
    ) -> None:
        self.min_frequency = min_frequency
        self.max_categories = max_categories

    def measure(self, frame: pd.DataFrame) -> NamedMatrix:
        items = frame.iloc[:, 0].reset_index(drop=True).explode().dropna()
        codes, names = pd.factorize(items, sort=True)
        # The last column stays empty, to stand for items that these rows lack.
        shape = len(frame), len(names) + 1
        counts = sparse.csr_matrix((np.ones(len(codes)), (items.index, codes)), shape=shape)
        return NamedMatrix(counts.sign(), list(names))

    def learn(self, measurements: NamedMatrix, y: Any = None) -> sparse.csr_matrix:
        counts = measurements.values.getnnz(axis=0)
        commonest = np.argsort(-counts, kind="stable")[: self.max_categories]
        self.items_ = [measurements.names[i] for i in np.sort(commonest) if counts[i] >= self.min_frequency]
        return self.apply(measurements)

    def apply(self, measurements: NamedMatrix) -> sparse.csr_matrix:
        return measurements.values[:, pd.Index(measurements.names).get_indexer(self.items_)]

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        return self.items_
