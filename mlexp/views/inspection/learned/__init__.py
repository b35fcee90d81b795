"""What the winner learned from all the training rows, under the user's own names."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mlexp.page import Finding, Table
from mlexp.views.inspection.fitted import Fitted
from mlexp.views.inspection.learned.facts import facts
from mlexp.views.inspection.learned.least_squares import least_squares_summary
from mlexp.views.inspection.learned.tree import tree_and_rules
from mlexp.views.inspection.learned.weights import heaviest_weights

if TYPE_CHECKING:
    from mlexp.results.winner import Winner


def views(winner: Winner) -> Iterator[Table | Finding]:
    """The winner's coefficients, weights or tree, whichever it has."""
    study_fits = winner.study_fits
    if winner.model is None or study_fits.task.family == "clustering" or study_fits.truth.several_targets:
        return
    fitted = Fitted.of(winner.model)
    if not fitted.stages:
        return
    summary = list(least_squares_summary(fitted, winner))
    yield from summary
    # Its raw weights have no reference levels, so they would seem to contradict the coefficients.
    if not any(isinstance(item, Table) for item in summary):
        for view in (facts, heaviest_weights, tree_and_rules):
            yield from view(fitted, winner)
