"""Categories: which spellings are one level, which are missing, and their order."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.names import folded, with_plain_i
from mlexp.data.numbers import plain_numbers, without_marks
from mlexp.data.table import Cells, Rule, Say, blanked, distinct

MOST_LEVELS_MATCHED = 1000
"""Beyond this, values are keys more than words, and only equal spellings are one level."""
NOT_AVAILABLE = ("NA", "N/A", "#N/A", "n/a", "N/a")
WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")
TRUTH = {
    word: truth for truth, words in enumerate(("false no f n 0", "true yes t y 1")) for word in words.split()
}


def without_missing(words: pa.Array, cells: Cells, rule: Rule) -> pa.Array:
    """`words` with null for those that stand for a missing value in a column that holds no numbers."""
    marks = [] if rule.verbatim or rule.type == "text" else ["?"]
    if not rule.verbatim and (rule.na_is_missing or cells.habits.na_is_missing):
        marks += NOT_AVAILABLE
    marks = [mark for mark in marks if mark not in rule.levels]
    return blanked(words, pc.is_in(words, pa.array(marks, pa.string()))) if marks else words


def to_levels(cells: Cells, rule: Rule, say: Say) -> pd.Categorical:
    """The cells as a categorical, with each level in one spelling."""
    words, positions = distinct(cells.strings)
    present = without_missing(words, cells, rule)
    if not rule.verbatim and not set(rule.levels) & set(NOT_AVAILABLE):
        present = _without_marks_among_numbers(present)
    if len(words) <= MOST_LEVELS_MATCHED:
        present = pa.array(_respelled(present.to_pylist(), positions, cells, rule, say), pa.string())
    levels, codes = distinct(present)
    return pd.Categorical.from_codes(
        _recoded(positions, codes), pd.Index(levels.to_pandas(), dtype="str"), validate=False
    )


def in_order(column: pd.Categorical, rule: Rule) -> pd.Categorical:
    """With the levels in the order given, or else sorted: by value if all are numbers."""
    levels = pa.array(column.categories, pa.string())
    numbers = plain_numbers(levels)
    order = pc.sort_indices(levels).to_numpy()
    if numbers is not None:
        order = order[np.argsort(numbers[order], kind="stable")]
    categories = column.categories[order]
    if rule.keeps_order:
        given = pd.Index(rule.levels, dtype="str")
        return column.set_categories(given.append(categories.difference(given)), rule.type == "ordered")
    return pd.Categorical.from_codes(_recoded(column.codes, np.argsort(order)), categories, validate=False)


def level_key(word: str, keeps_case: bool = False, version: int = Rule.version) -> str:
    """What two spellings of one level have in common."""
    if whole := WHOLE_FLOAT.fullmatch(word):
        return whole[1]
    if keeps_case or len(word) == 1:
        return word
    return folded(word if version == 1 else with_plain_i(word))


def _recoded(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """`new[old]` in as few bytes as will do, where -1 stays -1."""
    return np.append(new, [-1]).astype(np.min_scalar_type(-len(new) - 1)).take(old)


def _without_marks_among_numbers(words: pa.Array) -> pa.Array:
    numbers = without_marks(words)
    several = len(numbers) - numbers.null_count > 1
    return numbers if several and plain_numbers(numbers) is not None else words


def _respelled(
    words: list[str | None], positions: np.ndarray, cells: Cells, rule: Rule, say: Say
) -> list[str | None]:
    """Each word as its level is spelled: as in training, or else as most often here."""
    if rule.verbatim and not rule.levels:
        return words
    key = _key_for(cells, rule, [word for word in words if word is not None])
    known, spellings = set(rule.levels), defaultdict(list)
    spelled = known.union(word for word in words if word is not None)
    if len(set(map(key, spelled))) == len(spelled):
        return words
    counts = np.bincount(positions + 1, minlength=len(words) + 1)[1:]
    by_count = [words[position] for position in np.argsort(-counts, kind="stable")]
    for word in dict.fromkeys([*rule.levels, *by_count]):
        if word is not None:
            spellings[key(word)].append(word)
    result = [word if word is None or word in known else spellings[key(word)][0] for word in words]
    if changed := [(old, new) for old, new in zip(words, result, strict=True) if old != new]:
        old, new = changed[0]
        more = f" ({len(changed)} spellings are merged in all)" if len(changed) > 1 else ""
        say(f"In column {cells.name!r}, {old!r} is read as {new!r}{more}.")
    return result


def _key_for(cells: Cells, rule: Rule, words: Sequence[str]) -> Callable[[str], object]:
    """A function that gives the same key for all the spellings of a level."""
    if cells.is_numeric and rule.levels and plain_numbers(pa.array(rule.levels)) is not None:
        return float  # A DataFrame or workbook has lost the spelling of 007 and +1.
    spellings = [word.casefold() for word in (*rule.levels, *words)]
    if {"true", "false"} & set(spellings) and set(spellings) <= TRUTH.keys() and not rule.keeps_case:
        return lambda word: TRUTH[word.casefold()]
    if rule.verbatim:
        return str
    return lambda word: level_key(word, rule.keeps_case, rule.version)
