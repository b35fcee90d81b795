"""What the winner learned from all the training rows, under the user's own names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mlexp.page import Finding, Table
from mlexp.results.fitted import Fitted
from mlexp.results.learned.facts import facts
from mlexp.results.learned.least_squares import least_squares_summary
from mlexp.results.learned.tree import tree_and_rules
from mlexp.results.learned.weights import heaviest_weights

if TYPE_CHECKING:
    from mlexp.results.evidence import Evidence


def views(evidence: Evidence) -> Iterator[Table | Finding]:
    contest = evidence.contest
    if evidence.model is None or contest.task.family == "clustering" or contest.truth.values.ndim > 1:
        return
    fitted = Fitted.of(evidence.model)
    if fitted.stages:
        for view in (least_squares_summary, facts, heaviest_weights, tree_and_rules):
            yield from view(fitted, evidence)
