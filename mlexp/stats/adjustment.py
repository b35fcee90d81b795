"""p-values adjusted for their number."""

import numpy as np
from numpy.typing import ArrayLike


def holm(chances: ArrayLike) -> np.ndarray:
    """Holm's step-down adjustment. An undefined p-value stays so, and does not count as a test."""
    adjusted = np.array(chances, dtype=float)
    tests = np.count_nonzero(~np.isnan(adjusted))
    order = np.argsort(adjusted)[:tests]
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(tests, 0, -1)).clip(max=1)
    return adjusted
