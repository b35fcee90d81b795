"""Cells to values, by a column's Rule."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.dates import iso_dates, parse_dates
from mlexp.data.levels import MOST_LEVELS_MATCHED, to_levels, without_missing
from mlexp.data.numbers import evident_decimal, parse_numbers, plain_numbers, without_marks
from mlexp.data.table import Cells, Rule, Say, distinct, matches, present, silently, spread
from mlexp.errors import UserError, listed


@dataclass(frozen=True)
class Converter:
    """Each method returns the values, and the rule with what these cells have added to it."""

    say: Say = silently
    strict: bool = True
    """A value that does not fit is an error. Otherwise it is missing."""

    def __call__(self, cells: Cells, rule: Rule) -> tuple[Any, Rule]:
        method = {
            "number": self.numbers,
            "date": self.dates,
            "list": self.lists,
            "category": self.levels,
            "ordered": self.levels,
        }.get(rule.type, self.texts)
        return method(cells, rule)

    def numbers(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        values = cells.values if cells.is_numeric else cells.strings
        points = cells.habits.decimal == "." or (
            cells.habits.decimal is None and cells.habits.separator != ";"
        )
        quick = cells.is_numeric or (points and rule.decimal != ",")
        if (numbers := plain_numbers(values) if quick else None) is None:
            values = without_marks(values)
            rule = replace(rule, decimal=self._decimal(cells, values, rule))
            numbers = parse_numbers(values, rule.decimal or ".")
            remedy = "Correct it, list it under `missing`, or give the column another type under `types`."
            self._refuse(cells, np.isnan(numbers) & present(values), "which is not a number", remedy)
        if (infinite := np.isinf(numbers)).any():
            self._refuse(cells, infinite, "which is infinite", "Correct it, or list it under `missing`.")
            numbers = np.where(infinite, np.nan, numbers)
        return numbers, rule

    def dates(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        date_format = cells.habits.date_format
        if date_format is None and (dates := iso_dates(cells.strings)) is not None:
            return dates, rule
        strings = without_marks(cells.strings)
        dates = parse_dates(strings, True, date_format)
        if matches(spread(strings, 1000), r"(?:\pL+\.?,? )?\d\d?[-/.] ?\d\d?[-/.].*").any():
            other = parse_dates(strings, False, date_format)
            rule = replace(rule, day_first=self._day_first(cells, rule, dates, other))
            dates = other if rule.day_first is False else dates
        remedy = "Correct it, list it under `missing`, or set `date_format`, such as '%d/%m/%Y'."
        self._refuse(cells, np.isnat(dates) & present(strings), "which is not a date", remedy)
        return dates, rule

    def levels(self, cells: Cells, rule: Rule) -> tuple[pd.Categorical, Rule]:
        column = to_levels(cells, rule, self.say)
        if rule.type == "ordered":
            remedy = f"Add it to them under `types`: {listed(rule.levels)}."
            unknown = np.append(~column.categories.isin(rule.levels), False)[column.codes]
            self._refuse(cells, unknown, "which is not one of its levels", remedy)
            column = column.set_categories(pd.Index(rule.levels, dtype="str"))
        elif not rule.levels and len(column.categories) <= MOST_LEVELS_MATCHED:
            rule = replace(rule, levels=list(column.categories))
        return column, replace(rule, na_is_missing=rule.na_is_missing or cells.habits.na_is_missing)

    def texts(self, cells: Cells, rule: Rule) -> tuple[Any, Rule]:
        strings = pc.binary_join(cells.values, " ") if cells.is_list else cells.strings
        if rule.type == "text":
            strings = without_missing(strings, cells, rule)
        return pd.array(strings, dtype="str"), rule

    def lists(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        if cells.is_list:
            return _tuples([items or () for items in cells.values.to_pylist()]), rule
        words, positions = distinct(without_missing(cells.strings, cells, rule))
        lists = [split_items(word, rule.separator) for word in words.to_pylist()]
        return _tuples([*lists, ()])[positions], rule

    def _decimal(self, cells: Cells, strings: pa.Array, rule: Rule) -> str | None:
        if decimal := evident_decimal(spread(strings, 5000)) or cells.habits.decimal or rule.decimal:
            return decimal
        # 1.234 has decimals unless semicolons hint otherwise, and 1,234 has none in a file of commas.
        doubtful = {",": "", ";": r"[.,]"}.get(cells.habits.separator or "", ",")
        if doubtful:
            unclear = matches(strings, rf"\D*\d+{doubtful}\d{{3}}\D*")
            remedy = "Set `decimal` to '.' or ','."
            self._refuse(cells, unclear, "where the mark may set off either decimals or thousands", remedy)
        return None

    def _day_first(self, cells: Cells, rule: Rule, by_day: np.ndarray, by_month: np.ndarray) -> bool | None:
        day_faults, month_faults = np.isnat(by_day), np.isnat(by_month)
        if day_faults.sum() != month_faults.sum():
            day_first = bool(day_faults.sum() < month_faults.sum())
            if day_first != rule.day_first:
                self.say(f"Dates in column {cells.name!r} have the {'day' if day_first else 'month'} first.")
            return day_first
        if rule.day_first is None:
            # Nobody writes the month first between dots.
            unclear = ~day_faults & ~month_faults & (by_day != by_month) & ~matches(cells.strings, r"\d+\..*")
            remedy = "Set `date_format` to '%d/%m/%Y' or '%m/%d/%Y'."
            self._refuse(cells, unclear, "and no date shows whether the day or the month comes first", remedy)
        return rule.day_first

    def _refuse(self, cells: Cells, faulty: np.ndarray, fault: str, remedy: str) -> None:
        if self.strict and faulty.any():
            row, count = int(faulty.argmax()), int(faulty.sum())
            value = cells.strings[row].as_py()
            more = f" ({count:,} such rows)" if count > 1 else ""
            message = f"column {cells.name!r} has {value[:80]!r}, {fault}{more}. {remedy}"
            raise UserError(message, place=cells.place(row))


def split_items(text: str, separator: str) -> list[str]:
    """The items of `a, b`, or of `['a', 'b']` as pandas saves a list."""
    bracketed = text.startswith("[") and text.endswith("]")
    items = text[1:-1].split(",") if bracketed else text.split(separator)
    return [word for item in items if (word := item.strip(" '\"" if bracketed else None))]


def _tuples(lists: list[Any]) -> np.ndarray:
    return np.fromiter(map(tuple, lists), object, len(lists))
