"""The winner's scores for each of several labels or targets."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.core.predictions import Predictions, Truth
from mlexp.page import Chart, Table
from mlexp.registry.metrics import METRICS
from mlexp.results.pooled import Pooled, held_out, on_test_file
from mlexp.results.scoring import score_or_nan

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

SECTION = sections.ERRORS
TERMINAL_ROWS = 15
MOST_PANELS = 12
MOST_DOTS_PER_PANEL = 400


def views(winner: Winner) -> Iterator[Table]:
    """The scores of each label or target, on held-out rows and on the test file."""
    are_labels = winner.study_fits.task.family == "classification"
    describe = per_label if are_labels else per_target
    if pooled := held_out(winner):
        yield describe(pooled)
        if not are_labels:
            yield predicted_against_actual(pooled, winner.study_fits.seed)
    if tested := on_test_file(winner):
        yield describe(tested, on_test=True)


def per_label(pooled: Pooled, on_test: bool = False) -> Table:
    """The scores of each label, with its counts of right and wrong answers."""
    frame = _scores(pooled, "label", ["precision", "recall", "f1", "roc_auc"])
    has, predicted = pooled.truth.values == 1, pooled.predictions.values == 1
    cells = {
        "support": has,
        "tp": has & predicted,
        "fp": ~has & predicted,
        "fn": has & ~predicted,
        "tn": ~has & ~predicted,
    }
    for name, cell in cells.items():
        frame[name] = cell.sum(axis=0) if pooled.truth.weights is None else pooled.weights @ cell
    if len(frame) > TERMINAL_ROWS:
        frame = frame.sort_values("support", ascending=False, kind="stable")
    advice = "tp, fp, fn and tn are the true and false positives and negatives."
    return _table("label", frame, pooled, advice, Chart("bars", "f1", "label", x_label="F1"), on_test)


def per_target(pooled: Pooled, on_test: bool = False) -> Table:
    """The scores of each number that is predicted."""
    frame = _scores(pooled, "target", ["rmse", "mae", "r2", "pearson"])
    advice = "RMSE and MAE are in each target's own units; R² compares across targets."
    return _table("target", frame, pooled, advice, Chart("bars", "r2", "target", x_label="R²"), on_test)


def _scores(pooled: Pooled, noun: str, metrics: list[str]) -> pd.DataFrame:
    """Each column, scored as a task of its own."""
    truth, predictions, lines = pooled.truth, pooled.predictions, []
    for column, name in enumerate(truth.names):
        alone = Truth(truth.values[:, column], truth.known, ("no", "yes"), 1, truth.weights)
        scores = None if predictions.scores is None else predictions.scores[:, [column, column]] * [-1, 1]
        predicted = Predictions(predictions.values[:, column], scores)
        lines.append({noun: name, **{one: score_or_nan(METRICS[one], alone, predicted) for one in metrics}})
    return pd.DataFrame(lines)


def _table(noun: str, frame: pd.DataFrame, pooled: Pooled, advice: str, chart: Chart, on_test: bool) -> Table:
    name, title, caption = f"per_{noun}", f"Scores by {noun}", f"From {pooled.source}. {advice}"
    if on_test:
        return Table(f"{name}_test", f"{title}, on the test file", SECTION, frame, caption)
    return Table(name, title, SECTION, frame, caption, chart, terminal_rows=TERMINAL_ROWS)


def predicted_against_actual(pooled: Pooled, seed: int) -> Table:
    """A scatter plot for each target."""
    drawn = np.sort(np.random.default_rng(seed).permutation(len(pooled))[:MOST_DOTS_PER_PANEL])
    names = pooled.truth.names[:MOST_PANELS]
    frame = pd.DataFrame(
        {
            "target": np.repeat(names, len(drawn)),
            "row": np.tile(pooled.rows[drawn], len(names)),
            "actual": pooled.truth.values[drawn, : len(names)].T.ravel(),
            "predicted": pooled.predictions.values[drawn, : len(names)].T.ravel(),
        }
    )
    caption = f"{'From' if len(drawn) == len(pooled) else f'A random {len(drawn)} of the'} {pooled.source}."
    if len(names) < len(pooled.truth.names):
        caption += f" The first {len(names)} targets are drawn."
    chart = Chart(
        "scatter", "actual", "predicted", panel="target", x_label="Actual", y_label="Predicted", diagonal=True
    )
    title = "Predicted against actual"
    return Table("predicted_against_actual", title, SECTION, frame, caption, chart, report_rows=0)
