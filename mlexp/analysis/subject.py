"""What the sections of an analysis share."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from mlexp.analysis.key_columns import number_keys, with_keys_as_categories
from mlexp.config.schema import Analysis
from mlexp.data.dataset import Dataset
from mlexp.data.media import MEDIA_TYPES
from mlexp.data.names import find_column, match_column
from mlexp.errors import Key, UserError
from mlexp.plan.diagnose import Diagnosis
from mlexp.stats.associate import Binned
from mlexp.stats.column import Column, column_of, columns_of, number_column
from mlexp.stats.terms import TermCounts

MOST_COMPARED = 100
"""How many columns are compared with each other. The cost grows with the number of pairs."""
COMPOUND_TYPES = ("vector", *MEDIA_TYPES)
"""These are analysed through the number columns that are made from them."""
MOST_PAIRS = 10_000
MOST_POINTS = 2000
MOST_IN_JSON = 10_000


class Subject:
    """The data set under analysis, with its settings and the columns of its training rows.

    Only the columns used most recently are kept, so that sparse data is never all dense at once.
    """

    def __init__(self, dataset: Dataset, settings: Analysis, diagnosis: Diagnosis, seed: int) -> None:
        self.width = len(dataset.types)
        grouped_by = [diagnosis.group, *(match_column(name, dataset.types) for name in settings.by)]
        self.number_keys = number_keys(dataset, dataset.inputs, grouped_by)
        dataset = _with_numbers_of_compounds(with_keys_as_categories(dataset, self.number_keys))
        self.dataset = dataset
        self.settings = settings
        self.diagnosis = diagnosis
        self.seed = seed
        self.frame = dataset.rows()
        remembered = lru_cache(maxsize=2 * MOST_COMPARED)
        self.column = remembered(self._column)
        self.terms = remembered(self._terms)
        self.binned = remembered(self._binned)
        self.features = [
            name
            for name in dataset.inputs
            if name not in diagnosis.identifiers and dataset.types[name] not in COMPOUND_TYPES
        ]

    def _column(self, name: str) -> Column:
        return column_of(self.dataset, name)

    def _terms(self, name: str) -> TermCounts:
        return TermCounts.of(self.column(name))

    def _binned(self, name: str) -> Binned:
        """The column as levels or numbers. A repeated text is a level; other texts count by length."""
        column = self.column(name)
        if column.type == "id" or (column.type == "text" and not self.is_prose(name)):
            column = Column(name, "category", column.values.astype("category"))
        elif column.type in ("text", "list"):
            column = number_column(f"{name} (length)", self.terms(name).lengths)
        if name in self.dataset.target and not column.is_tick_box:
            return Binned.of(column)  # a missing target is a row without a label, and not a class
        return Binned.of(column.with_missing_as_level())

    def is_prose(self, name: str) -> bool:
        """Whether the column is running text, and not a few labels that repeat."""
        if self.dataset.types[name] != "text" or self.dataset.sequence or name in self.diagnosis.identifiers:
            return False
        return self.column(name).distinct > self.column(name).count / 10

    def has_terms(self, name: str) -> bool:
        """Whether the column is made of words or of list items."""
        return self.dataset.types[name] == "list" or self.is_prose(name)

    def has_item(self, name: str, item: int) -> Binned:
        """Whether each row's list holds the item at this position of the column's vocabulary."""
        terms = self.terms(name)
        holds = (terms.counts[:, [item]].toarray().ravel() > 0).astype(int)
        values = pd.Series(pd.Categorical.from_codes(holds, ["no", "yes"]))
        return Binned.of(Column(f"{name}={terms.vocabulary[item]}", "category", values))

    def named(self, name: str, key: Key) -> Column:
        """The column that the setting at `key` names."""
        column = self.column(find_column(name, self.dataset.types, key))
        if column.type == "vector":
            raise UserError(f"{column.name!r} holds vectors. Name a number, such as '{column.name}[0]'.", key)
        if column.type in MEDIA_TYPES:
            raise UserError(f"{column.name!r} holds {column.type}s. Name one of their sizes.", key)
        if not column.count:
            raise UserError(f"the column {column.name!r} is empty. Choose another.", key)
        return column

    @cached_property
    def all_targets(self) -> list[Binned]:
        """Every target. A list of labels gives one target for each label, most frequent first."""
        targets = []
        for name in self.dataset.target:
            if self.dataset.types[name] != "list":
                targets.append(self.binned(name))
                continue
            terms = self.terms(name)
            for label in np.argsort(-terms.rows_with, kind="stable")[:MOST_COMPARED]:
                targets.append(self.has_item(name, label))
        return [target for target in targets if target.column.count]

    @property
    def targets(self) -> list[Binned]:
        """The targets that are compared with every feature: as many as MOST_PAIRS allows."""
        return self.all_targets[: max(1, MOST_PAIRS // max(1, len(self.features)))]

    @property
    def target(self) -> Column | None:
        """The first target, which colours plots and is averaged by key."""
        return self.targets[0].column if self.targets else None

    def sample(self, rows: np.ndarray, most: int = MOST_POINTS) -> tuple[np.ndarray, str]:
        """The rows to draw, and a sentence for the caption if those are not all."""
        if len(rows) <= most:
            return rows, ""
        drawn = np.sort(np.random.default_rng(self.seed).choice(rows, most, replace=False))
        return drawn, f" A random {most:,} of {len(rows):,} rows are drawn."


def _with_numbers_of_compounds(dataset: Dataset) -> Dataset:
    """With a number column for each position of a vector, and for each size of an image or a sound."""
    names = [name for name in dataset.inputs if dataset.types[name] in COMPOUND_TYPES]
    elements = {
        element.name: element.values
        for column in columns_of(dataset, names, all_parts=True)
        for element in (column.elements if column.type == "vector" else column.sizes)
        if element.name not in dataset.types
    }
    if not elements:
        return dataset
    frame = pd.concat([dataset.frame, pd.DataFrame(elements)], axis=1)
    return replace(dataset, frame=frame, types=dataset.types | dict.fromkeys(elements, "number"))


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A table for `metrics.json`. Its CSV file holds the rest of a very long one."""
    return frame.head(MOST_IN_JSON).to_dict("records")


def first_drawn(shown: int, total: int, what: str = "columns") -> str:
    """A sentence for the caption of a figure that leaves something out, or else empty text."""
    return f" The first {shown:,} of {total:,} {what} are drawn." if shown < total else ""


def short(number: float) -> str:
    """A number for a sentence. A year gets no comma."""
    return f"{number:,.0f}" if 9999 < abs(number) < 1e15 else f"{number:.4g}"
