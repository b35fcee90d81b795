"""The table that `predict` gives for raw rows, a batch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlexp.core.predictions import Predictions
from mlexp.data.dataset import Dataset
from mlexp.data.frame import with_integers
from mlexp.errors import UserError
from mlexp.estimators.missing_spellings import with_trained_spellings
from mlexp.runs import exports
from mlexp.runs.intervals import HeldOutErrors
from mlexp.runs.least_sure import LeastSure, with_raw_values
from mlexp.runs.new_scores import NewScores
from mlexp.runs.reasons.background import Background
from mlexp.runs.reasons.table import MOST_REASONS, Reasons
from mlexp.runs.saved_model import SavedModel
from mlexp.runs.sentences import as_conllu
from mlexp.runs.training_rows import TrainingRowSearch
from mlexp.runs.unseen_levels import UnseenLevels


@dataclass(frozen=True, kw_only=True)
class PredictOptions:
    """What the table is to hold. `Run.predict` describes each."""

    top: int | None = None
    labels_only: bool = False
    interval: float | None = None
    explain: int | None = None
    least_sure: int | None = None

    def __post_init__(self) -> None:
        for name in ("top", "explain", "least_sure", "interval"):
            value, option = getattr(self, name), f"--{name.replace('_', '-')}"
            if value is None:
                continue
            if self.labels_only:
                raise UserError(
                    f"this leaves no room for {option}. Give one of the two.", place="--labels-only"
                )
            if name == "interval" and not (isinstance(value, Real) and 0 < float(value) < 1):
                raise UserError("give a share between 0 and 1, such as 0.9.", place=option)
            if name != "interval" and not (isinstance(value, Integral) and int(value) >= 1):
                raise UserError("give a whole number, from 1.", place=option)
        if self.explain and self.explain > MOST_REASONS:
            raise UserError(f"give at most {MOST_REASONS:,}.", place="--explain")

    def for_file(self, output: Path, saved: SavedModel) -> PredictOptions:
        """The options for writing this file. A kind of file that cannot hold the table is refused."""
        exports.check_format(output, has_sentences=saved.task.in_sequences)
        if output.suffix.lower() not in exports.SENTENCE_SUFFIXES:
            return self
        if self.interval or self.explain or self.least_sure:
            raise UserError(
                f"a {output.suffix} file holds only words and tags. Write a .csv file.", place=str(output)
            )
        return replace(self, labels_only=False)  # it has neither header nor probabilities


class Predictor:
    """A saved model applied to one file or frame. `folder` is that of its run, or of its export."""

    def __init__(
        self,
        saved: SavedModel,
        folder: Path,
        source: Any,
        options: PredictOptions,
        background: Callable[[], Background | None],
    ) -> None:
        self.saved, self.options = saved, options
        if options.top and saved.task.family != "classification":
            raise UserError("this takes a model that predicts classes.", place="--top")
        if options.explain:
            Reasons.check(saved)
        self._errors = HeldOutErrors()
        if options.interval or (options.least_sure and saved.task.family == "regression"):
            self._errors = HeldOutErrors.of(saved, folder)
        if options.interval:
            self._errors.check(options.interval, saved)
        self._background = background() if options.explain else None
        self._reasons: Reasons | None = None
        self._empty_sets = 0
        self._decided_by_cost = 0

        self.batches = saved.batches(source)
        self.scores = NewScores(saved)
        self._search = TrainingRowSearch(folder)
        self.unseen_levels = UnseenLevels([*saved.transformers, saved.model])
        self.sentence_columns: list[str] = []
        self.notes: list[str] = []
        """What came up while predicting. Like the scores, they are complete once `frames` has ended."""
        self.warnings: list[str] = []
        """The same, for what even a Python caller is told."""

    def frames(self, update: Callable[[int, int], None] = lambda done, total: None) -> Iterator[pd.DataFrame]:
        """The table, in parts. `update` is given the rows that are done, and their total."""
        least_sure = LeastSure(self.saved, self._errors, self.options.least_sure or 0)
        done = 0
        for batch in self.batches:
            dataset = self._prepared(batch.dataset)

            def show_progress(rows: int, done: int = done) -> None:
                update(done + rows, self.batches.rows)

            predictions = self.saved.predict(dataset, show_progress)
            self.scores.add(dataset, predictions)
            if self.scores.labelled:
                self._search.add(dataset)
            self.unseen_levels.add(dataset)
            if self.options.least_sure:
                rows, keys = least_sure.choose(dataset, predictions)
                frame = self._frame_of_rows(dataset, predictions, rows)
                shown = {*dataset.ids, *self.sentence_columns}
                least_sure.add(with_raw_values(frame, batch.cells.take(rows), done + rows + 1, shown), keys)
            else:
                yield self._frame(dataset, predictions)
            done += len(dataset.frame)
        if self.options.least_sure:
            yield least_sure.frame
        if self._search.are_training_rows:
            self.notes.append(
                "These seem to be the rows that the model was trained on, so their scores flatter it. "
                "The run's own scores are on held-out rows."
            )
        if self._decided_by_cost:
            self.notes.append(
                f"In {self._decided_by_cost:,} rows the prediction is not the likeliest class, "
                "because some mistakes cost more than others."
            )
        if self._empty_sets:
            self.notes.append(
                f"{self._empty_sets:,} prediction sets are empty: no class is likely enough. These are the "
                "rows that the model is least sure of, and a higher --interval fills them."
            )

    def write(self, path: Path, update: Callable[[int, int], None] = lambda done, total: None) -> None:
        """Write the table to a file, in the format that its extension names."""
        exports.write(self.frames(update), path, self.sentence_columns, self._as_conllu)

    def _as_conllu(self, frame: pd.DataFrame) -> bytes:
        (batch,) = self.batches  # files of sentences are read whole
        return as_conllu(batch, frame["prediction"], self.saved.manifest)

    def table(self) -> pd.DataFrame:
        """The whole table."""
        return pd.concat(self.frames(), ignore_index=True)

    def finding_notes(self) -> list[str]:
        """What makes these predictions less reliable than the run's scores, as lines to print."""
        return [f"{finding.message} [{finding.code}]" for finding in self.unseen_levels.findings()]

    def _prepared(self, as_read: Dataset) -> Dataset:
        """A batch as the model takes it. The first one also settles what holds for all."""
        dataset = with_trained_spellings(as_read, self.saved.reader.spellings)
        self.notes += [note for note in dataset.notes[len(as_read.notes) :] if note not in self.notes]
        self.sentence_columns[:] = self.saved.sentence_columns(dataset)
        if self.options.explain and self._background is None:
            self._background = Background.of(dataset, self.saved.manifest["columns"])
            self.warnings.append("The run lacks its training data, so the new rows are their own background.")
        return dataset

    def _frame(self, dataset: Dataset, predictions: Predictions) -> pd.DataFrame:
        options = self.options
        answers = self.saved.columns(predictions, options.top, options.labels_only)
        if self.saved.manifest.get("costs") and predictions.probabilities and predictions.scores is not None:
            self._decided_by_cost += int((predictions.values != predictions.scores.argmax(axis=1)).sum())
        if options.interval:
            answers |= self._errors.columns(self.saved, predictions, dataset.frame, options.interval)
            self._empty_sets += sum(not classes for classes in answers.get("prediction_set", ()))
        if options.explain:
            self._reasons = self._reasons or self._start_reasons(options.explain)
            answers |= self._reasons.columns(dataset, predictions)
        carried = {
            f"input_{name}" if name in answers else name: with_integers(dataset.frame[name])
            for name in (*dataset.ids, *self.sentence_columns)
        }
        return pd.DataFrame(carried | answers, copy=False)

    def _start_reasons(self, count: int) -> Reasons:
        assert self._background
        reasons = Reasons(self.saved, self._background, count)
        is_number = self.saved.task.family == "regression"
        direction = "raises the prediction" if is_number else "speaks for what was predicted in its row"
        self.notes.append(f"Effects are in {reasons.outputs.unit}. A positive one {direction}.")
        return reasons

    def _frame_of_rows(self, dataset: Dataset, predictions: Predictions, rows: np.ndarray) -> pd.DataFrame:
        if self.saved.task.in_sequences:  # a word is explained by its neighbours
            return self._frame(dataset, predictions).iloc[rows].reset_index(drop=True)
        frame = dataset.frame.iloc[rows].reset_index(drop=True)
        return self._frame(
            replace(dataset, frame=frame, parts={"train": np.arange(len(rows))}), predictions[rows]
        )
