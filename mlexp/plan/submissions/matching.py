"""Lining a file's rows up with the gold rows: by id, by position, or by the words of a tagged text."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlexp.data.convert import Converter
from mlexp.data.dataset import WORD_COLUMNS, Dataset
from mlexp.data.levels import level_key
from mlexp.data.names import match_column
from mlexp.data.table import Cells, RawTable, Rule, spelled
from mlexp.errors import UserError, listed
from mlexp.plan.submissions.alignment import UNMATCHED, align_words

ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|idx|index|key|[gu]?uid|row|item))|.*[a-z](Id|ID)")
UNNAMED = "c1"
"""What readers call a first column without a name, such as the index that pandas writes."""


@dataclass(frozen=True)
class Matching:
    """How the rows of a file line up with the gold rows."""

    rows: np.ndarray
    """For each gold row, its position in the file. Only a word can be UNMATCHED."""
    id_columns: list[str]
    """The file's columns that say so. With none, the rows are in the same order."""
    doubts: list[str] = field(default_factory=list)
    """Without ids, any reasons to doubt that order."""
    unmatched: str | None = None
    """How the file's words differ from the gold words, if it was aligned by them."""


def match_rows(gold: Dataset, table: RawTable) -> Matching:
    """Raises a UserError unless the file has one row for each gold row, or most of the gold words."""
    if (words := _words_to_align(gold, table)) is not None:
        return _match_words(gold, words)
    pairs = _id_columns(gold, table)
    if not pairs:
        _check_same_order(gold, table)
        return Matching(np.arange(table.rows), [], _doubts(gold, table))
    gold_ids = joined_keys([as_keys(gold.frame[name]) for name in pairs])
    ids = joined_keys([_keys_like(gold, name, table.cells(own)) for name, own in pairs.items()])
    if faults := id_faults(gold_ids):
        raise UserError(f"its rows cannot be matched by {listed(pairs)}: in the gold file, {faults[0]}.")
    faults = id_faults(ids)
    if len(missing := gold_ids.difference(ids, sort=False)):
        faults.append(f"{_counted_ids(missing)} missing ({listed(missing)})")
    if len(extra := ids.difference([*gold_ids, ""], sort=False)):
        faults.append(f"{_counted_ids(extra)} not in the gold file ({listed(extra)})")
    if faults:
        column = listed(map(repr, pairs.values()))
        raise UserError(f"in column {column}, {'; '.join(faults)}. Give one row for each gold row.")
    return Matching(ids.get_indexer(gold_ids), list(pairs.values()))


def as_keys(values: Any) -> pd.Index:
    """Values as text, so that the id 7 equals the id 7.0. A missing value is empty text."""
    codes, distinct = pd.factorize(pd.Series(values))
    keys = [level_key(spelled(value), keeps_case=True) for value in distinct.tolist()]
    return pd.Index(np.array([*keys, ""], dtype=object)[codes])


def joined_keys(columns: list[pd.Index]) -> pd.Index:
    """One key for each row, from the keys of one or more columns."""
    if len(columns) == 1:
        return columns[0]
    return pd.Index([str(parts) if any(parts) else "" for parts in zip(*columns, strict=True)])


def id_faults(ids: pd.Index) -> list[str]:
    """What keeps these ids from naming one row each."""
    faults = []
    if blank := int((ids == "").sum()):
        faults.append("1 row has no id" if blank == 1 else f"{blank:,} rows have no id")
    if len(repeated := ids[ids.duplicated() & (ids != "")].unique()):
        faults.append(f"{_counted_ids(repeated)} repeated ({listed(repeated)})")
    return faults


def is_reordered(first: pd.Index, second: pd.Index) -> bool:
    """Whether two columns hold the same values, but in another order."""
    return not first.equals(second) and first.sort_values().equals(second.sort_values())


def check_same_sentences(first: Any, second: Any, other_file: str) -> None:
    """Refuse sentences of other lengths. The arguments give the sentence of each token in two files."""
    expected, found = _lengths(first), _lengths(second)
    shared = min(len(expected), len(found))
    if len(differing := np.flatnonzero(expected[:shared] != found[:shared])):
        at = differing[0]
        raise UserError(
            f"sentence {at + 1:,} has {found[at]} tokens, and in {other_file} it has {expected[at]}."
        )


def _words_to_align(gold: Dataset, table: RawTable) -> Cells | None:
    """A tagged file's words, if its sentences are not as long as the gold ones."""
    if not gold.sequence or not gold.word_column:
        return None
    columns = [name for name in table.columns if name != table.sequence]
    names = (match_column(name, columns) for name in (gold.word_column, *WORD_COLUMNS))
    name = next(filter(None, names), None)
    if name is None or len(columns) == 1:  # a lone column holds the tags
        return None
    is_parallel = table.rows == len(gold.frame)
    if is_parallel and table.sequence:
        sentences = table.cells(table.sequence).strings.to_pandas()
        is_parallel = np.array_equal(_lengths(sentences), _lengths(gold.frame[gold.sequence]))
    return None if is_parallel else table.cells(name)


def _match_words(gold: Dataset, cells: Cells) -> Matching:
    gold_words, words = as_keys(gold.frame[gold.word_column]), as_keys(cells.strings.to_pandas())
    rows = align_words(list(gold_words.str.casefold()), list(words.str.casefold()))
    lacking = np.flatnonzero(rows == UNMATCHED)
    if len(lacking) > len(rows) / 2:
        raise UserError(
            f"it has only {len(rows) - len(lacking):,} of the {len(rows):,} gold words in their order. "
            "Tag the gold file's sentences, in its order."
        )
    differences = []
    if len(lacking):
        sentence = pd.factorize(gold.frame[gold.sequence])[0][lacking[0]] + 1
        differences.append(
            f"{len(lacking):,} of the {len(rows):,} gold words are missing or tokenised otherwise, and count "
            f"as wrong. The first is {gold_words[lacking[0]]!r}, in sentence {sentence:,}."
        )
    if len(extra := np.setdiff1d(np.arange(len(words)), rows)):
        differences.append(
            f"Of its own words, {len(extra):,} match no gold word and are not scored. "
            f"The first is {words[extra[0]]!r}, at {cells.place(extra[0])}."
        )
    return Matching(rows, [cells.name], unmatched=" ".join(differences) or None)


def _lengths(sentences: Any) -> np.ndarray:
    """How many tokens each sentence has, given the sentence of each token."""
    return np.bincount(pd.factorize(as_keys(sentences))[0])


def _counted_ids(ids: Collection[str]) -> str:
    return "1 id is" if len(ids) == 1 else f"{len(ids):,} ids are"


def _keys_like(gold: Dataset, name: str, cells: Cells) -> pd.Index:
    """The keys of a file's cells, read as the gold column `name` was. What cannot be read so stays text."""
    written = as_keys(cells.strings.to_pandas())
    rule = Rule(**gold.layout["rules"][name])
    if rule.type not in ("number", "date", "time_of_day"):
        return written
    keys = as_keys(Converter(strict=False)(cells, rule)[0])
    return keys.where(keys != "", written)


def _shared_columns(gold: Dataset, table: RawTable) -> dict[str, str]:
    """The columns that both files have, other than the target: the gold name, and the file's own."""
    if not table.header and not table.sequence:
        return {}
    found = {match_column(cells.name, gold.types): cells.name for cells in table.dense}
    barred = (None, gold.sequence, *gold.target)
    return {name: own for name, own in found.items() if name and name not in barred}


def _id_columns(gold: Dataset, table: RawTable) -> dict[str, str]:
    """The gold columns that identify a row, each with the file's name for it."""
    if gold.sequence:
        return {}  # the ids of tokens start again in each sentence
    shared = _shared_columns(gold, table)
    if gold.ids and all(name in shared for name in gold.ids):
        return {name: shared[name] for name in gold.ids}

    named = gold.ids or [name for name in gold.types if ID_NAME.fullmatch(name) and name not in gold.target]
    shared_ids = [name for name in named if name in shared]
    for choice in [*([name] for name in shared_ids), shared_ids]:
        if choice and not gold.frame.duplicated(choice).any():
            return {name: shared[name] for name in choice}
    for name in shared_ids:
        if name.casefold() == "id":  # it is meant as one, so its repeats are a fault
            return {name: shared[name]}

    # Otherwise a column is taken for the id only if its values bear that out. An unnamed index comes last.
    if table.header:
        unshared = [own for own in table.columns if ID_NAME.fullmatch(own) and own not in shared.values()]
    else:
        unshared = list(table.columns)[:-1]
    inputs = [name for name in gold.types if name not in gold.target]
    pairs = [(name, own) for name in named or inputs[:1] if name != UNNAMED for own in unshared]
    pairs += sorted(shared.items(), key=lambda pair: pair[0] == UNNAMED)
    for name, own in pairs:
        if _holds_same_ids(gold, name, table.cells(own)):
            return {name: own}
    # Where each file has ids of its own, their mismatch must be reported.
    gold_ids = [name for name in named if gold.frame[name].is_unique]
    own_ids = [own for own in unshared if _names_rows(table.cells(own))]
    if gold_ids and own_ids and table.header:
        return {gold_ids[0]: own_ids[0]}
    return {}


def _names_rows(cells: Cells) -> bool:
    """Whether a column has no repeats, and does more than count the rows."""
    keys = as_keys(cells.strings.to_pandas())
    counts_rows = any(keys.equals(as_keys(np.arange(first, first + len(keys)))) for first in (0, 1))
    return keys.is_unique and not counts_rows


def _doubts(gold: Dataset, table: RawTable) -> list[str]:
    """Signs that rows which are matched by position may not belong together."""
    shared, doubts = _shared_columns(gold, table), []
    for name, own in shared.items():
        if gold.sequence:
            tells_rows_apart = name == gold.word_column
        else:
            tells_rows_apart = gold.types[name] in ("id", "category", "text") and gold.frame[name].is_unique
        if tells_rows_apart:
            differing = int((as_keys(gold.frame[name]) != _keys_like(gold, name, table.cells(own))).sum())
            if differing:
                doubts.append(f"column {own!r} differs from the gold file's in {differing:,} rows")
    for own in table.columns:
        is_unshared_id = not gold.sequence and ID_NAME.fullmatch(own) and own not in shared.values()
        if is_unshared_id and _names_rows(table.cells(own)):
            doubts.append(f"the gold file has no ids like those in {own!r}")
    return [f"its rows are matched by position, and {doubt}. Check their order." for doubt in doubts]


def _holds_same_ids(gold: Dataset, name: str, cells: Cells) -> bool:
    """Whether the gold column has no repeats, and nearly all the cells are among its values."""
    if gold.types[name] in ("list", "vector") or not gold.frame[name].is_unique:
        return False
    return bool(_keys_like(gold, name, cells).isin(as_keys(gold.frame[name])).mean() > 0.9)


def _check_same_order(gold: Dataset, table: RawTable) -> None:
    """Without ids, refuse a file that shows any sign of holding other rows, or another order."""
    if gold.sequence and table.sequence and len(table.columns) > 1:
        sentences = table.cells(table.sequence).strings.to_pandas()
        check_same_sentences(gold.frame[gold.sequence], sentences, "the gold file")
    if table.rows != len(gold.frame):
        raise UserError(
            f"it has {table.rows:,} rows, and the gold file has {len(gold.frame):,}. "
            "They share no id, so they need the same rows in the same order."
        )
    shared = _shared_columns(gold, table)
    for name, own in shared.items():
        if is_reordered(as_keys(gold.frame[name]), _keys_like(gold, name, table.cells(own))):
            raise UserError(
                f"column {own!r} shows that its rows are not in the order of the gold file. "
                "Sort them alike, or give both files an id."
            )
    for own in table.columns:
        if not gold.sequence and ID_NAME.fullmatch(own) and own not in shared.values():
            _check_not_shuffled(table.cells(own))


def _check_not_shuffled(cells: Cells) -> None:
    keys = as_keys(cells.strings.to_pandas())
    for first in (0, 1):
        if is_reordered(keys, as_keys(np.arange(first, first + len(keys)))):
            raise UserError(
                f"column {cells.name!r} numbers its rows out of order, and the gold file has no such column. "
                "Sort the rows by it, or give both files an id."
            )
