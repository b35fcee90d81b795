"""A held-out score beside the training score, as one point of a curve."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mlexp.results.scoring import Score, score_or_nan, usable

if TYPE_CHECKING:
    from mlexp.core.fit import Fit, Split
    from mlexp.results.result import Result

SERIES = "scored_on"


@dataclass(frozen=True)
class Point:
    """The training and held-out scores at one place on a curve."""

    training: float
    held_out: Score


def training_score(result: Result, splits: Sequence[Split], fits: Sequence[Fit]) -> float:
    """The mean score on training rows, over the splits that were fitted."""
    truth = result.study_fits.truth
    fitted = zip(splits, fits, strict=False)
    scores = usable(
        np.array([score_or_nan(result.metric, truth[split.sample], fit.training) for split, fit in fitted])
    )
    return float(scores.mean()) if len(scores) else math.nan


def point_rows(axis: str, points: Mapping[Any, Point], metric: str) -> Iterator[dict[str, Any]]:
    """The points as the rows of a table, with one series for training and one for held-out rows."""
    for place, point in points.items():
        if not math.isnan(point.training):
            yield {axis: place, SERIES: "training", metric: point.training, "low": math.nan, "high": math.nan}
        score = point.held_out
        yield {axis: place, SERIES: "held-out", metric: score.mean, "low": score.low, "high": score.high}
