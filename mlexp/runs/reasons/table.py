"""The columns that `predict --explain` adds."""

import heapq
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlexp.core.predictions import Predictions
from mlexp.data.dataset import Dataset
from mlexp.errors import UserError
from mlexp.runs.reasons.background import MOST_COLUMNS, Background
from mlexp.runs.reasons.columns import ColumnEffects
from mlexp.runs.reasons.outputs import Outputs
from mlexp.runs.reasons.words import Effects, neighbour_effects, shared_out, word_effects
from mlexp.runs.saved_model import SavedModel

MOST_REASONS = 1_000
ROWS_AT_ONCE = 1_000
HIGHEST_CLUSTER = 255


class Reasons:
    """Finds the `count` columns or words with the largest effects on each prediction."""

    def __init__(self, saved: SavedModel, background: Background, count: int) -> None:
        self.saved, self.count = saved, count
        self.outputs = Outputs(saved)
        rules = saved.manifest["layout"]["rules"]
        types = {name: rules[name]["type"] for name in saved.manifest["columns"]}
        self._texts = [name for name, kind in types.items() if kind == "text"]
        if saved.task.in_sequences:
            return
        if not self._texts:
            self.count = min(count, len(types))
        clusters = getattr(saved.model, "n_clusters", None) or HIGHEST_CLUSTER
        highest = len(saved.names) if saved.task.supervised else clusters
        self._columns = ColumnEffects(self.outputs, background, types, highest)

    @staticmethod
    def check(saved: SavedModel) -> None:
        """Refuse a model that would take too long to explain."""
        if (columns := len(saved.manifest["columns"])) > MOST_COLUMNS:
            message = f"this alters each column in turn, and {columns:,} are over {MOST_COLUMNS:,}."
            raise UserError(message, place="--explain")

    def columns(self, dataset: Dataset, predictions: Predictions) -> dict[str, Any]:
        """`base_value`, the reasons' effects and `other_effects` add up to the model's output."""
        task, names = self.saved.task, self.saved.names
        if task.predicts == "numbers":
            return {
                f"{column}_{name}": values
                for position, name in enumerate(names)
                for column, values in self._table(dataset, np.full(len(predictions), position)).items()
            }
        if task.predicts == "labels":
            chosen = (predictions.values if predictions.scores is None else predictions.scores).argmax(axis=1)
            labels = pd.array(names, dtype="str").take(chosen)
            return {"explained_label": labels} | self._table(dataset, chosen)
        if task.predicts == "number":
            return self._table(dataset, np.zeros(len(predictions), dtype=int))
        return self._table(dataset, predictions.values.astype(int))

    def _table(self, dataset: Dataset, chosen: np.ndarray) -> dict[str, Any]:
        size = len(chosen) if self.saved.task.in_sequences else ROWS_AT_ONCE
        bases, totals, largest = [], [], []
        for start in range(0, len(chosen), size):
            part = slice(start, start + size)
            base, total, effects = self._effects(
                replace(dataset, frame=dataset.frame.iloc[part]), chosen[part]
            )
            bases.append(base)
            totals.append(total)
            largest += [
                heapq.nlargest(self.count, row.items(), key=lambda item: abs(item[1])) for row in effects
            ]
        table: dict[str, Any] = {}
        others = np.concatenate(totals)
        for rank in range(self.count):
            reasons, amounts = zip(
                *(row[rank] if rank < len(row) else (None, 0.0) for row in largest), strict=True
            )
            table[f"reason_{rank + 1}"] = pd.array(reasons, dtype="str")
            table[f"reason_{rank + 1}_effect"] = np.array(amounts)
            others = others - amounts
        # Rounding leaves a trace where there are no other effects.
        return table | {"other_effects": np.round(others, 12) + 0.0, "base_value": np.concatenate(bases)}

    def _effects(self, dataset: Dataset, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Effects]]:
        """Each row's base value, the sum of all its effects, and those by name."""
        rows = dataset.frame.drop(columns=dataset.target)
        if self.saved.task.in_sequences:
            base, effects = neighbour_effects(self.outputs, dataset, chosen)
            return base, self.outputs.of_rows(rows, chosen) - base, effects
        base, matrix = self._columns.explain(dataset, chosen)
        effects = [dict(zip(self._columns.names, row, strict=True)) for row in matrix.tolist()]
        for name in self._texts:
            for row, of_words in zip(effects, word_effects(self.outputs, rows, name, chosen), strict=True):
                if any(of_words.values()):
                    for word, effect in shared_out(row.pop(name), of_words).items():
                        is_ambiguous = len(self._texts) > 1 or word in row
                        row[f"{name}: {word}" if is_ambiguous else word] = effect
        return base, matrix.sum(axis=1), effects
