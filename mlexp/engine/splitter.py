"""Every split of a data set: outer, inner, smaller for the learning curve, and final."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlexp.config.schema import Evaluation
from mlexp.core.fit import NO_ROWS, Split
from mlexp.core.problem import Problem
from mlexp.engine.online import as_stream, stream_steps
from mlexp.errors import UserError
from mlexp.estimators.folds import INNER_FOLDS, Pairs, stratified_order, with_every_class
from mlexp.registry.schemes import SCHEMES, RowsToSplit, Scheme

USUAL_FOLDS = 10
TRAINING_SAMPLE = 1_000
SAMPLE_OVER_FOLDS, SAMPLE_IN_A_FOLD = 3_000, (100, 300)
"""Of a larger training set, where the score is a mean over folds. Predicting can be most of a fit."""
SAMPLED_SINGLE_ROW_SPLITS = 10
"""Under leave-one-out, at most so many splits have a training score."""
MOST_SPLIT_ROWS = 400_000_000
"""Splits times rows: each split lists its training rows."""


@dataclass(frozen=True)
class Splitter:
    """Makes splits that follow the structure of a problem's rows: its groups, duplicates and time."""

    problem: Problem
    evaluation: Evaluation
    scheme: str
    notes: list[str] = field(default_factory=list)

    @property
    def entry(self) -> Scheme:
        """What the scheme can do."""
        return SCHEMES[self.scheme]

    @cached_property
    def groups(self) -> np.ndarray | None:
        """The code of each row's group or sequence."""
        dataset = self.problem.dataset
        return group_codes(dataset.frame, dataset.group or dataset.sequence)

    def rows_of(self, part: str) -> np.ndarray:
        """The rows of one file that can be trained on or scored."""
        rows = self.problem.dataset.parts[part]  # type: ignore[index]
        return rows[self.problem.truth.known[rows]] if self.problem.task.supervised else rows

    def outer(self, only_latest: bool = False) -> list[Split]:
        """The splits that candidates are scored on. In time order, `only_latest` holds out `test_size`."""
        rows, evaluation = self.rows_of("train"), self.evaluation
        if self.entry.split is None:
            return [self.split(rows, self.rows_of("dev"), "dev")]
        if self.entry.streams:
            steps = stream_steps(self.problem)[rows]
            pairs = self.entry.split(RowsToSplit(len(rows), times=steps, warm_up=evaluation.warm_up))
            return [self.split(rows[train], rows[held_out]) for train, held_out in pairs]
        folds = self.fold_count(rows)
        test_size: float | None = evaluation.test_size
        if self.entry.ordered_in_time:
            if only_latest:
                folds = 1
            elif is_set(evaluation, "test_size"):
                folds = evaluation.folds or 1
            else:
                test_size = None
        count = self.unit_count(rows) if self.entry.pooled else folds * evaluation.repeats
        if count * len(rows) > MOST_SPLIT_ROWS:
            message = f"{count:,} splits of {len(rows):,} rows are too many. Use fewer."
            raise UserError(message, ("evaluation",))
        pairs = self.pairs(
            rows,
            self.entry,
            folds=folds,
            repeats=evaluation.repeats,
            test_size=test_size,
            note=self.notes.append,
        )
        if not pairs:
            message = "this leaves no earlier rows to train on. Make `test_size`, `folds` or `gap` smaller."
            raise UserError(message, ("evaluation",))
        if any(len(held_out) > 1 for _, held_out in pairs):
            return [self.split(*pair) for pair in pairs]
        # Models that differ by one training row have nearly the same training score.
        step = len(pairs) // SAMPLED_SINGLE_ROW_SPLITS + 1
        return [self.split(*pair, is_sampled=number % step == 0) for number, pair in enumerate(pairs)]

    def fold_count(self, rows: np.ndarray) -> int:
        """The number of folds that was asked for, or else as many as the rows allow, up to ten."""
        most, asked = self.most_folds(rows, self.entry), self.evaluation.folds
        available = self.what_is_split(rows)
        if self.entry.holds_rows_out and most < (1 if self.entry.ordered_in_time else 2):
            if self.evaluation.gap:
                raise UserError(f"there are only {available}, so this leaves none.", ("evaluation", "gap"))
            raise UserError(f"there are too few to hold any out: {available}.", ("dataset", "path"))
        if "folds" not in self.entry.keys:
            return 1
        if asked and asked > most:
            message = f"{asked} folds need more than the {available} that there are. Ask for at most {most}."
            raise UserError(message, ("evaluation", "folds"))
        if asked:
            return asked
        folds = min(USUAL_FOLDS, most)
        if fewest := self.groups_in_a_class(rows, folds):
            self.notes.append(f"Classes have few groups, so there are {fewest} folds, to hold them all.")
            return fewest
        if 1 < folds < USUAL_FOLDS:
            self.notes.append(f"There are only {available}, so there are {folds} folds.")
        return folds

    def most_folds(self, rows: np.ndarray, scheme: Scheme) -> int:
        """In time order, the first step is only ever trained on."""
        if scheme.ordered_in_time:
            return self.step_count(rows) - 1 - self.evaluation.gap
        return self.unit_count(rows)

    def what_is_split(self, rows: np.ndarray) -> str:
        """Such as "12 groups"."""
        if self.entry.ordered_in_time:
            return f"{self.step_count(rows)} time steps"
        units = self.unit_count(rows)
        if self.groups is not None:
            return f"{units} groups"
        return f"{units} rows" if units == len(rows) else f"{units} distinct rows"

    def groups_in_a_class(self, rows: np.ndarray, folds: int) -> int | None:
        """The fewest groups that a class has, if no class has one for each fold, as with authors' books."""
        if self.groups is None or not self.problem.task.stratified or not self.entry.shuffles:
            return None
        counts = pd.Series(self.groups[rows]).groupby(self.problem.truth.values[rows]).nunique()
        return max(2, int(counts.min())) if counts.max() < folds else None

    def inner(self, split: Split, folds: int) -> list[Split]:
        """Splits of a training set, for tuning."""
        scheme = SCHEMES["kfold" if self.problem.truth.times is None else "time_series"]
        folds = min(folds, self.most_folds(split.train, scheme))
        if folds < (1 if scheme.ordered_in_time else 2):
            return []
        splits = []
        for train, held_out in self.pairs(split.train, scheme, folds=folds):
            rows, unlabelled = self.of_weighed_classes(train), self.apart(split.unlabelled, held_out)
            # Most models cannot be fitted on one row or one class, whatever the tuned values are.
            if len(rows) > 1 and (
                not self.problem.task.stratified or np.ptp(self.problem.truth.values[rows])
            ):
                splits.append(Split(rows, held_out, unlabelled=unlabelled))
        return splits

    def partition(self, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Folds for a model that cross-fits itself, as positions in `rows`. Each row is held out once."""
        problem = self.problem
        if problem.truth.times is not None:
            pairs = problem.structure.folds(rows, INNER_FOLDS)
        elif (folds := min(INNER_FOLDS, self.unit_count(rows))) >= 2:
            pairs = self.positions(rows, SCHEMES["kfold"], folds=folds)
        else:
            pairs = []
        return with_every_class(pairs, problem.truth.values[rows]) if problem.task.stratified else pairs

    def smaller(self, split: Split, share: float) -> Split | None:
        """The split with a share of its training rows; None if too few are left to learn from."""
        rows = self.of_weighed_classes(self.subset(split.train, share))
        values = self.problem.truth.values[rows]
        if len(rows) < 5 or (values == values[0]).all():
            return None
        return replace(split, train=rows, sample=self.sample(rows))

    def test(self) -> Split | None:
        """All the training rows against the test file, if there is one."""
        parts = self.problem.dataset.parts
        return self.split(self.rows_of("train"), parts["test"], "test") if "test" in parts else None

    def final(self) -> Split:
        """All the training rows, for the model that is saved."""
        return self.split(self.rows_of("train"), NO_ROWS, is_sampled=False)

    def split(
        self, train: np.ndarray, held_out: np.ndarray, part: str = "cv", is_sampled: bool = True
    ) -> Split:
        """These rows as a Split, with the unlabelled rows that it may use."""
        if not self.problem.task.supervised:
            return Split(train, held_out, part)  # type: ignore[arg-type]
        rows = self.problem.dataset.parts["train"]
        unlabelled = self.apart(rows[~self.problem.truth.known[rows]], held_out)
        if self.evaluation.labelled:
            labelled = self.subset(train, self.evaluation.labelled)
            train, unlabelled = labelled, np.union1d(unlabelled, np.setdiff1d(train, labelled))
        train = self.of_weighed_classes(train)
        sample = self.sample(train) if is_sampled else NO_ROWS
        split = Split(train, held_out, part, sample, unlabelled)  # type: ignore[arg-type]
        return as_stream(split, self.problem, self.evaluation) if self.entry.streams else split

    def of_weighed_classes(self, rows: np.ndarray) -> np.ndarray:
        """A class without any weight is not trained on: some models would drop it, and others count it."""
        truth = self.problem.truth
        if truth.weights is None or not self.problem.task.stratified:
            return rows
        return rows[np.isin(truth.values[rows], truth.values[rows][truth.weights[rows] > 0])]

    def apart(self, rows: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        """Those of `rows` that may be trained on without their labels, given what is held out."""
        truth = self.problem.truth
        if not len(rows) or not len(held_out):
            return rows
        for codes in (truth.units, self.problem.duplicates):
            if codes is not None:
                rows = rows[~np.isin(codes[rows], codes[held_out])]
        if truth.times is not None and held_out[0] < len(self.problem.dataset.parts["train"]):
            rows = rows[truth.times[rows] < truth.times[held_out].min()]
        return rows

    def sample(self, train: np.ndarray) -> np.ndarray:
        """The training rows that the training score is measured on."""
        if len(train) <= TRAINING_SAMPLE:
            return train
        size = TRAINING_SAMPLE
        if self.entry.pooled:
            size = SAMPLE_IN_A_FOLD[0]
        elif self.entry.shuffles and "folds" in self.entry.keys:
            folds = self.evaluation.folds or USUAL_FOLDS
            size = int(np.clip(SAMPLE_OVER_FOLDS // folds, *SAMPLE_IN_A_FOLD))
        return self.subset(train, size / len(train))[:size]

    def subset(self, rows: np.ndarray, share: float) -> np.ndarray:
        """A seeded share of the rows, in order: whole sequences, stratified, and within any larger share."""
        truth, random = self.problem.truth, np.random.default_rng(self.problem.seed)
        if truth.sequences is not None:
            sequences = random.permutation(np.unique(truth.sequences[rows]))
            return rows[np.isin(truth.sequences[rows], sequences[: max(1, round(share * len(sequences)))])]
        shuffled = random.permutation(len(rows))
        if self.problem.task.stratified:
            shuffled = shuffled[stratified_order(truth.values[rows][shuffled])]
        return rows[np.sort(shuffled[: max(1, round(share * len(rows)))])]

    def unit_count(self, rows: np.ndarray) -> int:
        """How many groups, sets of duplicates or else rows there are."""
        units = self.problem.truth.units
        return len(rows) if units is None else len(np.unique(units[rows]))

    def step_count(self, rows: np.ndarray) -> int:
        """How many distinct times there are."""
        times = self.problem.truth.times
        return len(rows) if times is None else len(np.unique(times[rows]))

    def pairs(self, rows: np.ndarray, scheme: Scheme, **settings: Any) -> Pairs:
        """The training rows and the held-out rows of each split."""
        pairs = [
            (rows[train], rows[held_out]) for train, held_out in self.positions(rows, scheme, **settings)
        ]
        if not scheme.ordered_in_time or not self.problem.task.stratified:
            return pairs
        # The earliest rows may all be of one class. The later splits can still be scored.
        learnable = [pair for pair in pairs if np.ptp(self.problem.truth.values[pair[0]])]
        if 0 < len(learnable) < len(pairs) and "note" in settings:
            settings["note"](f"The earliest rows have one class, which leaves {len(learnable)} splits.")
        return learnable or pairs

    def positions(self, rows: np.ndarray, scheme: Scheme, **settings: Any) -> Pairs:
        """As `pairs`, but as positions in `rows`. No held-out row has a duplicate among the training rows."""
        assert scheme.split
        if self.problem.duplicates is None or not scheme.holds_rows_out:
            return list(scheme.split(self.described(rows, scheme, **settings)))
        copies = pd.factorize(self.problem.duplicates[rows])[0]
        if self.groups is not None or scheme.ordered_in_time:
            # Groups or time decide the sides, so the copies of a held-out row leave the training side.
            pairs = scheme.split(self.described(rows, scheme, **settings))
            pairs = [(train[~np.isin(copies[train], copies[held])], held) for train, held in pairs]
            return [(train, held_out) for train, held_out in pairs if len(train)]
        # The distinct rows are split, and each copy follows its first occurrence.
        firsts = np.unique(copies, return_index=True)[1]
        return [
            (np.flatnonzero(np.isin(copies, train)), np.flatnonzero(np.isin(copies, held_out)))
            for train, held_out in scheme.split(self.described(rows[firsts], scheme, **settings))
        ]

    def described(self, rows: np.ndarray, scheme: Scheme, **settings: Any) -> RowsToSplit:
        """All that a scheme needs to know of the rows."""
        problem, truth = self.problem, self.problem.truth
        stratify = problem.task.stratified and self.evaluation.stratify and problem.dataset.sequence is None
        return RowsToSplit(
            len(rows),
            classes=truth.values[rows] if stratify else None,
            groups=None if self.groups is None else self.groups[rows],
            times=None if truth.times is None else truth.times[rows],
            folds_given=self.given_folds(rows) if "fold_column" in scheme.keys else None,
            gap=self.evaluation.gap,
            seed=problem.seed,
            **settings,
        )

    def given_folds(self, rows: np.ndarray) -> np.ndarray:
        """As in scikit-learn, a row whose fold is -1, or missing, is always trained on."""
        column = self.problem.dataset.frame[self.evaluation.fold_column].iloc[rows]
        key = ("evaluation", "fold_column")
        folds = pd.factorize(column.mask(column.isin([-1, "-1"])), sort=True)[0]
        if folds.min() == folds.max():
            raise UserError(f"{column.name!r} must name at least two folds.", key)
        if self.groups is not None and pd.Series(folds).groupby(self.groups[rows]).nunique().max() > 1:
            raise UserError(f"{column.name!r} puts rows of one group in different folds.", key)
        return folds


def is_set(evaluation: Evaluation, key: str) -> bool:
    """Whether a key has another value than its default."""
    return getattr(evaluation, key) != Evaluation.model_fields[key].default


def group_codes(frame: pd.DataFrame, column: str | None) -> np.ndarray | None:
    """Numbered in sorted order, as scikit-learn's splitters would."""
    return None if column is None else pd.factorize(frame[column], sort=True, use_na_sentinel=False)[0]
