"""The cells of a file as predictions: classes with their probabilities, sets of labels, numbers or texts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mlexp.core.predictions import Predictions
from mlexp.core.problem import Problem
from mlexp.data.convert import Converter
from mlexp.data.infer import NUMBERS
from mlexp.data.levels import level_key
from mlexp.data.names import find_column, match_column
from mlexp.data.table import Cells, RawTable, Rule
from mlexp.errors import UserError, listed
from mlexp.estimators.least_cost import cheapest_classes
from mlexp.page import Finding
from mlexp.plan.submissions import columns as naming
from mlexp.plan.submissions.alignment import UNMATCHED
from mlexp.plan.submissions.matching import ID_NAME, UNNAMED, Matching, as_keys
from mlexp.registry.metrics.classes import UNTAGGED
from mlexp.registry.metrics.costs import cost_matrix

SUM_TOLERANCE = 0.02
"""How far from 1 a row's probabilities may add up, since files round them."""
MOST_UNKNOWN_LABELS = 2000


@dataclass
class ValueReader:
    """Reads one file's predictions. The table has a row for each gold row, in the gold order."""

    gold: Problem
    table: RawTable
    file: str
    matching: Matching
    column: str | None = None
    """The column of predictions, if the user named it."""
    names: list[str] = field(default_factory=list)
    """The class of each code: the gold classes, and then any that only this file has."""
    used: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def read(self) -> Predictions:
        """The predictions, coded by `names`."""
        self.names = list(self.gold.truth.names)
        match self.gold.task.predicts:
            case "class":
                return self._classes()
            case "labels":
                return Predictions(self._label_sets())
            case "number":
                return Predictions(self._numbers(self._main_column(), self._rule(self._target)))
            case "numbers":
                columns = [self._numbers(self._column_of(name), self._rule(name)) for name in self.names]
                return Predictions(np.column_stack(columns))
        return Predictions(self._texts(self._main_column()))

    @property
    def _target(self) -> str:
        return self.gold.dataset.target[0]

    @property
    def _own_columns(self) -> list[str]:
        """The columns that are neither ids nor among those of the gold file."""
        table, gold_columns = self.table, self.gold.dataset.types
        columns = [name for name in table.columns if name not in (*self.matching.id_columns, table.sequence)]
        if not table.header or len(columns) == 1:
            return columns
        columns = [name for name in columns if name != UNNAMED and not ID_NAME.fullmatch(name)]
        return [name for name in columns if not match_column(name, gold_columns)]

    def _rule(self, name: str) -> Rule:
        return Rule(**self.gold.dataset.layout["rules"][name])

    def _column_of(self, target: str) -> str:
        return naming.column_of_target(target, list(self.table.columns))

    def _main_column(self) -> str:
        return self._label_column(self._own_columns) or naming.only_column(self._own_columns)

    def _label_column(self, own_columns: list[str]) -> str | None:
        """The column that the user, its name or the format marks as the predictions."""
        columns = list(self.table.columns)
        if self.column:
            return find_column(self.column, columns)
        if named := naming.named_prediction(self._target, own_columns):
            return named
        like_target = match_column(self._target, columns) if self.table.header else None
        if like_target is None:
            return next(iter(self.table.target), None)
        # A file may hold a copy of the true values beside its predictions, which would score perfectly.
        rivals = [
            name for name in own_columns if name.casefold() not in ("confidence", like_target.casefold())
        ]
        if rivals and not self.table.sequence:
            cells = as_keys(self.table.cells(like_target).strings.to_pandas())
            if cells.equals(as_keys(self.gold.dataset.frame[self._target])):
                return None
        return like_target

    def _cells(self, column: str) -> Cells:
        self.used.append(column)
        return self.table.cells(column)

    def _require(self, cells: Cells, is_blank: np.ndarray) -> None:
        """Refuse blanks in the rows that are scored: leaving out hard rows must not raise a score."""
        if len(rows := np.flatnonzero(is_blank & self.gold.truth.known)):
            message = f"column {cells.name!r} is blank in {len(rows):,} of {len(is_blank):,} rows."
            raise UserError(f"{message} Give a prediction for every row.", place=cells.place(rows[0]))

    def _numbers(self, column: str, rule: Rule = NUMBERS) -> np.ndarray:
        cells = self._cells(column)
        numbers = Converter()(cells, replace(rule, decimal=None))[0]
        self._require(cells, np.isnan(numbers))
        return np.nan_to_num(numbers)

    def _texts(self, column: str) -> np.ndarray:
        strings = self._cells(column).strings
        if strings.null_count:
            message = f"{self.file} has no text in {strings.null_count:,} rows. They are scored as empty."
            self.findings.append(Finding("empty-predictions", message))
        return np.array(strings.fill_null("").to_pylist(), dtype=object)

    def _classes(self) -> Predictions:
        own_columns = self._own_columns
        by_class = naming.probability_columns(self.names, own_columns) if self.table.header else {}
        others = [name for name in own_columns if name not in by_class.values()]
        column = self._label_column(others)
        if column is None and not by_class:
            likely = [name for name in others if name.casefold() not in naming.NOT_PREDICTIONS]
            column = naming.only_column(likely or others)
        if column and not by_class and self._holds_probabilities(column):
            by_class, column = {self.names[self._positive]: column}, None
        if column is None:
            scores = self._probabilities(by_class)
            return Predictions(self._decided(scores), scores, probabilities=True)

        values = self._codes(column)
        if UNTAGGED in self.names:  # those words have no probabilities
            return Predictions(values)
        if by_class:
            return Predictions(values, self._probabilities(by_class), probabilities=True)
        lone = next((name for name in others if name.casefold() in naming.PROBABILITY_NAMES), None)
        if lone and lone != column and self._follows_positive(lone, values):
            return Predictions(values, self._probabilities({self.names[self._positive]: lone}), True)
        return Predictions(values)

    def _decided(self, probabilities: np.ndarray) -> np.ndarray:
        """The cheapest class, or without costs the likeliest. Of two, 0.5 goes to the positive one."""
        if self.gold.truth.costs:
            return cheapest_classes(
                probabilities, cost_matrix(replace(self.gold.truth, names=tuple(self.names)))
            )
        if self.gold.truth.positive is None or len(self.names) != 2:
            return probabilities.argmax(axis=1)
        return np.where(probabilities[:, self._positive] >= 0.5, self._positive, 1 - self._positive)

    @property
    def _positive(self) -> int:
        assert self.gold.truth.positive is not None
        return self.gold.truth.positive

    def _shares(self, column: str) -> np.ndarray | None:
        """A column's numbers, if there are two classes and all the numbers lie from 0 to 1."""
        if self.gold.truth.positive is None or len(self.gold.truth.names) != 2:
            return None
        numbers = Converter(strict=False).numbers(self.table.cells(column), NUMBERS)[0]
        given = numbers[~np.isnan(numbers)]
        return numbers if len(given) and 0 <= given.min() <= given.max() <= 1 else None

    def _holds_probabilities(self, column: str) -> bool:
        shares = self._shares(column)
        if shares is None or as_keys(shares).isin(self.names).all():
            return False
        return column.casefold() in naming.PROBABILITY_NAMES or bool(((shares > 0) & (shares < 1)).any())

    def _follows_positive(self, column: str, values: np.ndarray) -> bool:
        """Whether a lone probability is that of the positive class, and not that of the predicted one."""
        shares = self._shares(column)
        if shares is None:
            return False
        is_positive = values == self._positive
        if shares[~is_positive].max(initial=0) > shares[is_positive].min(initial=1):
            return False
        return bool(is_positive.any() or shares.min() < 0.5)

    def _probabilities(self, by_class: dict[str, str]) -> np.ndarray:
        self.names += [name for name in by_class if name not in self.names]
        scores = np.zeros((self.table.rows, len(self.names)))
        for name, column in by_class.items():
            scores[:, self.names.index(name)] = self._numbers(column)
        if len(by_class) == 1 and len(self.gold.truth.names) == 2:
            scores[:, 1 - self.names.index(next(iter(by_class)))] = 1 - scores.sum(axis=1)
        is_faulty = (scores < 0).any(axis=1) | (abs(scores.sum(axis=1) - 1) > SUM_TOLERANCE)
        if len(rows := np.flatnonzero(is_faulty & self.gold.truth.known)):
            raise UserError(
                f"in {len(rows):,} rows, {listed(map(repr, by_class.values()))} are not probabilities. "
                "Each must lie from 0 to 1, and a row's must add up to 1.",
                place=self.table.place(rows[0]),
            )
        return scores

    def _levels(self, column: str, target: str) -> pd.Categorical:
        """The labels in the gold file's spelling. Any that were spelled otherwise are reported."""
        cells, remarks = self._cells(column), list[str]()
        rule = replace(self._rule(target), type="category")
        if self.gold.task.in_sequences:
            # Tags are read as written, but case only matters if it tells two gold tags apart.
            names = self.gold.truth.names
            if len(set(map(level_key, names))) == len(names):
                rule = replace(rule, levels=names, keeps_case=False, verbatim=False)
        labels = Converter(remarks.append).levels(cells, rule)[0]
        self.findings += [Finding("respelled-labels", f"{self.file}: {remark}") for remark in remarks]
        if not self.gold.task.in_sequences:
            self._require(cells, labels.isna())
        return labels

    def _codes(self, column: str) -> np.ndarray:
        labels = np.asarray(self._levels(column, self._target), dtype=object)
        is_untagged = pd.isna(labels) & self.gold.truth.known
        self._add_unknown(labels[self.gold.truth.known & ~is_untagged])
        if is_untagged.any():
            self._report_blank_tags(column, is_untagged & (self.matching.rows != UNMATCHED))
            self.names.append(UNTAGGED)
            labels = np.where(is_untagged, UNTAGGED, labels)
        return pd.Index(self.names).get_indexer(labels).clip(0)

    def _report_blank_tags(self, column: str, is_blank: np.ndarray) -> None:
        """A few words without a tag are wrong answers. If most have none, the column is the wrong one."""
        if is_blank.sum() > self.gold.truth.known.sum() / 2:
            self._require(self.table.cells(column), is_blank)
        if len(rows := np.flatnonzero(is_blank)):
            message = f"{self.file}: {len(rows):,} words have no tag, and count as wrong."
            first = f"The first is at {self.table.place(rows[0])}."
            self.findings.append(Finding("empty-predictions", f"{message} {first}"))

    def _add_unknown(self, labels: Sequence[str] | np.ndarray) -> None:
        """A few labels that no gold row has are wrong answers. If most are such, the spelling is at fault."""
        given = pd.Series(labels, dtype="str")
        unknown = given[~given.isin(self.gold.truth.names)].value_counts()
        if unknown.empty:
            return
        summary = (
            f"{unknown.sum():,} of its {len(given):,} labels are not in the gold file: "
            f"{listed(map(repr, unknown.index))}. "
            f"The gold labels are {listed(map(repr, self.gold.truth.names))}."
        )
        if unknown.sum() > len(given) / 2 or len(unknown) > MOST_UNKNOWN_LABELS:
            advice = "Spell them alike, or map them with `dataset.relabel`."
            if pd.to_numeric(pd.Series([*self.names, *unknown.index]), errors="coerce").notna().all():
                advice += " If they are amounts, add --set dataset.task=regression."
            raise UserError(f"{summary} {advice}")
        advice = "These count as wrong. If they are other spellings, map them with `dataset.relabel`."
        self.findings.append(Finding("unknown-labels", f"{self.file}: {summary} {advice}"))
        self.names += [name for name in unknown.index if name not in self.names]

    def _label_sets(self) -> np.ndarray:
        """A column of 0 and 1 for each label."""
        if levels := getattr(self.gold.truth, "levels", ()):
            return np.column_stack(list(map(self._yes_or_no, self.names, levels, strict=True))).astype(
                np.int8
            )
        lists = Converter().lists(self._cells(self._main_column()), self._rule(self._target))[0]
        labels = [label for own in lists for label in own]
        self._add_unknown(labels)
        values = np.zeros((len(lists), len(self.names)), dtype=np.int8)
        rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        values[rows, pd.Index(self.names).get_indexer(labels)] = 1
        return values

    def _yes_or_no(self, target: str, levels: tuple[str, str]) -> np.ndarray:
        column = self._column_of(target)
        labels = self._levels(column, target)
        if others := [label for label in labels.categories if label not in levels]:
            raise UserError(
                f"column {column!r} has {listed(map(repr, others))}, and not only {listed(levels)}."
            )
        return np.asarray(labels == levels[1])
