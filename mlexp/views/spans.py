"""Precision, recall and F1 for each type of span, as the CoNLL evaluation script reports them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.page import Table
from mlexp.registry.metrics.spans import span_counts, span_keys
from mlexp.results.pooled import held_out
from mlexp.stats.class_curves import ratio

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

TERMINAL_ROWS = 20


def views(winner: Winner) -> Iterator[Table]:
    """The scores of each type of span, if a metric counts spans."""
    if not any(metric.tally is span_counts for metric in winner.study_fits.metrics):
        return
    pooled = held_out(winner)
    truth, y_pred = pooled.truth, pooled.predictions.values
    types, type_of_tag = np.unique([tag[2:] for tag in truth.names], return_inverse=True)
    true_spans, predicted_spans = span_keys(truth.values, truth), span_keys(y_pred, truth)

    def by_type(tags: np.ndarray, starts_span: np.ndarray) -> np.ndarray:
        return np.bincount(type_of_tag[tags], pooled.weights * starts_span, len(types))

    support = by_type(truth.values, true_spans >= 0)
    predicted = by_type(y_pred, predicted_spans >= 0)
    correct = by_type(y_pred, (true_spans >= 0) & (true_spans == predicted_spans))
    frame = pd.DataFrame(
        {
            "type": [name or "(no type)" for name in types],
            "precision": ratio(correct, predicted),
            "recall": ratio(correct, support),
            "f1": ratio(2 * correct, support + predicted),
            "support": support if truth.weights is not None else support.astype(int),
        }
    )
    caption = f"From {pooled.source}. A span is right only if its type and both its ends are."
    frame = frame[support + predicted > 0]
    yield Table(
        "per_span_type", "Scores by type of span", sections.ERRORS, frame, caption, None, TERMINAL_ROWS
    )
