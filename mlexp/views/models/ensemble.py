"""The members of an ensemble, and their weights."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from mlexp.estimators.boosting import Boosting
from mlexp.page import Table
from mlexp.views.inspection.fitted import Fitted
from mlexp.views.models import SECTION
from mlexp.views.models.boosting import importances

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

TERMINAL_MEMBERS = 10


def describe(fitted: Fitted, winner: Winner) -> Iterator[Table]:
    """The members, and the features that matter to the heaviest one that is boosted."""
    ensemble, result = fitted.estimator, winner.result
    names = [name for name, _ in ensemble.members]
    scores = {ranked.name: ranked.scores[result.metric.name].mean for ranked in result.ranking}
    frame = pd.DataFrame({"member": names, "weight": ensemble.weights})
    if scores.keys() >= set(names):  # An ensemble that is saved in the winner's place is described alone.
        frame[result.metric.name] = [scores[name] for name in names]
    caption = (
        "The saved model is a weighted average of these models. For its score in the leaderboard, the "
        "weights were chosen again for each split, without that split's held-out rows."
    )
    yield Table("ensemble", "The ensemble's members", SECTION, frame, caption, terminal_rows=TERMINAL_MEMBERS)

    for name, member in zip(names, ensemble.members_, strict=True):
        inner = Fitted.of(member)
        if isinstance(inner.estimator, Boosting):
            yield from importances(inner, f"the member {name}")
            return
