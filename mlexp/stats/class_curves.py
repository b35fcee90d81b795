"""ROC, precision-recall, threshold and calibration curves, each short enough to draw.

Every function takes, for each row, a score, whether the event happened, and a positive weight.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix_at_thresholds

MOST_POINTS = 300
THRESHOLD_STEPS = 100
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Sweep:
    """The weight of the rows that score at least each threshold, from infinity down to the lowest score."""

    thresholds: np.ndarray
    hits: np.ndarray
    false_alarms: np.ndarray

    @classmethod
    def of(cls, happened: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Self:
        _, false_alarms, _, hits, thresholds = confusion_matrix_at_thresholds(
            happened, np.nan_to_num(scores), pos_label=True, sample_weight=weights
        )
        return cls(np.r_[np.inf, thresholds], np.r_[0, hits], np.r_[0, false_alarms])

    def roc(self, most: int = MOST_POINTS) -> pd.DataFrame:
        kept = self._corners(most)
        return pd.DataFrame(
            {
                "false_positive_rate": self.false_alarms[kept] / self.false_alarms[-1],
                "true_positive_rate": self.hits[kept] / self.hits[-1],
                "threshold": np.where(kept == 0, np.nan, self.thresholds[kept]),
            }
        )

    def precision_recall(self, most: int = MOST_POINTS) -> pd.DataFrame:
        kept = np.union1d(self._corners(most)[1:], [1])
        hits = self.hits[kept]
        return pd.DataFrame(
            {
                "recall": hits / self.hits[-1],
                "precision": hits / (hits + self.false_alarms[kept]),
                "threshold": self.thresholds[kept],
            }
        )

    def by_threshold(self, low: float, high: float) -> pd.DataFrame:
        """The scores of predicting the event from each threshold up."""
        thresholds, hits, false_alarms = self._at(low, high)
        positives, negatives = self.hits[-1], self.false_alarms[-1]
        return pd.DataFrame(
            {
                "threshold": thresholds,
                "precision": ratio(hits, hits + false_alarms),
                "recall": hits / positives,
                "f1": 2 * hits / (hits + false_alarms + positives),
                "accuracy": (hits + negatives - false_alarms) / (positives + negatives),
            }
        )

    def by_confidence(self, low: float, high: float) -> pd.DataFrame:
        """Where the event is a right answer: the effect of answering only from each threshold up."""
        thresholds, right, wrong = self._at(low, high)
        return pd.DataFrame(
            {
                "threshold": thresholds,
                "accuracy of the rows answered": ratio(right, right + wrong),
                "share of rows answered": (right + wrong) / (self.hits[-1] + self.false_alarms[-1]),
            }
        )

    def _at(self, low: float, high: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # Dividing last keeps 0.3 from becoming 0.30000000000000004, which a score of 0.3 would miss.
        thresholds = low + (high - low) * np.arange(THRESHOLD_STEPS + 1) / THRESHOLD_STEPS
        reached = np.searchsorted(-self.thresholds, -thresholds, side="right") - 1
        return thresholds, self.hits[reached], self.false_alarms[reached]

    def _corners(self, most: int) -> np.ndarray:
        """Points at even distances along the ROC curve, with both ends of each jump that ties make."""
        if len(self.hits) <= most:
            return np.arange(len(self.hits))
        travelled = self.hits / self.hits[-1] + self.false_alarms / self.false_alarms[-1]
        after = np.searchsorted(travelled, np.linspace(0, 2, most // 2))
        return np.union1d(after, np.maximum(after - 1, 0))


def calibration(happened: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """The mean probability and the observed share in each tenth of the scale that holds any rows."""
    edges = np.linspace(0, 1, CALIBRATION_BINS + 1)
    bins = np.searchsorted(edges[1:-1], probabilities)
    total = np.bincount(bins, weights)
    frame = pd.DataFrame(
        {
            "predicted": ratio(np.bincount(bins, weights * probabilities), total),
            "observed": ratio(np.bincount(bins, weights * happened), total),
            "rows": np.bincount(bins),
        }
    )
    return frame[total > 0]


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Missing, and not zero, where the whole is zero."""
    return part / np.where(whole > 0, whole, np.nan)
