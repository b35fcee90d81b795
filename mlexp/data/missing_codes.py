"""Numbers such as -999 that stand for a missing value.

A code has a form that people choose for one, is repeated, and lies far outside the other values of its
column. A spike of zeros has no such form, and a capped value lies next to the others.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import batched, takewhile

import numpy as np
import pandas as pd

from mlexp.data.roles import Typing
from mlexp.data.table import Rule
from mlexp.errors import UserError, listed
from mlexp.page import Finding

USUAL_CODE = re.compile(
    r"-?(?:9+[789]|9{2,}6|8{3,}|7{3,}|9{2,}\.9|9{3,}\.9+)|-9|-9+\.9+|-77|-88|-3276[78]|32767|65535"
    r"|-?214748364[78]|-?(?:1|3\.40\d*|9\.9\d*)e\+[23]\d"
)
"""Nines, their neighbours in surveys, and the limits of machine numbers. Not 99.99, which may be a price."""
ROUND_NEGATIVE = re.compile(r"-1|-[1-9]0+")
"""Such as -200. These are also ordinary values, so they need more evidence."""
NUMBERED_LEVEL = re.compile(r"-?[\d.]+")

CELLS_AT_ONCE = 10**6
MOST_CODES = 3
"""At each end of a column: a survey may have 97, 98 and 99."""
FEWEST_REPEATS = 2
FEWEST_OTHER_VALUES = 5
"""Beside a round number. With fewer, the column is a short scale such as -1, 1."""
FAR = 2
"""How far a code lies from the other values, as a multiple of their range."""
FAR_BEYOND_A_LONG_TAIL = 8
"""Amounts of money thin out slowly, so that a cap may lie well beyond the largest of them."""


@dataclass(frozen=True)
class Suspect:
    """Values at one end of a column that have the form of codes."""

    codes: list[float]
    count: int
    gap: float
    """The distance to the other values, as a multiple of their range."""
    is_far: bool
    is_only_negative: bool
    """The codes are well below zero, and all the other values are zero or more."""
    continues_scale: bool
    """The step to the other values is like the steps between them, as in -10, 0, 10, 20."""

    @property
    def is_usual(self) -> bool:
        """Whether all are well-known codes, and not just round numbers."""
        return all(USUAL_CODE.fullmatch(_spelled(code)) for code in self.codes)


def without_missing_codes(
    frame: pd.DataFrame, rules: dict[str, Rule], typing: Typing, training_rows: int, to_learn: bool
) -> tuple[pd.DataFrame, dict[str, Rule], list[Finding]]:
    """Find codes in the training rows, which come first, and make them missing in all the rows.

    The rules keep the codes for new rows. With `to_learn`, a doubtful code in the target is an error.
    """
    names = _may_hold_codes(frame, rules, typing, training_rows)
    numbers = {name: _as_numbers(frame[name]) for name in names}
    training = {name: values[:training_rows] for name, values in numbers.items()}
    codes = _find_codes(training, typing.roles.target if to_learn else [])
    for name, found in _codes_among_words(rules, typing).items():
        codes[name], numbers[name] = found, _as_numbers(frame[name])
        training[name] = numbers[name][:training_rows]
    if not codes:
        return frame, rules, []
    described = listed(_described(name, found, training[name]) for name, found in codes.items())
    message = (
        f"Read as missing, because they look like codes and lie far from the other values: {described}. "
        "If they are real values, set dataset.missing: [], or give a column's type under dataset.types."
    )
    frame = frame.copy(deep=False)
    rules = dict(rules)
    for name, found in codes.items():
        frame[name] = frame[name].mask(np.isin(numbers[name], found))
        rules[name] = replace(rules[name], missing_codes=found)
        if rules[name].type == "category":
            frame[name] = frame[name].cat.remove_unused_categories()
    return frame, rules, [Finding("missing-code", message, list(codes))]


def _described(name: str, codes: list[float], values: np.ndarray) -> str:
    count = np.isin(values, codes).sum()
    rows = "1 row" if count == 1 else f"{count:,} rows"
    return f"{', '.join(map(_spelled, codes))} in {name!r} ({rows})"


def _may_hold_codes(
    frame: pd.DataFrame, rules: dict[str, Rule], typing: Typing, training_rows: int
) -> list[str]:
    """The dense number columns that a model may see, and numbered classes."""
    roles, barred = typing.roles, _left_alone(typing)
    numbers = [
        name for name, dtype in frame.dtypes.items() if dtype == np.float64 and rules[name].type == "number"
    ]
    names = list(_with_code_at_an_end(frame, numbers, training_rows))
    names += [name for name in roles.target if rules[name].type == "category"]
    return [name for name in names if name not in barred]


def _with_code_at_an_end(frame: pd.DataFrame, names: list[str], training_rows: int) -> Iterator[str]:
    """The columns whose lowest or highest value has the form of a code. Short ones are taken many at once."""
    for batch in batched(names, max(1, CELLS_AT_ONCE // len(frame)), strict=False):
        values = frame[list(batch)].to_numpy()[:training_rows]
        for name, *ends in zip(
            batch, np.fmin.reduce(values).tolist(), np.fmax.reduce(values).tolist(), strict=True
        ):
            if any(map(_has_code_form, ends)):
                yield name


def _codes_among_words(rules: dict[str, Rule], typing: Typing) -> dict[str, list[float]]:
    """Negative codes in categories that have no other numbers, such as the -99 beside Yes and No."""
    barred = {*_left_alone(typing), typing.roles.group, typing.roles.sequence}
    codes = {}
    for name, rule in rules.items():
        if rule.type != "category" or rule.verbatim or name in barred:
            continue
        numbers = [level for level in rule.levels if NUMBERED_LEVEL.fullmatch(level)]
        has_words = len(rule.levels) > len(numbers) > 0
        if has_words and all(level.startswith("-") and USUAL_CODE.fullmatch(level) for level in numbers):
            codes[name] = sorted(map(float, numbers))
    return codes


def _left_alone(typing: Typing) -> set[str | None]:
    """The columns whose type was given, or that no model sees."""
    roles = typing.roles
    return {*typing.declared, *roles.ignored, *roles.ids, *roles.time, roles.weight}


def _as_numbers(column: pd.Series) -> np.ndarray:
    """For numbered classes, the numbers that they spell, but not 99, which may be the class "other"."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.to_numpy()
    spelled = pd.to_numeric(column.cat.categories, errors="coerce").to_numpy(dtype=float)
    spelled = np.where((spelled > 70) & (spelled < 100), np.nan, spelled)
    return np.append(spelled, np.nan)[column.cat.codes]


def _find_codes(columns: dict[str, np.ndarray], target: list[str]) -> dict[str, list[float]]:
    suspects = {name: _suspects(values) for name, values in columns.items()}
    codes: dict[str, set[float]] = {name: set() for name in columns}
    for name, found in suspects.items():
        for suspect in found:
            # Dropping rows of the target on weak evidence could flatter the score: -100 may be a lost bet.
            may_go_by_sign = suspect.is_usual or not (suspect.continues_scale or name in target)
            is_apart = suspect.is_far or (suspect.is_only_negative and may_go_by_sign)
            if is_apart and suspect.count >= FEWEST_REPEATS:
                codes[name].update(suspect.codes)
    # A file uses one code in many columns, so a code that is known needs less evidence in the others.
    known = set().union(*codes.values())
    for name, found in suspects.items():
        for suspect in found:
            if known.issuperset(suspect.codes) and (suspect.is_only_negative or suspect.gap >= 1):
                codes[name].update(suspect.codes)
        if name in target and not codes[name]:
            _refuse_doubtful_target(name, found)
    return {name: sorted(found) for name, found in codes.items() if found}


def _refuse_doubtful_target(name: str, suspects: list[Suspect]) -> None:
    for suspect in suspects:
        if suspect.is_only_negative and not suspect.continues_scale and suspect.count >= FEWEST_REPEATS:
            codes = ", ".join(map(_spelled, suspect.codes))
            message = (
                f"{name!r} is {codes} in {suspect.count:,} rows, and never negative otherwise. If that "
                f"stands for a missing value, set `missing: [{codes}]`. If it is real, set `missing: []`."
            )
            raise UserError(message, ("dataset", "target"))


def _suspects(column: np.ndarray) -> list[Suspect]:
    """Each run of up to MOST_CODES values from either end of the column that all have the form of a code."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    low = len(list(takewhile(_has_code_form, values[:MOST_CODES])))
    high = len(list(takewhile(_has_code_form, values[::-1][:MOST_CODES])))
    size = len(values)
    # Each end is judged without the possible codes at the other end, which would widen the range.
    runs = [(slice(0, count), slice(count, size - high)) for count in range(1, low + 1)]
    runs += [(slice(size - count, size), slice(low, size - count)) for count in range(1, high + 1)]
    suspects = [
        _measured(values[run], int(counts[run].sum()), values[others], counts[others])
        for run, others in runs
        if len(values[others]) >= 2
    ]
    # A round number counts only on its own, and not as a step of a short scale.
    is_short_scale = size <= FEWEST_OTHER_VALUES
    return [
        suspect
        for suspect in suspects
        if suspect.is_usual or (len(suspect.codes) == 1 and (not is_short_scale or suspect.gap >= 10))
    ]


def _measured(codes: np.ndarray, count: int, others: np.ndarray, other_counts: np.ndarray) -> Suspect:
    """`others` are the remaining distinct values in order, and `other_counts` how many rows have each."""
    is_below = codes[0] < others[0]
    distance = others[0] - codes[-1] if is_below else codes[0] - others[-1]
    gap = distance / (others[-1] - others[0])
    q1, median, q3 = np.quantile(others, [0.25, 0.5, 0.75], weights=other_counts, method="inverted_cdf")
    tail = median - others[0] if is_below else others[-1] - median
    has_long_tail = tail > 5 * (q3 - q1) and len(others) > FEWEST_OTHER_VALUES
    return Suspect(
        codes=codes.tolist(),
        count=count,
        gap=float(gap),
        is_far=bool(gap >= (FAR_BEYOND_A_LONG_TAIL if has_long_tail else FAR)),
        is_only_negative=bool(codes[-1] <= -9 and others[0] >= 0),
        continues_scale=bool(distance < 5 * np.median(np.diff(others))),
    )


def _has_code_form(value: float) -> bool:
    text = _spelled(value)
    return bool(USUAL_CODE.fullmatch(text) or ROUND_NEGATIVE.fullmatch(text))


def _spelled(value: float) -> str:
    """Without the last digits that a 32-bit float adds to a code such as -99.9."""
    if abs(value) < 1e15 and value == round(value):
        return f"{value:.0f}"
    return f"{value:.7g}"
