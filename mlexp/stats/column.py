"""One column as arrays, each worked out once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mlexp.data.dataset import ColumnType, Dataset

CATEGORIES = ("category", "ordered")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    type: ColumnType
    values: pd.Series

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray | slice) -> "Column":
        return Column(self.name, self.type, self.values.iloc[rows])

    @cached_property
    def numbers(self) -> np.ndarray:
        """A number column's values, a date's days since 1970, or an ordered level's rank. NaN is missing."""
        if self.type == "date":
            return ((self.values - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
        if self.type == "ordered":
            return np.where(self.present, self.values.cat.codes, np.nan)
        return np.asarray(self.values.array, dtype=float)

    @cached_property
    def codes(self) -> np.ndarray:
        """The values numbered from 0 in order of appearance, with -1 for missing."""
        if self.type == "list":
            return pd.factorize(self.values.where(self.present))[0]
        return pd.factorize(self.numbers if self.type == "number" else self.values)[0]

    @cached_property
    def present(self) -> np.ndarray:
        if self.type == "list":
            return self.values.to_numpy().astype(bool)
        return ~np.isnan(self.numbers) if self.type == "number" else self.values.notna().to_numpy()

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.present))

    @cached_property
    def distinct(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    def spell(self, code: int) -> str:
        value = self.values.iloc[int(np.argmax(self.codes == code))]
        return f"{value:.12g}" if self.type == "number" else str(value)


def columns_of(dataset: Dataset, names: Iterable[str], frame: pd.DataFrame | None = None) -> list[Column]:
    """The named columns of `frame`, by default of the training rows."""
    frame = dataset.rows() if frame is None else frame
    return [Column(name, dataset.types[name], frame[name]) for name in names]
