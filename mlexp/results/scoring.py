"""Scores on shared splits, with their intervals and the differences between candidates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mlexp.core.predictions import joined
from mlexp.registry.metrics import Metric, Undefined
from mlexp.registry.schemes import SCHEMES
from mlexp.stats.adjustment import step_down_max_t
from mlexp.stats.bootstrap import MOST_BLOCKS, MOST_JACKKNIFE_BLOCKS, Bootstrap, Tallies
from mlexp.stats.intervals import (
    ROUNDING,
    Estimate,
    corrected_mean,
    mean_of_few_splits,
    paired_shares,
    varies,
    wilson,
)
from mlexp.stats.significance import mcnemar

if TYPE_CHECKING:
    from mlexp.core.fit import Fit, Split
    from mlexp.core.predictions import Predictions, Truth
    from mlexp.results.fits import StudyFits

USUAL_FOLDS = 10
"""Repeats bring no new rows, so they add degrees of freedom to one score's interval only up to this many
splits. With all of them counted, such intervals cover too seldom: see benchmarks/simulation.py."""

TRUSTED_REPEATS = 2
"""Further repeats do not shrink the standard error of a test against the winner. If they did, the winner
would beat its equals too often."""

PENALTY_FOR_DROPPING = 2
"""A race looks several times, and drops a candidate when it looks bad. So its p-value against the
winner is multiplied by this."""

BIASED_WHEN_POOLED = "leave-one-out scores each row by another model, which biases it; use kfold"


@dataclass(frozen=True)
class Score:
    """A mean over splits, with its standard deviation and 95% interval."""

    mean: float = math.nan
    sd: float = math.nan
    low: float = math.nan
    high: float = math.nan
    splits: int = 0
    """How many splits have a score."""
    reason: str | None = None
    """Why the others have none."""


@dataclass(frozen=True)
class Difference:
    """One candidate's score less another's."""

    test: str
    value: float
    low: float
    high: float
    p: float
    t: float = math.nan


@dataclass(frozen=True, eq=False)
class SplitScores:
    """One candidate's scores by metric, each with a value or NaN for every scored split.

    A candidate that was stopped early has `parts` for the first few splits only, and NaN for the rest.
    """

    parts: list[Predictions]
    by_split: dict[str, np.ndarray]
    reasons: dict[str, str]
    tallies: dict[object, Tallies | None] = field(default_factory=dict)
    _shorter: dict[int, SplitScores] = field(default_factory=dict)

    def first(self, splits: int) -> SplitScores:
        """The scores on the first few splits. They are kept, for the sake of their tallies."""
        if splits not in self._shorter:
            by_split = {name: scores[:splits] for name, scores in self.by_split.items()}
            self._shorter[splits] = SplitScores(self.parts[:splits], by_split, self.reasons)
        return self._shorter[splits]

    def mean(self, metric: Metric) -> float:
        scores = usable(self.by_split[metric.name])
        return float(scores.mean()) if len(scores) else math.nan


def usable(scores: np.ndarray) -> np.ndarray:
    """The scores that are not missing."""
    return scores[~np.isnan(scores)]


def score_or_nan(metric: Metric, truth: Truth, predictions: Predictions | None) -> float:
    """The metric's score, or NaN where it is undefined."""
    try:
        return math.nan if predictions is None else metric.score(truth, predictions)
    except Undefined:
        return math.nan


class Scorer:
    """Scores fits on one list of splits. Under leave-one-out their predictions are pooled into one."""

    def __init__(
        self, study_fits: StudyFits, splits: Sequence[Split], metrics: Sequence[Metric] = ()
    ) -> None:
        self.study_fits = study_fits
        self.truth, self.splits, self.seed = study_fits.truth, splits, study_fits.seed
        self.metrics = metrics or study_fits.metrics
        scheme = SCHEMES[study_fits.scheme]
        single_rows = all(len(split.held_out) == 1 for split in splits)
        self.pooled = len(splits) > 1 and (scheme.pooled or single_rows)
        self.approximate = self.pooled or not scheme.has_p_values
        """Whether no test is valid, so that intervals are approximate and no p-value is shown."""
        self.most_df = max(len(study_fits.splits) // study_fits.repeats, USUAL_FOLDS) - 1
        self.has_few_splits = 1 < len(splits) < min(len(study_fits.splits), USUAL_FOLDS)
        """Whether these are only the first few of the study's splits, so that their rows must help out."""
        self.clusters = study_fits.task.family == "clustering"
        self.rows = [split.held_out for split in splits]
        if self.pooled:
            self.rows = [np.concatenate(self.rows)]
        self.truths = [self.truth[rows] for rows in self.rows]
        self._bootstraps: dict[tuple[bool, bool], Bootstrap] = {}
        self._shorter: dict[int, Scorer] = {}

    def _on_first(self, splits: int) -> Scorer:
        """A scorer of the first few splits, for a candidate that was stopped early."""
        if splits not in self._shorter:
            self._shorter[splits] = Scorer(self.study_fits, self.splits[:splits], self.metrics)
        return self._shorter[splits]

    def split_scores(self, fits: Sequence[Fit]) -> SplitScores:
        """Score the fits of all the splits, or of the first few unless pooled. None may have failed."""
        if missing := len(self.splits) - len(fits):
            first = self._on_first(len(fits)).split_scores(fits)
            padded = {name: np.append(scores, [np.nan] * missing) for name, scores in first.by_split.items()}
            return SplitScores(first.parts, padded, first.reasons)
        parts = [fit.held_out for fit in fits if fit.held_out is not None]
        split_scores = SplitScores([joined(parts)] if self.pooled else parts, {}, {})
        shared: dict[object, tuple[list[int], np.ndarray, str | None]] = {}
        for metric in self.metrics:
            scores, reason = np.full(len(self.truths), np.nan), None
            if self.pooled and metric.compares_rows:
                reason = BIASED_WHEN_POOLED
            else:
                work = metric.tally or metric.compute
                if work not in shared:
                    shared[work] = self._each_split(metric, split_scores.parts)
                positions, results, reason = shared[work]
                if positions:
                    scores[positions] = metric.from_sums(results) if metric.tally else results[:, 0]
            split_scores.by_split[metric.name] = scores
            if np.isnan(scores).any():
                split_scores.reasons[metric.name] = reason or metric.undefined
        return split_scores

    def _each_split(
        self, metric: Metric, parts: Sequence[Predictions]
    ) -> tuple[list[int], np.ndarray, str | None]:
        """The splits that have a tally or a score, those results stacked, and why the others have none."""
        if self._in_one_pass(metric):
            sums = metric.sums(self._all_truth, joined(parts), self._split_of_row, len(parts))
            return list(range(len(parts))), sums, None
        results, reason = {}, None
        for position, pair in enumerate(zip(self.truths, parts, strict=True)):
            try:
                results[position] = metric.sums(*pair)[0] if metric.tally else [metric.score(*pair)]
            except Undefined as error:
                reason = str(error)
        return list(results), np.array(list(results.values())), reason

    def _in_one_pass(self, metric: Metric) -> bool:
        return metric.row_by_row and len(self.rows) > 1 and bool(self._all_truth.known.all())

    def score(self, split_scores: SplitScores, metric: Metric) -> Score:
        """The mean over the splits, with its 95% interval."""
        if (fitted := len(split_scores.parts)) < len(self.truths):
            return self._on_first(fitted).score(split_scores.first(fitted), metric)
        scores, reason = usable(split_scores.by_split[metric.name]), split_scores.reasons.get(metric.name)
        if not len(scores):
            return Score(reason=reason)
        mean, sd = float(scores.mean()), float(scores.std(ddof=1)) if len(scores) > 1 else math.nan
        if varies(scores):
            low, high = self._mean(scores, split_scores, metric).interval
        else:
            low, high = self._interval_from_rows(split_scores, metric, mean)
        least, most = metric.bounds
        return Score(mean, sd, float(max(low, least)), float(min(high, most)), len(scores), reason)

    def _mean(self, scores: np.ndarray, split_scores: SplitScores, metric: Metric) -> Estimate:
        estimate = corrected_mean(scores, self.overlap)
        tallies = self.tallies(split_scores, metric) if self.has_few_splits else None
        if tallies and (by_rows := self.bootstrap(metric).estimate(estimate.value, tallies)):
            return mean_of_few_splits(scores, self.overlap, by_rows)
        return replace(estimate, df=min(estimate.df, self.most_df))

    def _interval_from_rows(
        self, split_scores: SplitScores, metric: Metric, score: float
    ) -> tuple[float, float]:
        if metric.successes and self.rows_are_alike:
            return wilson(score, len(self._scored_rows))
        if self.truth.names and metric.needs_target and (perfect := self._if_perfect(metric, score)):
            return perfect
        tallies = self.tallies(split_scores, metric)
        low, high = self.bootstrap(metric).interval(score, tallies) if tallies else (math.nan, math.nan)
        # An extreme such as Dunn's index may not move when rows are dropped, which is no sign of certainty.
        return (math.nan, math.nan) if low == high and not metric.needs_target else (low, high)

    def _if_perfect(self, metric: Metric, score: float) -> tuple[float, float] | None:
        """No resample of flawless predictions has a flaw, so Wilson's interval stands in."""
        best = 1 if metric.higher_is_better else 0
        if metric.bounds[1] != 1 or abs(score - best) > ROUNDING or self.truth.values.dtype.kind == "f":
            return None
        rows, values = len(np.unique(self._units(self._scored_rows))), self.truth.values[self._scored_rows]
        if not metric.successes and values.ndim == 1:
            sizes = np.bincount(values)
            rows = min(rows, sizes[sizes > 0].min())
        return wilson(best, rows)

    def difference(self, first: SplitScores, second: SplitScores, metric: Metric) -> Difference | None:
        """Test the difference on the splits that both have a score for. None if there is no such split."""
        if (shared := min(len(first.parts), len(second.parts))) < len(self.truths):
            return self._on_first(shared).difference(first.first(shared), second.first(shared), metric)
        differences = first.by_split[metric.name] - second.by_split[metric.name]
        differences[np.abs(differences) <= ROUNDING * np.abs(first.by_split[metric.name])] = 0
        differences = usable(differences)
        if not len(differences):
            return None
        value = float(differences.mean())
        rows_help = self.has_few_splits and len(differences) > 1
        if rows_help and (by_rows := self._resampled_difference(value, first, second, metric)):
            estimate = mean_of_few_splits(differences, self.overlap, by_rows)
            return Difference("paired_bootstrap", value, *estimate.interval, estimate.p)
        if len(differences) > 1 and (varies(differences) or not differences.any()):
            estimate = corrected_mean(differences, self.overlap)
            return Difference("corrected_t", estimate.value, *estimate.interval, estimate.p, estimate.t)
        if only := self._right_in_only_one(first, second, metric):
            interval = paired_shares(*only, len(self._scored_rows))
            return Difference("mcnemar", value, *interval, mcnemar(*only))
        by_rows = self._resampled_difference(value, first, second, metric)
        return Difference("paired_bootstrap", value, *by_rows.interval, by_rows.p) if by_rows else None

    def _resampled_difference(
        self, value: float, first: SplitScores, second: SplitScores, metric: Metric
    ) -> Estimate | None:
        first_tallies, second_tallies = self.tallies(first, metric), self.tallies(second, metric)
        if first_tallies is None or second_tallies is None:
            return None
        return self.bootstrap(metric).difference(value, first_tallies, second_tallies)

    def _right_in_only_one(
        self, first: SplitScores, second: SplitScores, metric: Metric
    ) -> tuple[int, int] | None:
        """McNemar's two counts, where the rows that they count are independent and weigh the same."""
        if not metric.successes or len(self.truths) > 1 or self.truth.weights is not None:
            return None
        truth = self.truths[0]
        one, other = (
            metric.successes(truth, split_scores.parts[0]) & truth.known for split_scores in (first, second)
        )
        units = self._units(self.rows[0][one != other])
        if len(np.unique(units)) < len(units):
            return None
        return int((one > other).sum()), int((other > one).sum())

    def adjust_for_pick(
        self, differences: Sequence[Difference], candidates: Sequence[SplitScores], metric: Metric
    ) -> np.ndarray:
        """Adjusted p-values of the first candidate, the winner, against each of the others."""
        p_values = np.array([self._cautious_p(difference) for difference in differences])
        is_dropped = [len(rival.parts) < len(self.truths) for rival in candidates[1:]]
        p_values = np.where(is_dropped, np.minimum(PENALTY_FOR_DROPPING * p_values, 1), p_values)
        if len(p_values) < 2:
            return p_values
        if len(self.truths) > 1:
            scores = np.column_stack([candidate.by_split[metric.name] for candidate in candidates])
            return step_down_max_t(p_values, scores, overlap=self.overlap, seed=self.seed)
        # One split does not show which candidates err together, but resamples of its rows do.
        tallies = [self.tallies(candidate, metric) for candidate in candidates]
        scores = self.bootstrap(metric).deviations([one for one in tallies if one])
        return step_down_max_t(p_values, scores, overlap=0, seed=self.seed)

    def _cautious_p(self, difference: Difference) -> float:
        """The p-value with the standard error of at most `TRUSTED_REPEATS` repeats."""
        splits = len(self.truths)
        trusted = TRUSTED_REPEATS * (self.most_df + 1)
        if splits <= trusted or math.isnan(difference.t):
            return difference.p
        widening = math.sqrt((1 / trusted + self.overlap) / (1 / splits + self.overlap))
        return max(difference.p, Estimate(difference.t, standard_error=widening, df=splits - 1).p)

    def optimism_of_race(
        self, candidates: Sequence[SplitScores], winner: SplitScores, metric: Metric
    ) -> float:
        """The largest optimism of any round. A pick on the first few splits flatters only their share."""
        finalists = [one for one in candidates if len(one.parts) == len(self.truths)]
        rounds = [self.optimism(finalists, winner, metric)]
        for count in {len(one.parts) for one in candidates} - {len(self.truths)}:
            running = {one: one.first(count) for one in candidates if len(one.parts) >= count}
            optimism = self._on_first(count).optimism(list(running.values()), running[winner], metric)
            rounds.append(optimism * count / len(self.truths))
        return max(rounds)

    def optimism(self, candidates: Sequence[SplitScores], winner: SplitScores, metric: Metric) -> float:
        """How much of the winner's score comes from its having been picked among `candidates`."""
        if len(candidates) < 2:
            return 0.0
        # Not stored: a large grid's tallies are needed only this once.
        tallied = {
            split_scores: tallies
            for split_scores in candidates
            if (tallies := self._tally(split_scores, metric))
        }
        if winner not in tallied:
            return 0.0
        return self.bootstrap(metric).optimism(list(tallied.values()), list(tallied).index(winner))

    def tallies(self, split_scores: SplitScores, metric: Metric) -> Tallies | None:
        """The sums that the bootstrap resamples. Metrics that need the same sums share them."""
        work = metric.tally or metric.compute
        if work not in split_scores.tallies:
            split_scores.tallies[work] = self._tally(split_scores, metric)
        shared = split_scores.tallies[work]
        return Tallies(shared.sums, metric) if shared else None

    def _tally(self, split_scores: SplitScores, metric: Metric) -> Tallies | None:
        if self._resamples_pooled(metric):
            return self.bootstrap(metric).tally(metric, [self._all_truth], [joined(split_scores.parts)])
        return self.bootstrap(metric).tally(metric, self.truths, split_scores.parts)

    def _resamples_pooled(self, metric: Metric) -> bool:
        """Where pooling changes no sum, or there is no tally. But cluster numbers belong to their split."""
        return self._in_one_pass(metric) or (not metric.tally and not self.clusters)

    def bootstrap(self, metric: Metric) -> Bootstrap:
        """The draws of rows that all candidates share for this metric."""
        key = (metric.tally is None, self._resamples_pooled(metric))
        if key not in self._bootstraps:
            rows = [np.concatenate(self.rows)] if self._resamples_pooled(metric) else self.rows
            most = MOST_BLOCKS if metric.tally else MOST_JACKKNIFE_BLOCKS
            self._bootstraps[key] = Bootstrap([self._units(part) for part in rows], most, self.seed)
        return self._bootstraps[key]

    def _units(self, rows: np.ndarray) -> np.ndarray:
        units = self.truth.sequences if self.truth.units is None else self.truth.units
        return rows if units is None else units[rows]

    @cached_property
    def _all_truth(self) -> Truth:
        return self.truth[np.concatenate(self.rows)]

    @cached_property
    def _split_of_row(self) -> np.ndarray:
        return np.arange(len(self.rows)).repeat([len(rows) for rows in self.rows])

    @cached_property
    def _scored_rows(self) -> np.ndarray:
        rows = np.unique(np.concatenate(self.rows))
        return rows[self.truth.known[rows]]

    @cached_property
    def rows_are_alike(self) -> bool:
        """Whether the held-out rows are independent and weigh the same, as Wilson's interval assumes."""
        rows = self._scored_rows
        return self.truth.weights is None and len(np.unique(self._units(rows))) == len(rows)

    @cached_property
    def overlap(self) -> float:
        """Held-out rows for each training row, counting those whose label is only hidden."""
        known = self.truth.known
        training = sum(len(split.train) + np.count_nonzero(known[split.unlabelled]) for split in self.splits)
        return sum(map(len, self.rows)) / training
