"""Differences, ratios and products of two numbers. Trees need many splits to follow one of these."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

OPERATIONS = {"difference": np.subtract, "ratio": np.divide, "product": np.multiply}
LARGEST = 1e30
"""A ratio to zero is held to this."""


class NumberPair(NamedTuple):
    """The positions of two features, and how they are combined."""

    first: int
    second: int
    operation: str


def all_pairs(positions: Sequence[int]) -> list[NumberPair]:
    """Each two of these features, under each operation."""
    return [NumberPair(*two, operation) for two in combinations(positions, 2) for operation in OPERATIONS]


def with_pairs(X: np.ndarray, pairs: Sequence[NumberPair]) -> np.ndarray:
    """The features, followed by one more for each pair. A missing value makes its pairs missing."""
    if not pairs:
        return X
    with np.errstate(all="ignore"):
        added = [OPERATIONS[operation](X[:, first], X[:, second]) for first, second, operation in pairs]
    return np.column_stack([X, *np.clip(added, -LARGEST, LARGEST)])
