"""The generated texts that are furthest from their references."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mlexp.page import Table
from mlexp.registry.metrics import METRICS
from mlexp.registry.metrics.generated_text import row_statistics
from mlexp.results.pooled import held_out
from mlexp.views.mistakes import MOST_ROWS, listing

if TYPE_CHECKING:
    from mlexp.results.winner import Winner


def views(winner: Winner) -> Iterator[Table]:
    """The texts with the lowest chrF, beside their references."""
    pooled, dataset = held_out(winner), winner.problem.dataset
    scores = METRICS["chrf"].from_sums(row_statistics("chrf", pooled.truth, pooled.predictions))
    worst = np.argsort(scores, kind="stable")[:MOST_ROWS]
    rows = pooled.rows[worst]
    columns = {
        "chrf": scores[worst],
        "reference": dataset.frame[dataset.target[0]].to_numpy()[rows],
        "predicted": pooled.predictions.values[worst],
    }
    caption = f"The texts of {winner.candidate.name} with the lowest chrF, from {pooled.source}."
    yield listing("mistakes", "Furthest from the reference", caption, dataset, rows, columns)
