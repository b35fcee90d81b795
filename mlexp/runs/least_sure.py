"""The rows to label next: those that a model is least sure of, gathered batch by batch."""

import numpy as np
import pandas as pd

from mlexp.core.predictions import Predictions
from mlexp.data.dataset import Dataset
from mlexp.data.table import RawTable
from mlexp.errors import UserError
from mlexp.runs.intervals import HeldOutErrors
from mlexp.runs.saved_model import SavedModel


class LeastSure:
    """Keeps the `count` least sure rows so far. Rows without a label come before those with one."""

    def __init__(self, saved: SavedModel, errors: HeldOutErrors, count: int) -> None:
        self.saved, self.errors, self.count = saved, errors, count
        self.frame = pd.DataFrame()
        self._keys = np.empty((0, 2))

    def choose(self, dataset: Dataset, predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
        """The positions of a batch's least sure rows, and the keys by which they sort."""
        is_labelled = dataset.frame[dataset.target].notna().any(axis=1)
        keys = np.column_stack([is_labelled, self._sureness(dataset, predictions)])
        rows = self._first(keys)
        return rows, keys[rows]

    def add(self, frame: pd.DataFrame, keys: np.ndarray) -> None:
        """Merge the chosen rows of a batch with those of the earlier ones."""
        if len(self.frame):
            frame, keys = pd.concat([self.frame, frame]), np.concatenate([self._keys, keys])
        kept = self._first(keys)
        self.frame, self._keys = frame.iloc[kept].reset_index(drop=True), keys[kept]

    def _first(self, keys: np.ndarray) -> np.ndarray:
        return np.lexsort(keys.T[::-1])[: self.count]

    def _sureness(self, dataset: Dataset, predictions: Predictions) -> np.ndarray:
        task, scores = self.saved.task, predictions.scores
        if task.family == "regression" and len(self.errors):
            return -self.errors.expected_error(predictions, dataset.frame)
        if scores is None or scores.shape[1] < 2:
            message = f"{self.saved.manifest['candidate']} does not say how sure it is."
            raise UserError(message, place="--least-sure")
        if task.predicts == "labels":
            threshold = 0.5 if predictions.probabilities else 0
            return np.abs(scores - threshold).min(axis=1)
        second, first = np.partition(scores, -2, axis=1)[:, -2:].T
        return first - second


def with_raw_values(
    frame: pd.DataFrame, table: RawTable, row_numbers: np.ndarray, shown: set[str]
) -> pd.DataFrame:
    """With each row's number in the input, and its cells as written, but for the columns `shown` already."""
    raw = {}
    for name in table.columns:
        if name not in shown:
            cells = table.cells(name)
            header = f"input_{name}" if name in (*frame, "row") else name
            raw[header] = (cells.values if cells.is_numeric else cells.strings).to_pandas()
    frame = frame.rename(columns={"row": "input_row"})
    return pd.concat([pd.DataFrame({"row": row_numbers}), frame, pd.DataFrame(raw)], axis=1)
