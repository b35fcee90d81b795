"""The costly explanations, made only where `explain` lists them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mlexp.page import Finding, Table
from mlexp.views.inspection.explanations.boundary import decision_boundary
from mlexp.views.inspection.explanations.dependence import partial_dependence
from mlexp.views.inspection.explanations.importance import permutation_importance
from mlexp.views.inspection.explanations.path import regularization_path
from mlexp.views.inspection.explanations.probe import NotApplicable, Probe

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

EXPLAINERS = {
    "permutation_importance": permutation_importance,
    "partial_dependence": partial_dependence,
    "regularization_path": regularization_path,
    "decision_boundary": decision_boundary,
}


def views(winner: Winner) -> Iterator[Table | Finding]:
    """Each explanation that `explain` lists, or a finding that says why it cannot be given."""
    probe = Probe(winner)
    for name in dict.fromkeys(winner.explain):
        try:
            if winner.study_fits.task.family == "clustering":
                raise NotApplicable("it explains how a target is predicted, and clustering predicts none")
            yield from EXPLAINERS[name](probe)
        except NotApplicable as reason:
            yield Finding("not-explained", f"There is no {name}: {reason}.")
