"""The graph of a tree-augmented naive Bayes model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp.page import Chart, Table
from mlexp.views.inspection.fitted import Fitted
from mlexp.views.models import SECTION
from mlexp.views.models.terms import ColumnTerms

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

TERMINAL_COLUMNS = 20


def describe(fitted: Fitted, winner: Winner) -> Iterator[Table]:
    """Each column's parent, printed and drawn."""
    network, target = fitted.estimator, winner.problem.dataset.target[0]
    variables = network.variables_
    terms = ColumnTerms(fitted, winner.problem.truth.names, [variable.column for variable in variables])
    names = [terms.name(variable.column) for variable in variables]
    frame = pd.DataFrame(
        {
            "column": names,
            "depends_on": [names[parent] if parent >= 0 else "" for parent in network.parents_],
            "link_bits": np.where(network.parents_ >= 0, network.information_, np.nan),
            "class_bits": network.class_information_,
            "states": [variable.size for variable in variables],
        }
    )
    caption = (
        f"Every column depends on {target}, and on at most one other column. `link_bits` is the mutual "
        "information of the two, given the class. `class_bits` is that of the column and the class."
    )
    if left_out := len(network.columns_) - len(variables):
        caption += (
            f" Columns left out, as they are constant or no threshold divides the classes: {left_out:,}."
        )
    chart = Chart("network", x="link_bits", y="column", series="depends_on", value_label=target)
    frame = frame.iloc[_depth_first(network.parents_)]
    yield Table("network", "The network", SECTION, frame, caption, chart, terminal_rows=TERMINAL_COLUMNS)


def _depth_first(parents: np.ndarray) -> list[int]:
    """An order in which each column is followed by those that depend on it."""
    order, waiting = [], np.flatnonzero(parents < 0).tolist()[::-1]
    while waiting:
        order.append(waiting.pop())
        waiting += np.flatnonzero(parents == order[-1]).tolist()[::-1]
    return order
