"""Permutation importance: how much worse held-out rows are predicted with one raw column shuffled."""

from collections.abc import Iterator
from itertools import batched, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.core.predictions import Predictions
from mlexp.page import Chart, Table
from mlexp.registry.metrics import Undefined
from mlexp.views.inspection.explanations.probe import NotApplicable, Probe

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

SHUFFLES = 5
MOST_ROWS = 2000
FEWEST_ROWS = 5
COPIES_AT_ONCE = 5


def permutation_importance(probe: Probe) -> Iterator[Table]:
    """How much the ranking metric worsens when each column is shuffled."""
    metric, truth = probe.winner.result.metric, probe.winner.problem.truth
    random = np.random.default_rng(probe.winner.problem.seed)
    losses, scored = [], 0
    reason = f"it shuffles held-out rows, and no split holds out {FEWEST_ROWS} with a target; use kfold"
    for split, model in probe.winner.split_models:
        if split.stream and split.part == "cv":
            raise NotApplicable("it shuffles held-out rows, and a stream ends by having learned them all")
        rows = probe.sample(split.held_out[truth.known[split.held_out]], MOST_ROWS)
        if len(rows) < FEWEST_ROWS:
            continue
        try:
            losses.append(_losses(probe, model, rows, random))
            scored += len(rows)
        except Undefined as undefined:
            reason = f"{metric.name} is undefined on the held-out rows: {undefined}"
    if not losses:
        raise NotApplicable(reason)
    by_column = np.hstack(losses)
    mean, sd = by_column.mean(axis=1), by_column.std(axis=1, ddof=1)
    frame = pd.DataFrame({"column": probe.columns, "importance": mean, "low": mean - sd, "high": mean + sd})
    splits = f" of {len(losses)} splits" if len(losses) > 1 else ""
    yield Table(
        "permutation_importance",
        "Permutation importance",
        sections.FIRST_SCREEN,
        frame.sort_values("importance", ascending=False, kind="stable"),
        f"How much {metric.name} worsens when a column is shuffled: the mean and one standard deviation over "
        f"{SHUFFLES} shuffles of {scored:,} held-out rows{splits}. Columns that repeat each other share "
        "their importance, so each can look unimportant.",
        Chart("bars", "importance", "column", low="low", high="high", x_label=f"Worsening of {metric.name}"),
        terminal_rows=10,
    )


def _losses(probe: Probe, model: Pipeline, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A line for each column, with the worsening under each shuffle."""
    metric = probe.winner.result.metric
    truth, frame = probe.winner.problem.truth[rows], probe.frame(rows)
    intact = metric.score(truth, probe.predict(model, frame))
    orders = [random.permutation(len(rows)) for _ in range(SHUFFLES)]
    shuffled = predict_shuffled(probe, model, frame, probe.columns, orders)
    scores = [metric.score(truth, predictions) for predictions in shuffled]
    return metric.sign * (intact - np.reshape(scores, (-1, SHUFFLES)))


def predict_shuffled(
    probe: Probe, model: Pipeline, frame: pd.DataFrame, columns: list[str], orders: list[np.ndarray]
) -> Iterator[Predictions]:
    """The predictions with the first column in each of the orders, then with the next column, and so on."""
    # One call predicts several copies of the rows, except where copies of a sequence would run together.
    size = 1 if probe.winner.problem.dataset.sequence else COPIES_AT_ONCE
    for batch in batched(product(columns, orders), size, strict=False):
        copies = [frame.assign(**{column: frame[column].array[order]}) for column, order in batch]
        predictions = probe.predict(model, pd.concat(copies))
        for start in range(0, len(predictions), len(frame)):
            yield predictions[start : start + len(frame)]
