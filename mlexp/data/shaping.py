"""`relabel` and `where`. They work on cells, so types are inferred from the rows that remain."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.convert import Converter
from mlexp.data.levels import level_key
from mlexp.data.names import find_column
from mlexp.data.numbers import are_percentages
from mlexp.data.table import Cells, RawTable, Rule, Say, distinct, silently, spelled
from mlexp.errors import Key, UserError, no_such

CONDITIONS = ("min", "max", "not", "missing")
BRANCH = re.compile(r".+[:>/|\\._-] ?\*")
"""A key of `relabel` such as `animal:*`, for every label that starts so. A grade such as `A*` is none."""
AMOUNTS = ("number", "date", "time_of_day")


def relabelled(cells: Cells, mapping: dict[str, str]) -> tuple[Cells, set[str]]:
    """The cells with their new labels, and the keys of `mapping` that were met."""
    by_key = {level_key(old): old for old in mapping}
    branches = sorted(filter(BRANCH.fullmatch, mapping), key=len, reverse=True)

    def key_of(word: str) -> str | None:
        if word in mapping:
            return word
        if level_key(word) in by_key:
            return by_key[level_key(word)]
        return next((branch for branch in branches if word.startswith(branch.removesuffix("*"))), None)

    flat = cells.values.flatten() if cells.is_list else cells.strings
    words, positions = distinct(flat)
    olds = [key_of(word) for word in words.to_pylist()]
    labels = [
        word if old is None else mapping[old] or None
        for word, old in zip(words.to_pylist(), olds, strict=True)
    ]
    values = pa.array(labels, pa.string()).take(pa.array(positions, mask=positions < 0))
    if cells.is_list:
        values = pa.ListArray.from_arrays(cells.values.offsets, values)
    return replace(cells, values=values), {old for old in olds if old is not None}


def selected(
    table: RawTable, where: dict[str, Any], rule_of: Callable[[Cells, Say], Rule], check: bool
) -> np.ndarray:
    """The rows that meet every condition. With `check`, a level that is nowhere is an error."""
    keep = np.ones(table.rows, bool)
    for name, condition in where.items():
        key = ("dataset", "where", name)
        cells = table.cells(find_column(name, table.columns, key))
        rule = rule_of(cells, silently)
        if rule.type in AMOUNTS:
            _, rule = Converter(strict=False, learns=True)(cells, rule)
        column = _Column(cells, rule, key, check)
        for test, value in condition.items() if isinstance(condition, dict) else [("is", condition)]:
            if isinstance(condition, dict) and test not in CONDITIONS:
                raise no_such("condition", test, CONDITIONS, (*key, test))
            keep &= column.meets(test, value)
    return np.flatnonzero(keep)


@dataclass(frozen=True)
class _Column:
    """A column that `where` tests."""

    cells: Cells
    rule: Rule
    key: Key
    check: bool

    def meets(self, test: str, value: Any) -> np.ndarray:
        """Which rows meet one condition."""
        if self.rule.type in ("vector", "image", "sound") and test != "missing":
            raise UserError(f"this column holds {self.rule.type}s, so only `missing` can test it.", self.key)
        if test == "missing":
            wanted = {"true": True, "yes": True, "false": False, "no": False}.get(str(value).lower())
            if wanted is None:
                raise UserError(f"it is true or false, not {value!r}.", (*self.key, test))
            return self._is_missing() == wanted
        if test in ("min", "max"):
            return self._is_within(test, value)
        return self._is_among(value if isinstance(value, list) else [value]) == (test == "is")

    def _values(self, cells: Cells, strict: bool) -> pd.Series:
        rule = replace(self.rule, type="text") if self.rule.type == "id" else self.rule
        return pd.Series(Converter(strict=strict)(cells, rule)[0])

    def _given(self, values: list[Any]) -> pd.Series:
        """Values of the config, read as the column's own are."""
        cells = Cells("", pa.array(map(spelled, values), pa.string()), str)
        # An answer that no row has cannot be a bound, so it is read as missing.
        return replace(self, rule=replace(self.rule, is_scale=False))._values(cells, strict=False)

    def _is_missing(self) -> np.ndarray:
        values = self._values(self.cells, strict=False)
        return (values.map(len) == 0 if self.rule.type == "list" else values.isna()).to_numpy()

    def _is_within(self, test: str, limit: Any) -> np.ndarray:
        if self.rule.type not in (*AMOUNTS, "ordered"):
            message = (
                f"`{test}` needs numbers, dates or ordered levels, and this is a {self.rule.type} column."
            )
            raise UserError(f"{message} Give its type under `types`.", (*self.key, test))
        if pd.isna(bound := self._given([limit]).iloc[0]):
            raise UserError(f"{limit!r} is not a value of this {self.rule.type} column.", (*self.key, test))
        values = self._values(self.cells, strict=True)
        lacks_sign = "%" not in str(limit) and are_percentages(self.cells.values).any()
        if lacks_sign and self.rule.percent_as_fraction and abs(bound) > max(1, values.abs().max()):
            message = f"this column holds percentages, and {limit} is beyond all of them. Write `{limit}%`."
            raise UserError(message, (*self.key, test))
        if self.rule.type == "ordered":
            values = values.cat.as_ordered()
        if self.rule.type == "date" and test == "max" and bound == bound.normalize():
            values = values.dt.normalize()
        return (values >= bound if test == "min" else values <= bound).to_numpy()

    def _is_among(self, wanted: list[Any]) -> np.ndarray:
        words = [spelled(value) for value in wanted]
        as_written = pc.is_in(self.cells.strings, pa.array(words, pa.string())).to_numpy(zero_copy_only=False)
        values = self._values(self.cells, strict=False)
        found = as_written | (self._is_missing() if None in wanted else False)
        if self.rule.type in AMOUNTS:
            return found | values.isin(self._given(wanted).dropna()).to_numpy()
        if self.rule.type == "list":
            return found | ~values.map(set(words).isdisjoint).to_numpy(bool)
        levels = list(values.dropna().unique())
        keys = {level: level_key(level, self.rule.keeps_case) for level in levels}
        for word in filter(None, words):
            alike = [level for level, key in keys.items() if key == level_key(word, self.rule.keeps_case)]
            if self.check and not alike and word not in self.cells.strings.unique().to_pylist():
                raise no_such("value", word, levels, self.key)
            found = found | values.isin(alike).to_numpy()
        return found
