"""Columns that name or count rows. Being nearly all distinct is not enough: so are prices and sentences."""

import re
from collections import Counter

import numpy as np

from mlexp.plan.diagnose.time_order import UNIX_SECONDS, holds_years
from mlexp.stats.column import Column

FEWEST_ROWS = 5
FEWEST_ROWS_TO_JUDGE_BY_LOOKS = 20
DISTINCT_NUMBERS = 0.95
DISTINCT_LABELS = 0.7  # families share a ticket, and people a name
SAMPLE = 200

KEY_WORDS = {"id", "pid", "uid", "uuid", "guid", "key", "idx", "no", "nr", "serial", "rownum", "rowname"}
KEY_NAME = re.compile(
    r"index|row|unnamed 0|(row|record|user|customer|client|patient|order|item|case|sample|account|invoice"
    r"|ticket|serial|student|employee|passenger|phone|id) ?(id|num|number|index|code)"
)
MEASURE_WORDS = {"year", "date", "time", "timestamp", "epoch", "age", "price", "area", "amount", "count"}
NAME_WORDS = {"name", "surname", "username", "fullname", "filename", "email"}
PROSE_WORDS = {"text", "message", "review", "title", "headline", "summary", "comment", "query", "subject"}


def find_identifiers(columns: list[Column], may_be_corpus: bool = True) -> dict[Column, str]:
    """The identifiers among the columns, and what each holds: whole numbers, codes or names."""
    kinds = {column: kind for column in columns if (kind := _kind(column))}
    if may_be_corpus and len(kinds) == len(columns):
        # With nothing else to learn from, names are the data: a surname's language, a product's department.
        return {column: kind for column, kind in kinds.items() if kind != "names"}
    return kinds


def _kind(column: Column) -> str | None:
    if len(column) < FEWEST_ROWS:
        return None
    if column.type == "number":
        return "whole numbers" if _is_counter(column) else None
    if column.type in ("text", "category") and column.distinct >= DISTINCT_LABELS * len(column):
        return _kind_of_label(column)
    return None


def _is_counter(column: Column) -> bool:
    if column.numbers[0] % 1 > 0 or column.distinct < DISTINCT_NUMBERS * len(column):
        return False
    values = column.numbers[column.present]
    if (values != np.floor(values)).any():
        return False
    words = words_of(column.name)
    if is_key_name(words):
        return True
    if MEASURE_WORDS.intersection(words) or UNIX_SECONDS[0] < values.min() < UNIX_SECONDS[1]:
        return False
    if holds_years(values):
        return False
    count, span = len(values), np.ptp(values) + 1
    if span == count == column.distinct:
        return count >= 10 or bool((np.diff(values) == 1).all())
    # Measurements packed this closely would often coincide, as birthdays do. Serial numbers never do.
    coincidences = count**2 / (2 * span)
    return span <= 10 * count and coincidences >= 15 and count - column.distinct <= coincidences / 10


def _kind_of_label(column: Column) -> str | None:
    name = words_of(column.name)
    if len(column) < FEWEST_ROWS_TO_JUDGE_BY_LOOKS and column.distinct < len(column):
        return None
    positions = np.flatnonzero(column.present)
    sample = column.values.iloc[positions[:: max(1, len(positions) // SAMPLE)]].tolist()
    words = [word for value in sample for word in value.split()]
    length = len(words) / len(sample)
    if length > 6 or (name and name[-1] in PROSE_WORDS):
        return None
    if not is_key_name(name) and _has_words_and_numbers(sample):
        return None
    # Scripts without spaces make a sentence look like one word, so codes must be ASCII.
    coded = np.mean([value.isascii() and any(map(str.isdigit, value)) for value in sample])
    if is_key_name(name) or (length <= 2.5 and coded >= 0.9):
        return "codes"
    initials = [letter for word in words if (letter := word.lstrip("(\"'")[:1]).isalpha()]
    capitalised = bool(initials) and np.mean([letter.isupper() for letter in initials]) >= 0.85
    looks_like_names = capitalised and length <= 4.5 and len(column) >= FEWEST_ROWS_TO_JUDGE_BY_LOOKS
    return "names" if looks_like_names or (name and name[-1] in NAME_WORDS) else None


def _has_words_and_numbers(values: list[str]) -> bool:
    """Whether several words recur beside numbers, as in `GROCER 4821`: the words then say something."""
    if np.mean([any(map(str.isdigit, value)) for value in values]) < 0.5:
        return False
    words = [
        {word for word in value.split() if len(word) > 1 and not any(map(str.isdigit, word))}
        for value in values
    ]
    counts = Counter(word for own in words for word in own)
    telling = {word for word, count in counts.items() if 1 < count < 0.95 * len(values)}
    return bool(np.mean([not telling.isdisjoint(own) for own in words]) >= 0.6)


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_key_name(words: list[str]) -> bool:
    """Whether a column with these words for a name is likely to hold keys."""
    if not words:
        return False
    return words[0] == "id" or words[-1] in KEY_WORDS or bool(KEY_NAME.fullmatch(" ".join(words)))
