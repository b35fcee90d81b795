"""How the winner turns scores into decisions: its threshold, and what its mistakes cost."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.core.predictions import Predictions, Truth
from mlexp.estimators.threshold import Threshold
from mlexp.page import Chart, Table
from mlexp.registry.metrics import METRICS, Metric
from mlexp.registry.metrics.costs import COST, cost_matrix
from mlexp.registry.tasks.supervised import decides_by_cost
from mlexp.results.pooled import Pooled, held_out
from mlexp.results.scoring import score_or_nan
from mlexp.results.wording import number

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

THRESHOLDS_DRAWN = 101
TERMINAL_ROWS = 8


def views(winner: Winner) -> Iterator[Table]:
    """The costs of the mistakes and the decision threshold, where the run has them."""
    truth = winner.study_fits.truth
    model = None if winner.model is None else winner.model[-1]
    if not (truth.costs or isinstance(model, Threshold)) or not (pooled := held_out(winner)):
        return
    if truth.costs:
        yield mistake_costs(pooled)
    if isinstance(model, Threshold):
        metric, how = winner.result.metric, "the config"
        if model.threshold == "tuned":
            aim = getattr(model.aim, "name", model.aim)
            how = f"tuning for {aim}"
        yield from threshold_tables(pooled, float(model.threshold_), how, metric)
    elif (
        model is not None
        and decides_by_cost(model, truth)
        and (threshold := cost_threshold(truth)) is not None
    ):
        yield from threshold_tables(pooled, threshold, "the costs", COST)


def cost_threshold(truth: Truth) -> float | None:
    """Between two classes, the probability of the positive one at which both answers cost the same."""
    if len(truth.names) != 2:
        return None
    costs, positive = cost_matrix(truth), truth.positive or 0
    negative = 1 - positive
    false_alarm = costs[negative, positive] - costs[negative, negative]
    miss = costs[positive, negative] - costs[positive, positive]
    return float(false_alarm / (false_alarm + miss)) if min(false_alarm, miss) >= 0 else None


def mistake_costs(pooled: Pooled) -> Table:
    """Each kind of outcome that cost something, the dearest in total first."""
    names, costs = np.array(pooled.truth.names, dtype=object), cost_matrix(pooled.truth)
    cells = pooled.truth.values.astype(np.int64) * len(names) + pooled.predictions.values
    counts = np.bincount(cells, pooled.truth.weights, costs.size)
    totals = counts * costs.ravel()
    shown = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    frame = pd.DataFrame(
        {
            "true": names[shown // len(names)],
            "predicted": names[shown % len(names)],
            "count": counts[shown],
            "cost_each": costs.ravel()[shown],
            "share_of_cost": totals[shown] / (totals.sum() or 1),
        }
    )
    caption = f"From {pooled.source}."
    return Table(
        "costs", "What the mistakes cost", sections.ERRORS, frame, caption, terminal_rows=TERMINAL_ROWS
    )


def threshold_tables(pooled: Pooled, threshold: float, how: str, metric: Metric) -> Iterator[Table]:
    """The threshold itself, and the metric at each threshold with this one marked."""
    positive = pooled.truth.positive or 0
    name = pooled.truth.names[positive]
    kind = "probability" if pooled.predictions.probabilities else "decision score"
    frame = pd.DataFrame([{"class": name, "score": kind, "threshold": threshold, "set_by": how}])
    caption = f"The model predicts {name!r} where that class's {kind} is above {number(threshold)}."
    yield Table(
        "decision_threshold", "Decision threshold", sections.THRESHOLDS, frame, caption, terminal_rows=1
    )
    if pooled.predictions.scores is None:
        return

    scores = pooled.predictions.scores[:, positive]
    low, high = (0, 1) if pooled.predictions.probabilities else np.quantile(scores, [0.005, 0.995])
    thresholds = np.union1d(np.linspace(low, high, THRESHOLDS_DRAWN), [threshold])
    # A metric of class scores is the same at every threshold, so balanced accuracy stands in for it.
    for drawn in (metric, METRICS["balanced_accuracy"]):
        decisions = (Predictions(np.where(scores >= one, positive, 1 - positive)) for one in thresholds)
        values = np.array([score_or_nan(drawn, pooled.truth, decided) for decided in decisions])
        if np.isfinite(values).any():
            break
    else:
        return
    curve = pd.DataFrame({"line": "on held-out rows", "threshold": thresholds, drawn.name: values}).dropna()
    ends = [np.nanmin(values), np.nanmax(values)]
    mark = pd.DataFrame(
        {"line": f"the threshold, {number(threshold)}", "threshold": threshold, drawn.name: ends}
    )
    chart = Chart("lines", "threshold", drawn.name, "line", x_label=f"Threshold on the {kind} of {name!r}")
    caption = f"From {pooled.source}. The threshold was set by {how}, and not read off this curve."
    title = f"{drawn.name} at each threshold"
    yield Table(
        "threshold_score", title, sections.THRESHOLDS, pd.concat([curve, mark]), caption, chart, report_rows=0
    )
