"""Cells that hold several things: lists of labels, and vectors of numbers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.numbers import plain_numbers, without_marks
from mlexp.data.table import blanked, matches

SEPARATORS = (",", "|", ";")
QUOTED_ITEM = re.compile(r"""(['"])((?:\\.|(?!\1)[^\\])*)\1""", re.DOTALL)
QUOTED = r"""(?:u|np\.str_\()?(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")\)?"""
QUOTED_LIST = rf"[\[({{]\s*(?:{QUOTED}(?:[,\s]+{QUOTED})*)?[,\s]*[\])}}]"
"""A list, tuple or set of strings, as Python, NumPy or JSON writes it."""
IS_QUOTED_LIST = re.compile(QUOTED_LIST, re.DOTALL).fullmatch

PLAIN_NUMBER = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|NaN|None|null)"
IS_SPACED_NUMBERS = re.compile(r"\[[\d\s.+-]*\]").fullmatch
NUMBER_SEQUENCE = rf"[\[({{]?\s*{PLAIN_NUMBER}(?:[,;|\s]+{PLAIN_NUMBER})+\s*[\])}}]?"
SHORTEST_BARE_VECTOR = 8
"""Fewer whole numbers without brackets may be a telephone number or a score."""
USUAL_LENGTH_SHARE = 0.95
NUMBERS_SHOWN = 4


def split_items(text: str, separator: str) -> list[str]:
    """The items of `a, b`, of `['a', 'b']` as pandas saves a list, or of `['a' 'b']` as it saves an array."""
    if IS_QUOTED_LIST(text):
        items = (item.replace(f"\\{quote}", quote).strip() for quote, item in QUOTED_ITEM.findall(text))
        return [item for item in items if item]
    if IS_SPACED_NUMBERS(text):
        return text[1:-1].split()
    return split_at_separator(text, separator)


def split_at_separator(text: str, separator: str) -> list[str]:
    """The items between separators, which are commas in a list that has square brackets."""
    if text.startswith("[") and text.endswith("]"):
        items = [item.strip(" '\"") for item in text[1:-1].split(",")]
    else:
        items = [item.strip() for item in text.split(separator)]
    return [item for item in items if item]


def list_separator(words: pa.Array) -> str | None:
    """The separator between short items that recur in any position, unlike the parts of `Smith, John`."""
    if matches(words, rf"(?s)\[.*\]|{QUOTED_LIST}").all():
        return ","
    for separator in SEPARATORS:
        if pc.match_substring(words, separator).true_count < 0.05 * len(words):
            continue
        if pc.mean(pc.count_substring(words, " ")).as_py() > 100:
            return None
        if _items_recur([split_at_separator(word, separator) for word in words.to_pylist()]):
            return separator
    return None


def _items_recur(lists: list[list[str]]) -> bool:
    items = [item for found in lists for item in found]
    later = {item for found in lists for item in found[1:]}
    first_and_later = later & {found[0] for found in lists if found}
    are_short = sum(item.count(" ") + 1 for item in items) <= 3 * len(items)
    # A survey's options may be long, but they are few, and each has a capital, unlike the clauses of prose.
    are_options = len(items) >= 3 * len(set(items)) and all(item[0].isupper() for item in later)
    if not (are_short or are_options) or not first_and_later or len(first_and_later) < 0.05 * len(later):
        return False
    return len(first_and_later) >= 5 or len(items) >= 1.1 * len(set(items))


def parse_vectors(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of all the cells, end to end, and how many each cell has.

    A blank cell has 0, and a cell that holds anything but numbers has -1.
    """
    if not pa.types.is_list(values.type):
        text = pc.utf8_trim(without_marks(values.cast(pa.string())), "[](){}, \t\r\n")
        for separator in SEPARATORS:
            text = pc.replace_substring(text, separator, " ")
        values = pc.ascii_split_whitespace(blanked(text, pc.equal(text, "")))
    lengths = pc.list_value_length(values).fill_null(0).to_numpy().copy()
    items = values.flatten()
    if (numbers := plain_numbers(items)) is None:
        items = without_marks(items)
        is_word = ~matches(items.fill_null("0"), PLAIN_NUMBER)
        numbers = blanked(items, pa.array(is_word)).cast(pa.float64()).to_numpy(zero_copy_only=False)
    else:
        is_word = np.zeros(len(items), bool)
    faulty_items = np.flatnonzero(is_word | np.isinf(numbers))
    if len(faulty_items):
        is_faulty = np.zeros(len(lengths), bool)
        is_faulty[np.searchsorted(np.cumsum(lengths), faulty_items, side="right")] = True
        numbers = numbers[~np.repeat(is_faulty, lengths)]
        lengths[is_faulty] = -1
    return numbers, lengths


def as_excerpt(vector: np.ndarray) -> str:
    """The first numbers of a vector, for a table that people read."""
    shown = ", ".join(f"{number:.4g}" for number in vector[:NUMBERS_SHOWN])
    return f"[{shown}, …]" if len(vector) > NUMBERS_SHOWN else f"[{shown}]"


def usual_length(lengths: np.ndarray) -> int:
    """The commonest length among the cells that hold numbers, or 0 if none does."""
    return int(np.bincount(lengths[lengths > 0], minlength=1).argmax())


def are_vectors(sample: pa.Array) -> bool:
    """Whether the cells hold equally many numbers that are measurements, and not the numbers of labels."""
    is_enclosed = pa.types.is_list(sample.type)
    if not is_enclosed:
        if matches(sample, NUMBER_SEQUENCE).mean() < USUAL_LENGTH_SHARE:
            return False
        is_enclosed = matches(sample, r"(?s)[\[({].*").all()
    numbers, lengths = parse_vectors(sample)
    length = usual_length(lengths)
    if length < 2 or (lengths[lengths != 0] == length).mean() < USUAL_LENGTH_SHARE:
        return False
    rows = np.sort(numbers[np.repeat(lengths == length, lengths.clip(0))].reshape(-1, length))
    if (rows % 1 > 0).any():
        return True
    # A list of labels never names one twice, as a row of pixels or of zeros and ones does.
    has_repeats = (rows[:, 1:] == rows[:, :-1]).any()
    return bool((has_repeats or (rows < 0).any()) and (is_enclosed or length >= SHORTEST_BARE_VECTOR))
