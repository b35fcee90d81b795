"""Cells to values, by a column's Rule."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.dates import in_century, iso_dates, likely_last_year, parse_with_short_years, years_of
from mlexp.data.levels import MOST_LEVELS_MATCHED, to_levels, without_missing
from mlexp.data.lists import parse_vectors, split_at_separator, split_items, usual_length
from mlexp.data.media_columns import read_media
from mlexp.data.numbers import (
    are_percentages,
    could_be_fractions,
    evident_decimal,
    parse_numbers,
    plain_numbers,
    without_marks,
)
from mlexp.data.scales import is_no_answer
from mlexp.data.table import Cells, Rule, Say, array_of, distinct, matches, present, silently, spread
from mlexp.data.times import clock_unit, hours_from_numbers, parse_durations, parse_times_of_day
from mlexp.errors import UserError, listed

CORRECT_OR_RETYPE = "Correct it, list it under `missing`, or give the column another type under `types`."
MOST_STRAYS_LISTED = 10
SAFE_IN_SHELL_QUOTES = re.compile(r"[\w .,:/?+~<>€£()-]{1,40}")
DAY_OR_MONTH_FIRST = r"(?:\pL+\.?,? )?\d\d?[-/.] ?\d\d?[-/.].*"


@dataclass(frozen=True)
class Converter:
    """Each method returns the values, and the rule with what these cells have added to it."""

    say: Say = silently
    strict: bool = True
    """A value that does not fit is an error. Otherwise it is missing."""
    learns: bool = False
    """These are the training cells. They settle the scale of percentages, the century, and so on."""

    def __call__(self, cells: Cells, rule: Rule) -> tuple[Any, Rule]:
        """Convert by the rule's type. A type without a method of its own, such as `id`, keeps its strings."""
        methods = {
            "number": self.durations if rule.unit == "duration" else self.numbers,
            "date": self.dates,
            "time_of_day": self.times_of_day,
            "list": self.lists,
            "vector": self.vectors,
            "image": self.media,
            "sound": self.media,
            "category": self.levels,
            "ordered": self.levels,
        }
        return methods.get(rule.type, self.texts)(cells, rule)

    def numbers(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        """Floats, from numbers with any separators, currencies or percent signs."""
        values = cells.values if cells.is_numeric else cells.strings
        numbers = plain_numbers(values) if _may_be_plain(cells, rule) else None
        if numbers is None:
            values = without_marks(values)
            rule = replace(rule, decimal=self._decimal(cells, values, rule))
            numbers = parse_numbers(values, rule.decimal or ".")
            faulty = np.isnan(numbers) & present(values)
            if self.strict and faulty.any():
                self._refuse(cells, faulty, "which is not a number", _remedy_for_strays(cells, faulty))
            is_percentage = are_percentages(values)
        else:
            is_percentage = np.zeros(len(numbers), bool)
        if (infinite := np.isinf(numbers)).any():
            self._refuse(cells, infinite, "which is infinite", "Correct it, or list it under `missing`.")
            numbers = np.where(infinite, np.nan, numbers)
        if rule.missing_codes:
            numbers = np.where(np.isin(numbers, rule.missing_codes), np.nan, numbers)
        return self._scaled_percentages(cells, numbers, is_percentage, rule)

    def durations(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        """Seconds. Plain numbers are taken for seconds too, as a DataFrame's durations arrive so."""
        strings = without_marks(cells.strings)
        seconds = parse_durations(strings)
        if (unread := np.isnan(seconds) & present(strings)).any():
            seconds[unread] = parse_numbers(strings.filter(unread), ".")
        faulty = ~np.isfinite(seconds) & present(strings)
        self._refuse(cells, faulty, "which is not a duration", CORRECT_OR_RETYPE)
        if self.learns and (known := np.flatnonzero(seconds > 0)).size:
            example = f"{strings[known[0]].as_py()!r} is {seconds[known[0]]:g}"
            self.say(f"Column {cells.name!r} holds durations, which are read as seconds: {example}.")
        return np.where(faulty, np.nan, seconds), rule

    def times_of_day(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        """Hours since midnight."""
        strings = without_marks(cells.strings)
        if (numbers := plain_numbers(strings)) is None:
            hours = parse_times_of_day(strings)
        else:
            if self.learns:
                rule = replace(rule, unit=clock_unit(numbers))
            hours = hours_from_numbers(numbers, rule.unit or "hours")
        remedy = (
            "Correct it, or list it under `missing`. For durations, give the type `number` under `types`."
        )
        self._refuse(cells, np.isnan(hours) & present(strings), "which is not a time of day", remedy)
        return hours, rule

    def dates(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        """Dates in microseconds, without a time zone."""
        date_format = cells.habits.date_format
        if date_format is None and (dates := iso_dates(cells.strings)) is not None:
            return self._with_centuries(cells, dates, np.zeros(len(dates), bool), rule)
        strings = without_marks(cells.strings)
        dates, is_short = parse_with_short_years(strings, day_first=True, date_format=date_format)
        if matches(spread(strings, 1000), DAY_OR_MONTH_FIRST).any():
            by_month = parse_with_short_years(strings, day_first=False, date_format=date_format)
            rule = replace(rule, day_first=self._day_first(cells, rule, dates, by_month[0]))
            if rule.day_first is False:
                dates, is_short = by_month
        remedy = "Correct it, list it under `missing`, or set `date_format`, such as '%d/%m/%Y'."
        self._refuse(cells, np.isnat(dates) & present(strings), "which is not a date", remedy)
        return self._with_centuries(cells, dates, is_short, rule)

    def levels(self, cells: Cells, rule: Rule) -> tuple[pd.Categorical, Rule]:
        """A categorical of strings, with one spelling for each level."""
        if rule.is_scale:
            return _answers_on_scale(cells, rule), rule
        column = to_levels(cells, rule, self.say)
        if rule.missing_codes:
            is_code = pd.to_numeric(column.categories, errors="coerce").isin(rule.missing_codes)
            column = column.remove_categories(column.categories[is_code])
        if rule.type == "ordered":
            remedy = f"Add it to them under `types`: {listed(rule.levels)}."
            unknown = np.append(~column.categories.isin(rule.levels), False)[column.codes]
            self._refuse(cells, unknown, "which is not one of its levels", remedy)
            column = column.set_categories(pd.Index(rule.levels, dtype="str"))
        elif not rule.levels and len(column.categories) <= MOST_LEVELS_MATCHED:
            rule = replace(rule, levels=list(column.categories))
        return column, replace(rule, na_is_missing=rule.na_is_missing or cells.habits.na_is_missing)

    def texts(self, cells: Cells, rule: Rule) -> tuple[Any, Rule]:
        """Strings. The items of a list are joined by spaces."""
        strings = pc.binary_join(_string_lists(cells), " ") if cells.is_list else cells.strings
        if rule.type == "text":
            strings = without_missing(strings, cells, rule)
        return pd.array(strings, dtype="str"), rule

    def lists(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        """A tuple of strings for each row."""
        if cells.is_list:
            return _tuples([items or () for items in _string_lists(cells).to_pylist()]), rule
        split = split_at_separator if rule.version == 1 else split_items
        words, positions = distinct(without_missing(cells.strings, cells, rule))
        lists = [split(word, rule.separator) for word in words.to_pylist()]
        return _tuples([*lists, ()])[positions], rule

    def vectors(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        """An array of floats for each row, or None. The arrays are the rows of one matrix."""
        numbers, lengths = parse_vectors(cells.values)
        rule = replace(rule, length=rule.length or usual_length(lengths))
        self._refuse(cells, lengths < 0, "which is not a vector of numbers", CORRECT_OR_RETYPE)
        fits = (lengths > 0) & (lengths == rule.length)
        fault = f"where the other vectors have {rule.length:,} numbers"
        self._refuse(cells, (lengths > 0) & ~fits, fault, "Give them all one length.")
        vectors = np.full(len(lengths), None, object)
        if fits.any():
            matrix = numbers[np.repeat(fits, lengths.clip(0))].reshape(-1, rule.length)
            vectors[fits] = np.fromiter(matrix, object, len(matrix))
        return vectors, rule

    def media(self, cells: Cells, rule: Rule) -> tuple[np.ndarray, Rule]:
        """The image or sound that each path names, or None."""
        return read_media(cells, rule.type, self.strict, self.say), rule

    def _scaled_percentages(
        self, cells: Cells, numbers: np.ndarray, is_percentage: np.ndarray, rule: Rule
    ) -> tuple[np.ndarray, Rule]:
        """`12%` is 0.12, as a workbook stores it, unless the training column has plain numbers like 12."""
        has_percentages = is_percentage.any()
        if self.learns:
            plain = numbers[~is_percentage] if has_percentages else numbers
            rule = replace(rule, percent_as_fraction=bool(could_be_fractions(plain)))
        if not has_percentages or not rule.percent_as_fraction:
            return numbers, rule
        if self.learns:
            self.say(f"Percentages in column {cells.name!r} are read as fractions: 50% is 0.5.")
        # Rounding makes 7.8% the very float that 0.078 is.
        return np.where(is_percentage, np.round(numbers / 100, 14), numbers), rule

    def _with_centuries(
        self, cells: Cells, dates: np.ndarray, is_short: np.ndarray, rule: Rule
    ) -> tuple[np.ndarray, Rule]:
        if self.learns:
            rule = replace(rule, last_year=likely_last_year(dates, is_short))
        dates = in_century(dates, is_short, rule.last_year)
        if self.learns and is_short.any():
            years = years_of(dates[is_short])
            self.say(f"Two-digit years in column {cells.name!r} are read as {years.min()} to {years.max()}.")
        return dates, rule

    def _decimal(self, cells: Cells, strings: pa.Array, rule: Rule) -> str | None:
        """The decimal separator, as the column shows it, or else its file, or else the training rows."""
        if decimal := evident_decimal(spread(strings, 5000)) or cells.habits.decimal or rule.decimal:
            return decimal
        # 1.234 has decimals unless semicolons hint otherwise, and 1,234 has none in a file of commas.
        if cells.habits.separator != ",":
            doubtful = "[.,]" if cells.habits.separator == ";" else ","
            unclear = matches(strings, rf"\D*\d+{doubtful}\d{{3}}\D*")
            fault = "which could have either a decimal separator or a thousands separator"
            self._refuse(cells, unclear, fault, "Set `decimal` to '.' or ','.")
        return None

    def _day_first(self, cells: Cells, rule: Rule, by_day: np.ndarray, by_month: np.ndarray) -> bool | None:
        """Whether the day comes first, judged by which order gives more valid dates."""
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
            value = cells.take(np.array([row])).strings[0].as_py() or ""
            more = f" ({count:,} such rows)" if count > 1 else ""
            message = f"column {cells.name!r} has {value[:80]!r}, {fault}{more}. {remedy}"
            raise UserError(message, place=cells.place(row))


def _answers_on_scale(cells: Cells, rule: Rule) -> pd.Categorical:
    """An answer that no training row has comes after the known ones, as an unseen level."""
    column = to_levels(cells, rule, silently)
    unseen = [level for level in column.categories if level not in rule.levels and not is_no_answer(level)]
    return column.set_categories(pd.Index([*rule.levels, *unseen], dtype="str"))


def _remedy_for_strays(cells: Cells, is_stray: np.ndarray) -> str:
    """What to do about words among numbers, with an option to paste where they are few."""
    strays = cells.strings.filter(is_stray).unique()[: MOST_STRAYS_LISTED + 1].to_pylist()
    words = [*cells.habits.missing, *strays]
    if len(strays) > MOST_STRAYS_LISTED or not all(map(SAFE_IN_SHELL_QUOTES.fullmatch, words)):
        return CORRECT_OR_RETYPE
    option = f'--set "dataset.missing={words}"'
    return f"Correct the file, or read such values as missing with {option}."


def _may_be_plain(cells: Cells, rule: Rule) -> bool:
    """Whether a point can only be a decimal point, so that the quick conversion is safe to try."""
    if cells.is_numeric:
        return True
    if "," in (rule.decimal, cells.habits.decimal):
        return False
    return cells.habits.decimal == "." or cells.habits.separator != ";"


def _string_lists(cells: Cells) -> pa.Array:
    """Lists of floats are spelled as those of any other format are."""
    if pa.types.is_floating(cells.values.type.value_type):
        return array_of([() if items is None else items for items in cells.values.to_pandas()])
    return cells.values


def _tuples(lists: list[Any]) -> np.ndarray:
    return np.fromiter(map(tuple, lists), object, len(lists))
