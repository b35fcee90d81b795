"""Importance without a further fit: the columns or words that go with the winner's held-out predictions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.core.predictions import Truth
from mlexp.page import Table
from mlexp.results.pooled import held_out
from mlexp.stats.column import Column
from mlexp.stats.explained_variance import bins_of, explained_by_bins, explained_linearly
from mlexp.stats.terms import TermCounts, marking_terms
from mlexp.views.importance.shuffling import REPORT_ROWS, TERMINAL_ROWS, as_numbers

if TYPE_CHECKING:
    from mlexp.data.dataset import Dataset
    from mlexp.results.winner import Winner

MOST_ROWS = 2000
MOST_BINNED = 200
"""Of more columns than this, the numbers are related by a straight line, which one matrix product finds."""
MOST_TARGETS = 5
MOST_CHARACTERS = 2000
MOST_CLASSES, TERMS_PER_CLASS = 6, 8


def by_association(winner: Winner, columns: list[str], reason: str) -> Iterator[Table]:
    """The share of the variance of the predictions that each column explains alone."""
    rows, y_pred = _sample(winner)
    if not len(rows):
        return
    dataset, shares = winner.problem.dataset, {}
    if len(columns) > MOST_BINNED:
        shares = _linear_shares(dataset, columns, rows, y_pred)
    for name in [name for name in columns if name not in shares][:MOST_BINNED]:
        column = _column(dataset, name, rows)
        if column.has_levels or column.has_amounts:
            shares[name] = _binned_share(bins_of(column), y_pred)
    if not shares:
        return
    caption = (
        f"The share of the variation in {len(rows):,} held-out predictions that goes with each column alone. "
        f"A column may only resemble one that the model relies on. This is a rough guide, as {reason}."
    )
    if left_out := len(columns) - len(shares):
        caption += f" It leaves out {left_out:,} of the columns, such as any texts or images."
    frame = pd.DataFrame({"column": list(shares), "importance": list(shares.values())})
    frame = frame.sort_values("importance", ascending=False, kind="stable")
    yield Table(
        "column_importance",
        "Which columns go with the predictions",
        sections.FIRST_SCREEN,
        frame,
        caption,
        terminal_rows=TERMINAL_ROWS,
        report_rows=REPORT_ROWS,
    )


def typical_terms(winner: Winner, name: str) -> Iterator[Table]:
    """Where the only column holds texts or lists, the words or items that go with each prediction."""
    dataset = winner.problem.dataset
    if dataset.types[name] not in ("text", "list") or dataset.sequence:
        return
    rows, y_pred = _sample(winner)
    if not len(rows):
        return
    column = _column(dataset, name, rows)
    if column.type == "text":
        column = replace(column, values=column.values.str[:MOST_CHARACTERS])
    terms, lines = TermCounts.of(column), []
    for prediction, is_predicted in _commonest_predictions(y_pred).items():
        typical = marking_terms(terms.counts, is_predicted.astype(int), terms.vocabulary, TERMS_PER_CLASS)
        if len(found := typical["term"][typical["class"] == 1]):
            lines.append({"prediction": prediction, "terms": ", ".join(found)})
    if lines:
        title = f"Which {'words' if column.type == 'text' else 'items'} go with each prediction"
        caption = f"In {name!r}, over {len(rows):,} held-out rows. The most telling come first."
        yield Table("typical_terms", title, sections.FIRST_SCREEN, pd.DataFrame(lines), caption)


def _sample(winner: Winner) -> tuple[np.ndarray, Truth]:
    """Some held-out rows, each once, with the predictions in the place of their true values."""
    pooled = held_out(winner)
    _, positions = np.unique(pooled.rows, return_index=True)
    positions = np.random.default_rng(winner.problem.seed).permutation(positions)[:MOST_ROWS]
    return pooled.rows[positions], replace(
        pooled.truth[positions], values=pooled.predictions.values[positions]
    )


def _column(dataset: Dataset, name: str, rows: np.ndarray) -> Column:
    return Column(name, dataset.types[name], dataset.frame[name].iloc[rows])


def _binned_share(bins: np.ndarray, y_pred: Truth) -> float:
    if not y_pred.several_targets:
        return explained_by_bins(bins, y_pred)
    targets = [replace(y_pred, values=values, names=()) for values in y_pred.values.T[:MOST_TARGETS]]
    return float(np.mean([explained_by_bins(bins, target) for target in targets]))


def _linear_shares(dataset: Dataset, columns: list[str], rows: np.ndarray, y_pred: Truth) -> dict[str, float]:
    numbers = dataset.frame[[name for name in columns if dataset.types[name] == "number"]]
    if numbers.columns.empty:
        return {}
    if all(isinstance(dtype, pd.SparseDtype) for dtype in numbers.dtypes):
        features = numbers.sparse.to_coo().tocsr()[rows]
        features.data = np.nan_to_num(features.data)
    else:
        sample = numbers.iloc[rows].astype(float)
        features = np.nan_to_num((sample - sample.mean()).to_numpy())
    shares = explained_linearly(features, as_numbers(y_pred.values, y_pred))
    return dict(zip(numbers.columns, shares, strict=True))


def _commonest_predictions(y_pred: Truth) -> dict[str, np.ndarray]:
    """The rows of each class or label that is predicted most; for a number, of its high and low values."""
    values = as_numbers(y_pred.values, y_pred)
    if y_pred.values.dtype.kind == "f":
        name = f" {y_pred.names[0]}" if y_pred.names else ""
        low, high = np.quantile(values[:, 0], [1 / 3, 2 / 3])
        return {f"high{name}": values[:, 0] > high, f"low{name}": values[:, 0] < low}
    commonest = np.argsort(-values.sum(axis=0), kind="stable")[:MOST_CLASSES]
    return {y_pred.names[code]: values[:, code] > 0 for code in commonest}
