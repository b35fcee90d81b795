"""95% intervals of scores, and of differences between them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

ALPHA = 0.05
Z = float(special.ndtri(1 - ALPHA / 2))
ROUNDING = 1e-12
"""Scores that differ by less than this share of their size are taken to be the same."""


def critical_t(df: int, intervals: int = 1) -> float:
    """The multiple of a standard error that bounds a 95% interval, or so many together (Bonferroni)."""
    return float(special.stdtrit(df, 1 - ALPHA / (2 * intervals)))


@dataclass(frozen=True)
class Estimate:
    """A value whose error follows Student's t."""

    value: float
    standard_error: float
    df: int

    @property
    def interval(self) -> tuple[float, float]:
        margin = critical_t(self.df) * self.standard_error
        return self.value - margin, self.value + margin

    @property
    def t(self) -> float:
        if self.standard_error == 0:
            return math.copysign(math.inf, self.value) if self.value else 0.0
        return self.value / self.standard_error

    @property
    def p(self) -> float:
        """Two-sided, against a value of zero."""
        return float(2 * special.stdtr(self.df, -abs(self.t)))


def varies(values: np.ndarray) -> bool:
    """Whether the values differ by more than rounding."""
    return len(values) > 1 and bool(values.max() - values.min() > ROUNDING * np.abs(values).max())


def corrected_mean(values: np.ndarray, held_out_per_training_row: float) -> Estimate:
    """The mean of scores, or of paired differences, from splits whose training sets overlap.

    Nadeau and Bengio (2003). With a ratio of 0 it is the plain t-test, which is far too sure of itself.
    """
    variance = (1 / len(values) + held_out_per_training_row) * values.var(ddof=1)
    return Estimate(float(values.mean()), math.sqrt(variance), len(values) - 1)


def mean_of_few_splits(values: np.ndarray, held_out_per_training_row: float, by_rows: Estimate) -> Estimate:
    """`corrected_mean` for so few splits that their own spread says little, and their rows say more.

    `by_rows` comes from a bootstrap of the held-out rows. It gets the same correction for overlap, and
    the splits' own standard error counts where it is larger.
    """
    by_splits = corrected_mean(values, held_out_per_training_row)
    corrected = by_rows.standard_error * math.sqrt(1 + len(values) * held_out_per_training_row)
    return Estimate(by_splits.value, max(corrected, by_splits.standard_error), by_rows.df)


def wilson(share: float, rows: int) -> tuple[float, float]:
    """Wilson's interval of a share of the rows, which stays sound near 0 and 1."""
    centre = (share + Z**2 / (2 * rows)) / (1 + Z**2 / rows)
    margin = Z * math.sqrt(share * (1 - share) / rows + Z**2 / (4 * rows**2)) / (1 + Z**2 / rows)
    return min(centre - margin, share), max(centre + margin, share)


def paired_shares(only_first: int, only_second: int, rows: int) -> tuple[float, float]:
    """The interval of a difference between two shares of the same rows (Agresti and Min 2005)."""
    first, second, rows = only_first + 0.5, only_second + 0.5, rows + 2
    margin = Z * math.sqrt(first + second - (first - second) ** 2 / rows) / rows
    return max((first - second) / rows - margin, -1), min((first - second) / rows + margin, 1)


def rounded_for_ranking(score: float) -> float:
    """Rounded, so that the order of a sum cannot break a tie: that goes to the one written first."""
    return float(f"{score:.12g}")
