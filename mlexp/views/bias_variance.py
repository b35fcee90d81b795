"""The loss split into bias and variance, where repeats give each row several predictions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp.page import Chart, Table
from mlexp.results.pooled import Pooled, pool

if TYPE_CHECKING:
    from mlexp.results.result import Result

MOST_CANDIDATES = 12


def tables(result: Result, section: str) -> Iterator[Table]:
    """The bias and variance of each leading candidate, if the splits were repeated."""
    study_fits = result.study_fits
    if study_fits.repeats < 2 or study_fits.task.family == "clustering":
        return
    rows = [
        {"candidate": ranked.name, "part": part, "loss": loss}
        for ranked in result.ranking[:MOST_CANDIDATES]
        if ranked.candidate.status == "ok"
        for part, loss in decompose(pool(study_fits.truth, study_fits.splits, ranked.candidate.fits)).items()
    ]
    if rows:
        loss = "mean squared error" if study_fits.task.family == "regression" else "error rate"
        caption = (
            f"The two parts add up to the {loss}. Variance is what changes when the model is trained on "
            "another split. The training sets overlap, so fresh data would show more of it."
        )
        chart = Chart("bars", "loss", "candidate", "part", x_label=loss.capitalize())
        yield Table("bias_variance", "Bias and variance", section, pd.DataFrame(rows), caption, chart)


def decompose(pooled: Pooled) -> dict[str, float]:
    """For classes, variance is half the probability that two predictions differ (Kohavi and Wolpert 1996)."""
    row, times = np.unique(pooled.rows, return_inverse=True, return_counts=True)[1:]
    repeated = times[row] > 1
    if not repeated.any():
        return {}
    actual, predicted = pooled.truth.values, pooled.predictions.values
    others = np.maximum(times[row] - 1, 1)
    if actual.ndim == 1 and pooled.truth.names:
        answer = row * len(pooled.truth.names) + predicted
        same, counts = np.unique(answer, return_inverse=True, return_counts=True)[1:]
        loss, variance = actual != predicted, (times[row] - counts[same]) / others / 2
    else:
        actual, predicted = (values.reshape(len(row), -1).astype(float) for values in (actual, predicted))
        usual = np.column_stack([np.bincount(row, column) / times for column in predicted.T])[row]
        loss = ((actual - predicted) ** 2).mean(axis=1)
        variance = ((predicted - usual) ** 2).mean(axis=1) * times[row] / others
    total, varying = (
        np.average(part[repeated], weights=pooled.weights[repeated]) for part in (loss, variance)
    )
    return {"bias and noise": float(total - varying), "variance": float(varying)}
