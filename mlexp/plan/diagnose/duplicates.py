"""Duplicates: rows that are the same, or nearly, in every column that a model sees."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mlexp.data.dataset import Dataset
from mlexp.data.media import MEDIA_TYPES
from mlexp.errors import listed
from mlexp.page import Finding
from mlexp.plan.diagnose.likeness import Evidence, RowPairs
from mlexp.plan.diagnose.near_media import near_media
from mlexp.plan.diagnose.near_rows import near_measurements, near_rows
from mlexp.plan.diagnose.near_texts import near_texts
from mlexp.plan.diagnose.sparse import SparseColumn
from mlexp.stats.column import Column, columns_of

EXPLAINED_BY_CHANCE = 0.5
"""A table with few distinct values has equal rows by coincidence. Shuffling each column shows how many to
expect, and duplicates are taken as coincidence where that makes up this share of them."""
NOTABLE_OVERLAP = 0.01
CELLS_SHUFFLED = 1_000_000
FEWEST_SETS_IN_A_CLASS = 4
FEWEST_LARGE_SETS = 20
SMALL_SET = 10


@dataclass
class Duplicates:
    """What was found of duplicates, and done about them."""

    first_rows: np.ndarray | None = None
    """For each training row, the position of the first of its copies. None where rows split plainly."""
    shared: dict[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SeenRows:
    """The training rows, in the columns that a model sees."""

    columns: list[Column]
    sparse: list[SparseColumn]
    size: int

    @cached_property
    def first_rows(self) -> np.ndarray:
        """For each row, the position of the first that equals it."""
        return _first_of_each(pd.factorize(_fingerprints(self.columns, self.sparse, self.size))[0])

    @cached_property
    def copies(self) -> int:
        """How many rows equal an earlier one."""
        return int(np.count_nonzero(self.first_rows != np.arange(self.size)))

    @cached_property
    def copies_are_chance(self) -> bool:
        """Whether coincidence explains the equal rows."""
        if not self.copies:
            return True
        shuffles = _shuffles(self.columns, self.sparse, self.size, self.copies)
        by_chance = self.size - np.mean([len(pd.unique(each)) for each in shuffles])
        return bool(by_chance >= EXPLAINED_BY_CHANCE * self.copies)

    def only(self, names: Container[str]) -> SeenRows:
        """The same rows in these columns."""
        return SeenRows(
            columns=[column for column in self.columns if column.name in names],
            sparse=[column for column in self.sparse if column.name in names],
            size=self.size,
        )

    def distinct(self, rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that equal no earlier one."""
        return rows[self.first_rows[rows] == rows]


def find_duplicates(seen: SeenRows, ids: list[Column], evidence: Evidence | None, setting: str) -> Duplicates:
    """Exact and near copies among the training rows. `setting` is `evaluation.duplicates`."""
    found, first_rows = Duplicates(), np.arange(seen.size)
    if setting == "independent":
        action = "They are split plainly, as asked, so scores may reward memory."
    else:
        action = "Such rows are never split apart, unless you set evaluation.duplicates: independent."

    if seen.copies:
        first = seen.first_rows
        telling = [repr(column.name) for column in ids if (column.codes != column.codes[first]).any()]
        relation = "look the same to a model as" if telling else "repeat"
        fact = f"{_share_of_rows(seen.copies, seen.size)} {relation} an earlier row"
        if not seen.copies_are_chance:
            aside = (
                f"though by {listed(telling, 3)} they may be other cases" if telling else "the target aside"
            )
            found.findings.append(Finding("duplicate-rows", f"{fact}, {aside}. {action}"))
            first_rows = first
        elif setting == "together":
            found.notes.append(f"{fact}. They stay on one side of every split, as asked.")
            first_rows = first
        elif setting == "auto":
            found.notes.append(
                f"{fact}, as expected in a table with so few distinct values: rows split plainly."
            )

    if evidence and (near := _near_copies(seen, evidence)) is not None:
        fact = f"{_share_of_rows(np.count_nonzero(near != np.arange(seen.size)), seen.size)} are near copies"
        found.findings.append(Finding("duplicate-rows", f"{fact} of an earlier row. {action}"))
        first_rows = near[first_rows]
    if setting != "independent" and (first_rows != np.arange(seen.size)).any():
        found.first_rows = first_rows
    return found


def _share_of_rows(count: int, size: int) -> str:
    return f"{count:,} of {size:,} rows ({count / size:.1%})"


def _first_of_each(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_index=True)[1][codes]


def _near_copies(seen: SeenRows, evidence: Evidence) -> np.ndarray | None:
    """For each row, the position of the first of its near copies."""
    rows = seen.distinct(np.arange(seen.size))
    # Essays that share a title are no copies, so only the texts that make up much of a row count.
    lengths = {column: column.values.str.len().sum() for column in seen.columns if column.type == "text"}
    texts = [column for column, length in lengths.items() if length >= max(lengths.values()) / 2]
    proposed: list[RowPairs | None] = [
        pairs for column in texts for pairs in near_texts(column, rows, evidence)
    ]
    proposed += [near_media(column, rows) for column in seen.columns if column.type in MEDIA_TYPES]
    # In a table of few distinct values, rows are close by coincidence too.
    is_coarse = seen.copies_are_chance and seen.copies > seen.size / 10
    if not is_coarse and (seen.sparse or any(column.type in ("number", "vector") for column in seen.columns)):
        proposed.append(near_rows(seen.columns, seen.sparse, rows, evidence))
        proposed.append(near_measurements(seen.columns, rows, evidence))
    links: list[RowPairs] = [pairs for pairs in proposed if pairs]
    if not links:
        return None
    first, second = np.hstack(links)
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(seen.size, seen.size))
    sets = connected_components(graph, directed=False)[1]
    # A tight cluster that makes up much of its class is what that class looks like, and no set of copies.
    largest = max(SMALL_SET, seen.size / FEWEST_LARGE_SETS)
    if evidence.classes is not None:
        class_sizes = np.bincount(evidence.classes + 1)[evidence.classes + 1]
        largest = np.minimum(largest, class_sizes / FEWEST_SETS_IN_A_CLASS)
    sizes = np.bincount(sets)[sets]
    too_large = np.isin(sets, sets[sizes > largest])
    if np.count_nonzero(too_large) >= np.count_nonzero(sizes > 1) / 2:
        return None
    return np.where(too_large, np.arange(seen.size), _first_of_each(sets))


def find_overlap(found: Duplicates, dataset: Dataset, seen: SeenRows, also: list[str]) -> None:
    """Add to `found` the rows of `dev` and `test` that equal a training row, `also` in these columns."""
    if len(dataset.parts) == 1:
        return
    names, sparse = [column.name for column in seen.columns] + also, seen.sparse

    def shared(prints: np.ndarray, rows: np.ndarray) -> int:
        return int(pd.Series(prints[rows]).isin(prints[dataset.parts["train"]]).sum())

    size, columns = len(dataset.frame), columns_of(dataset, names, all_parts=True)
    prints = _fingerprints(columns, sparse, size)
    for part, rows in dataset.parts.items():
        if part == "train":
            continue
        count = found.shared[part] = shared(prints, rows)
        if not count:
            continue
        by_chance = np.mean([shared(each, rows) for each in _shuffles(columns, sparse, size, count)])
        if by_chance >= EXPLAINED_BY_CHANCE * count:
            continue
        fact = (
            f"{count:,} of {len(rows):,} {part} rows ({count / len(rows):.1%}) equal a training row, "
            "ids and target aside."
        )
        if count < NOTABLE_OVERLAP * len(rows):
            found.notes.append(fact)
        else:
            advice = (
                f"If they are the same cases, the {part} score rewards memory: remove them from one file."
            )
            found.findings.append(Finding("train-test-overlap", f"{fact} {advice}"))


def _shuffles(
    columns: list[Column], sparse: list[SparseColumn], size: int, copies: int
) -> Iterator[np.ndarray]:
    """One shuffle is a poor guide to the chance of a few copies, so a small table gets several."""
    affordable = CELLS_SHUFFLED // (size * (len(columns) + len(sparse)))
    for seed in range(np.clip(min(100 // copies, affordable), 1, 20)):
        yield _fingerprints(columns, sparse, size, shuffled=True, seed=seed)


def _fingerprints(
    columns: list[Column], sparse: list[SparseColumn], size: int, shuffled: bool = False, seed: int = 0
) -> np.ndarray:
    """A 64-bit hash of each of the first `size` rows: the sum of a random number for each cell's value."""
    random = np.random.default_rng(seed)
    prints = np.zeros(size, dtype=np.uint64)
    for column in columns:
        codes = column.codes
        if shuffled and column.type in ("text", *MEDIA_TYPES) and column.distinct > 0.1 * column.count:
            # Nobody writes the same text by chance, yet shuffling a lone column would keep every repeat.
            codes = np.where(column.present, np.arange(size), -1)
        hashes = random.bit_generator.random_raw(codes.max() + 2)
        prints += hashes[random.permutation(codes) if shuffled else codes]
    if sparse:
        rows = [column.rows[: column.rows.searchsorted(size)] for column in sparse]
        values = np.concatenate([column.values[: len(own)] for column, own in zip(sparse, rows, strict=True)])
        salts = np.repeat(random.bit_generator.random_raw(len(sparse)), [len(own) for own in rows])
        cells = pd.util.hash_array(pd.util.hash_array(values) ^ salts)
        np.add.at(prints, random.integers(size, size=len(cells)) if shuffled else np.concatenate(rows), cells)
    return prints
