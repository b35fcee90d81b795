"""Which columns `matrix_factorization` took for users and items, and how much they differ."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from mlexp import sections
from mlexp.estimators.ratings import MatrixFactorization
from mlexp.page import Table

if TYPE_CHECKING:
    from mlexp.results.winner import Winner


def views(winner: Winner) -> Iterator[Table]:
    """The users and items, if the winner is a `matrix_factorization` model."""
    if winner.model is None or not isinstance(model := winner.model[-1], MatrixFactorization):
        return
    rows = winner.problem.dataset.rows()
    offsets = [model.spread_ * vectors[:, 0] for vectors in (model.user_vectors_, model.item_vectors_)]
    frame = pd.DataFrame(
        {
            "role": ["user", "item"],
            "column": model.columns_,
            "distinct": [len(side) for side in offsets],
            "median_ratings": [rows.groupby(column).size().median() for column in model.columns_],
            "lowest_offset": [side.min() for side in offsets],
            "highest_offset": [side.max() for side in offsets],
        }
    )
    caption = (
        f"An offset is how far a user's or item's ratings tend to lie from the mean, {model.mean_:.3g}. "
        "To use other columns, set the model's `user` and `item`."
    )
    yield Table(
        "users_and_items", "Users and items", sections.LEARNED, frame, caption, terminal_rows=len(frame)
    )
