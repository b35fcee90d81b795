"""The rule that `one_rule` learned."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.estimators.one_rule import OneRule
from mlexp.page import Table

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

SECTION = sections.LEARNED
TERMINAL_BRANCHES = 25


def views(winner: Winner) -> Iterator[Table]:
    """The rule, if the winner is a `one_rule` model."""
    if winner.model is not None and isinstance(rule := winner.model[-1], OneRule):
        yield branches(rule, winner.study_fits.truth.names)


def branches(rule: OneRule, names: tuple[str, ...]) -> Table:
    """A line for each branch of the rule, with the training rows that it gets right."""
    classes = np.array(names, dtype=object)[rule.classes_]
    frame = pd.DataFrame(
        {
            "if": [*_conditions(rule), f"{rule.column_} is missing"],
            "then": classes[rule.counts_.argmax(axis=1)],
            "rows": rule.counts_.sum(axis=1),
            "right": rule.counts_.max(axis=1),
        }
    )
    frame = frame[frame["rows"] > 0].convert_dtypes()
    caption = (
        f"It is right on {frame['right'].sum() / frame['rows'].sum():.1%} of the training rows. "
        f"Any other value gets {classes[rule.class_counts_.argmax()]}."
    )
    return Table("rule", "The rule", SECTION, frame, caption, terminal_rows=TERMINAL_BRANCHES)


def _conditions(rule: OneRule) -> list[str]:
    column = rule.column_
    if rule.levels_ is not None:
        return [f"{column} = {level}" for level in rule.levels_]
    if not len(rule.cuts_):
        return [f"{column} is known"]
    cuts = [f"{cut:.12g}" for cut in rule.cuts_]
    if rule.is_date_:
        cuts = pd.to_datetime(rule.cuts_, unit="s").astype(str).tolist()
    between = [f"{low} <= {column} < {high}" for low, high in pairwise(cuts)]
    return [f"{column} < {cuts[0]}", *between, f"{column} >= {cuts[-1]}"]
