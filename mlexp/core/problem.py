"""A Dataset, posed as a Task."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from mlexp.core.predictions import Truth
    from mlexp.data.dataset import Dataset
    from mlexp.estimators.folds import InnerFolds, RowStructure
    from mlexp.registry.tasks import Task


@dataclass(frozen=True, eq=False)
class Problem:
    dataset: Dataset
    task: Task
    truth: Truth
    """One entry for each row of the Dataset's frame."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The columns that automatic features skip, each with the reason."""
    seed: int = 0
    duplicates: np.ndarray | None = None
    """Rows with one code here are copies or near copies. None where rows split plainly."""
    series: str | None = None
    """In time order, the column whose values each have their own row at every time, as shops do."""
    is_stream: bool = False
    """Whether features are fitted on the first rows only, so that later values may drift far from those."""
    revisions: dict[str, str] = field(default_factory=dict)
    """The commit of each pretrained network that the config pins."""
    feature_counts: dict[tuple[str, ...], int] = field(default_factory=dict, init=False, repr=False)
    """Of the text groups that have been counted, so that a grid counts each once."""
    _varieties: dict[str, int] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def columns(self) -> list[str]:
        """The columns that automatic features read."""
        return [name for name in self.dataset.inputs if name not in self.left_out]

    @cached_property
    def sparse_columns(self) -> frozenset[str]:
        dtypes = self.dataset.frame.dtypes
        return frozenset(name for name, dtype in dtypes.items() if hasattr(dtype, "fill_value"))

    @cached_property
    def wide(self) -> bool:
        """Whether text or sparse columns are most of what automatic features read."""
        texts = sum(self.dataset.types[name] == "text" for name in self.columns)
        return 4 * (texts + len(self.sparse_columns)) >= len(self.columns) > 0

    @cached_property
    def has_media(self) -> bool:
        """Whether automatic features read images or sounds, which give hundreds of dense features."""
        return any(self.dataset.types[name] in ("image", "sound") for name in self.columns)

    @cached_property
    def characters(self) -> dict[str, int]:
        """How much training text each text column holds."""
        texts = [name for name, kind in self.dataset.types.items() if kind == "text"]
        return {name: int(self.training_column(name).str.len().sum()) for name in texts}

    @cached_property
    def target_is_outsize(self) -> bool:
        """Whether the target is so far from unit size that default step sizes and margins cannot suit it."""
        rows = self.dataset.parts["train"]
        values = self.truth.values[rows[self.truth.known[rows]]]
        spread, size = values.std(axis=0), abs(values.mean(axis=0))
        return self.task.role == "regressor" and bool(((spread > 100) | (spread < 0.1) | (size > 1000)).any())

    @cached_property
    def structure(self) -> RowStructure:
        """How the rows depend on each other, for the folds that estimators make themselves."""
        from mlexp.estimators.folds import RowStructure

        return RowStructure(self.truth.units, self.truth.times, self.seed)

    def inner_folds(self) -> InnerFolds:
        """A `cv` for estimators. While the engine fits them, its folds follow `structure`."""
        from mlexp.estimators.folds import InnerFolds

        return InnerFolds(self.task.role == "classifier", self.seed)

    def variety(self, column: str) -> int:
        """How many distinct values a column has in the training file."""
        if column not in self._varieties:
            values = self.training_column(column)
            if self.dataset.types[column] == "vector":
                values = values.map(bytes, na_action="ignore")  # Arrays cannot be hashed.
            self._varieties[column] = values.nunique(dropna=False)
        return self._varieties[column]

    def training_column(self, name: str) -> pd.Series:
        return self.dataset.frame[name].iloc[: len(self.dataset.parts["train"])]
