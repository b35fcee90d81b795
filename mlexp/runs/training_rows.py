"""Whether the rows to predict are the model's own training rows, on which any score would flatter it."""

from pathlib import Path

import numpy as np

from mlexp.data.dataset import Dataset
from mlexp.runs.check_rows import CHECK_ROWS, LONGEST_TEXT
from mlexp.runs.files import read_json

MOST_COLUMNS = 50
MOST_COPIES = 3
"""A row that occurs more often than this is common, and may be there by chance."""
SHARE_FOUND = 0.5


class TrainingRowSearch:
    """Looks for a run's check rows, which come from all over its training file, in each batch."""

    def __init__(self, folder: Path) -> None:
        has_rows = (folder / CHECK_ROWS).is_file()
        self._rows = read_json(folder / CHECK_ROWS)["rows"] if has_rows else {}
        self._copies = np.zeros(len(next(iter(self._rows.values()), ())), dtype=int)

    def add(self, dataset: Dataset) -> None:
        """Count the copies of each check row in a batch."""
        types = ("number", "category", "ordered", "text")
        names = [name for name in self._rows if dataset.types.get(name) in types][:MOST_COLUMNS]
        if not names or dataset.sequence:
            return
        for position in range(len(self._copies)):
            alike = dataset.frame[names]
            for name in names:
                column, value = alike[name], self._rows[name][position]
                if dataset.types[name] == "text":
                    column = column.str[:LONGEST_TEXT]
                alike = alike[column.isna() if value is None else column == value]
                if alike.empty:
                    break
            self._copies[position] += len(alike)

    @property
    def are_training_rows(self) -> bool:
        found = np.count_nonzero((self._copies > 0) & (self._copies <= MOST_COPIES))
        return found > SHARE_FOUND * len(self._copies)
