"""Which classes the winner gets right, and what it mistakes them for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.page import Chart, Table
from mlexp.registry.schemes import SCHEMES
from mlexp.results.pooled import Pooled, held_out, on_test_file
from mlexp.stats.class_curves import ratio
from mlexp.views.class_curves import curves, leaders

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

SECTION = sections.ERRORS
TRUE_CLASS = "true \\ predicted"
TERMINAL_CLASSES = 30
TERMINAL_WIDTH = 100
MOST_CLASSES_IN_MATRIX = 100
TERMINAL_PAIRS = 8


def views(winner: Winner) -> Iterator[Table]:
    """Scores by class, the confusion matrix and the curves."""
    if winner.study_fits.task.family != "classification" or winner.study_fits.truth.several_targets:
        return
    pooled = held_out(winner)
    if not pooled:
        return
    matrix = confusion_matrix(pooled)
    yield per_class(pooled)
    yield matrix
    yield confusion_shares(matrix)
    if len(pooled.truth.names) > 2:
        yield from confused_pairs(pooled, in_terminal=not matrix.terminal_rows)
    if tested := on_test_file(winner):
        yield per_class(tested, on_test=True)
        yield confusion_matrix(tested, on_test=True)
    yield from curves(pooled, leaders(winner), leave_one_out=SCHEMES[winner.study_fits.scheme].pooled)


def per_class(pooled: Pooled, on_test: bool = False) -> Table:
    """The precision, recall and F1 of each class."""
    truth, predicted, names = pooled.truth.values, pooled.predictions.values, pooled.truth.names
    support = np.bincount(truth, pooled.truth.weights, len(names))
    times_predicted = np.bincount(predicted, pooled.truth.weights, len(names))
    correct = np.bincount(truth, pooled.weights * (truth == predicted), len(names))
    frame = pd.DataFrame(
        {
            "class": names,
            "precision": ratio(correct, times_predicted),
            "recall": ratio(correct, support),
            "f1": ratio(2 * correct, support + times_predicted),
            "support": support,
        }
    )
    if len(names) > TERMINAL_CLASSES:
        frame = frame.sort_values("support", ascending=False, kind="stable")
    return Table(
        "per_class_test" if on_test else "per_class",
        "Scores by class" + (", on the test file" if on_test else ""),
        SECTION,
        frame,
        _counted(pooled),
        terminal_rows=0 if on_test else TERMINAL_CLASSES,
        report_rows=MOST_CLASSES_IN_MATRIX,
    )


def confusion_matrix(pooled: Pooled, on_test: bool = False) -> Table:
    """How often each true class was predicted as each class."""
    names, place = _matrix_classes(pooled)
    cells = place[pooled.truth.values] * len(names) + place[pooled.predictions.values]
    counts = np.bincount(cells, pooled.truth.weights, len(names) ** 2).reshape(len(names), -1)
    frame = pd.DataFrame(counts, columns=names)
    frame.insert(0, TRUE_CLASS, names, allow_duplicates=True)
    fits_terminal = _printed_width(names, counts) <= TERMINAL_WIDTH
    return Table(
        "confusion_matrix_test" if on_test else "confusion_matrix",
        "Confusion matrix" + (", on the test file" if on_test else ""),
        SECTION,
        frame,
        _counted(pooled),
        Chart("confusion", x_label="Predicted class", y_label="True class"),
        terminal_rows=len(names) if fits_terminal and not on_test else 0,
        report_rows=0,
    )


def confusion_shares(matrix: Table) -> Table:
    """The matrix with each line divided by its total."""
    names, counts = matrix.frame.columns[1:], matrix.frame.iloc[:, 1:].to_numpy()
    frame = pd.DataFrame(ratio(counts, counts.sum(axis=1, keepdims=True)), columns=names)
    frame.insert(0, TRUE_CLASS, names, allow_duplicates=True)
    caption = "How the rows of each true class were predicted. Each line adds up to 1."
    # The figure of the counts is coloured by these shares, so the report does not list them again.
    return Table("confusion_shares", "Confusion matrix, as shares", SECTION, frame, caption, report_rows=0)


def confused_pairs(pooled: Pooled, in_terminal: bool) -> Iterator[Table]:
    """Every cell off the diagonal that is not empty. In the terminal it stands in for a wide matrix."""
    truth, predicted, weights = pooled.truth.values, pooled.predictions.values, pooled.truth.weights
    names = np.array(pooled.truth.names, dtype=object)
    wrong = truth != predicted
    if not wrong.any():
        return
    cells, cell_of_row = np.unique(
        truth[wrong].astype(np.int64) * len(names) + predicted[wrong], return_inverse=True
    )
    counts = np.bincount(cell_of_row, None if weights is None else weights[wrong])
    actual, mistaken = np.divmod(cells, len(names))
    frame = pd.DataFrame(
        {
            "true": names[actual],
            "predicted": names[mistaken],
            "count": counts,
            "share_of_true_class": ratio(counts, np.bincount(truth, weights)[actual]),
        }
    )
    yield Table(
        "confused_pairs",
        "Most confused classes",
        SECTION,
        frame.sort_values("count", ascending=False, kind="stable"),
        _counted(pooled),
        terminal_rows=TERMINAL_PAIRS if in_terminal else 0,
        report_rows=15 if in_terminal else 0,  # a small matrix shows them all at a glance
    )


def _matrix_classes(pooled: Pooled) -> tuple[list[str], np.ndarray]:
    """The matrix's labels, and each class's place among them. The rarest of very many classes share one."""
    names = pooled.truth.names
    if len(names) <= MOST_CLASSES_IN_MATRIX:
        return list(names), np.arange(len(names))
    support = np.bincount(pooled.truth.values, pooled.weights, len(names))
    shown = np.sort(np.argsort(-support, kind="stable")[: MOST_CLASSES_IN_MATRIX - 1])
    place = np.full(len(names), len(shown))
    place[shown] = np.arange(len(shown))
    return [*(names[code] for code in shown), f"({len(names) - len(shown):,} others)"], place


def _printed_width(names: list[str], counts: np.ndarray) -> int:
    gap = 2
    columns = [max(len(name), len(f"{most:,.0f}")) for name, most in zip(names, counts.max(0), strict=True)]
    return max(len(TRUE_CLASS), *map(len, names)) + sum(columns) + gap * len(columns)


def _counted(pooled: Pooled) -> str:
    weighted = "" if pooled.truth.weights is None else " Each row counts by its weight."
    return f"From {pooled.source}.{weighted}"
