"""Tables to one typed frame."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals

from mlexp.data.convert import Converter
from mlexp.data.infer import NUMBERS, infer_words
from mlexp.data.levels import in_order
from mlexp.data.stacking import stacked_matrix
from mlexp.data.table import Cells, Rule, Table
from mlexp.errors import UserError

MOST_DENSE_COLUMNS = 500
"""A sparse file with no more columns than this is made dense."""
DAY_NUMBERS = (36_526, 50_000)
"""The years 2000 to 2036, as a spreadsheet counts days."""


@dataclass(frozen=True)
class FrameBuilder:
    tables: list[Table]
    """The training rows come first. Their cells are given up one column at a time, to save memory."""
    rule_of: Callable[[Cells], Rule]
    is_used: Callable[[str], bool]
    say: Callable[[str], None]

    def build(self, names: list[str], dense: Collection[str]) -> tuple[pd.DataFrame, dict[str, Rule]]:
        """The columns `names`, and their rules. Those in `dense` are never kept sparse."""
        sparse = [
            name
            for name in names
            if name not in dense and all(isinstance(table.columns.get(name), int) for table in self.tables)
        ]
        columns, rules = self._sparse_columns(sparse), dict.fromkeys(sparse, NUMBERS)
        for name in names:
            if name not in columns:
                columns[name], rules[name] = self._column(name)
        frame = pd.DataFrame({name: columns.pop(name) for name in names}, copy=False)
        return frame, {name: rules[name] for name in names}

    def _column(self, name: str) -> tuple[Any, Rule]:
        first, *others = (_given_up(table, name) for table in self.tables)
        rule, convert = self.rule_of(first), Converter(self.say, strict=self.is_used(name))
        try:
            values, rule = Converter(self.say)(first, rule)
        except UserError as error:
            if convert.strict:
                raise
            values, rule = convert(first, infer_words(first))
            self.say(f"The unused column {name!r} is read as {rule.type}, as {error.place} does not fit.")
        if rule.type == "number" and _may_count_days(values):
            self.say(f"Column {name!r} is read as numbers. If it holds dates, say so under `types`.")
        pieces = [values, *(convert(cells, rule)[0] for cells in others)]
        if rule.type in ("category", "ordered"):
            return in_order(union_categoricals(pieces), rule), rule
        if len(pieces) == 1:
            return values, rule
        if isinstance(values, np.ndarray):
            return np.concatenate(pieces), rule
        return pd.concat(map(pd.Series, pieces)).array, rule

    def _sparse_columns(self, names: list[str]) -> dict[str, Any]:
        if not names:
            return {}
        matrix = stacked_matrix(self.tables, names)
        if (infinite := np.isinf(matrix.data)).any():
            self._column(names[np.searchsorted(matrix.indptr, infinite.argmax(), side="right") - 1])
        if len(names) <= MOST_DENSE_COLUMNS:
            return dict(zip(names, matrix.T.toarray(), strict=True))
        columns = [column.array for _, column in pd.DataFrame.sparse.from_spmatrix(matrix).items()]
        for column in columns:
            column.fill_value = 0.0  # pandas takes the absent cells of a float matrix for NaN.
        return dict(zip(names, columns, strict=True))


def _may_count_days(values: np.ndarray) -> bool:
    first, last = DAY_NUMBERS
    return bool(len(values) > 2 and first < values.min() < values.max() < last and not (values % 1).any())


def _given_up(table: Table, name: str) -> Cells:
    if name not in table.columns:
        return Cells(name, pa.nulls(table.rows, pa.string()), table.place)
    cells = table.cells(name)
    del table.columns[name]
    return cells
