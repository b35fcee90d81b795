"""A Result: which candidate is best, by how much, and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mlexp.registry.metrics.costs import best_constant_class
from mlexp.registry.schemes import SCHEMES
from mlexp.results.scoring import Difference, Score, Scorer, SplitScores, usable
from mlexp.stats.adjustment import holm
from mlexp.stats.intervals import ALPHA, rounded_for_ranking

if TYPE_CHECKING:
    from mlexp.registry.metrics import Metric
    from mlexp.results.fits import CandidateFits, StudyFits


@dataclass(frozen=True, eq=False)
class RankedCandidate:
    """A candidate with its scores by metric. The scores of one that failed are missing."""

    candidate: CandidateFits
    split_scores: SplitScores | None
    scores: dict[str, Score]
    test: dict[str, Score]

    @property
    def name(self) -> str:
        return self.candidate.name


@dataclass(frozen=True)
class Comparison:
    """A test of one candidate against another."""

    first: RankedCandidate
    second: RankedCandidate
    difference: Difference
    p_adjusted: float

    @property
    def differs(self) -> bool:
        return self.p_adjusted < ALPHA


@dataclass(frozen=True)
class Result:
    """The candidates of a study, scored, ranked and tested."""

    study_fits: StudyFits
    scorer: Scorer
    metric: Metric
    """The first of the study's metrics that some candidate has a score for."""
    ranking: list[RankedCandidate]
    """Best first; then those that were stopped early; then those without a score; then those that failed."""
    baseline: RankedCandidate
    winner: RankedCandidate | None = None
    reference: RankedCandidate | None = None
    """The candidate that `evaluation.reference` names, or else the winner."""
    against_winner: list[Comparison] = field(default_factory=list)
    against_reference: list[Comparison] = field(default_factory=list)
    against_baseline: Comparison | None = None
    """The winner's test, adjusted because every candidate had the chance to beat the baseline."""

    @cached_property
    def corrected(self) -> Score:
        """The winner's score, less what it owes to the luck of being picked."""
        if self.winner is None or self.winner.split_scores is None:
            return Score()
        # In the order written, since ties broken in rank order would favour the winner.
        written = {candidate: position for position, candidate in enumerate(self.study_fits.candidates)}
        scored = [
            ranked.split_scores
            for ranked in sorted(self.ranking, key=lambda ranked: written[ranked.candidate])
            if ranked.split_scores and ranked.scores[self.metric.name].splits
        ]
        optimism = self.scorer.optimism_of_race(scored, self.winner.split_scores, self.metric)
        score = self.winner.scores[self.metric.name]
        shifted = np.array([score.mean, score.low, score.high]) - self.metric.sign * optimism
        mean, low, high = np.clip(shifted, *self.metric.bounds).tolist()
        return replace(score, mean=mean, low=low, high=high)

    @property
    def candidates(self) -> list[CandidateFits]:
        """The fits of each candidate, best first."""
        return [ranked.candidate for ranked in self.ranking]

    @property
    def everyone(self) -> list[RankedCandidate]:
        """With the baseline last, unless it is a candidate already."""
        listed = any(ranked.name == self.baseline.name for ranked in self.ranking)
        return self.ranking if listed else [*self.ranking, self.baseline]

    @cached_property
    def dropped(self) -> list[RankedCandidate]:
        """The candidates that a race stopped before the last split."""
        return [ranked for ranked in self.ranking if ranked.candidate.status == "dropped"]

    def behind_winner(self, ranked: RankedCandidate) -> float:
        """By how much a candidate's score is worse than the winner's, on the splits that both have."""
        if not (self.winner and self.winner.split_scores and ranked.split_scores):
            return math.nan
        name = self.metric.name
        leads = usable(self.winner.split_scores.by_split[name] - ranked.split_scores.by_split[name])
        return self.metric.sign * float(leads.mean()) + 0.0 if len(leads) else math.nan

    def comparable_score(self, ranked: RankedCandidate) -> Score:
        """A candidate's score. If it was dropped, allow for how easy or hard its few splits were."""
        score = ranked.scores[self.metric.name]
        if not (ranked.candidate.is_dropped and self.winner):
            return score
        mean = self.winner.scores[self.metric.name].mean - self.metric.sign * self.behind_winner(ranked)
        shift = mean - score.mean
        return replace(score, mean=mean, low=score.low + shift, high=score.high + shift)

    @property
    def has_named_reference(self) -> bool:
        """Whether `evaluation.reference` names a candidate that has scores."""
        return self.reference is not None and self.reference.name == self.study_fits.reference

    def favours_first(self, comparison: Comparison) -> bool:
        """Whether the test shows its first candidate to be the better one."""
        return comparison.differs and self.metric.sign * comparison.difference.value > 0


def rank(study_fits: StudyFits) -> Result:
    """Score the candidates, put them in order, and test the differences."""
    scorer = Scorer(study_fits, study_fits.splits)
    test_scorer = Scorer(study_fits, [study_fits.test]) if study_fits.test else None
    candidates = [_scored(candidate, scorer, test_scorer) for candidate in study_fits.candidates]
    baseline = _scored(_fair_baseline(study_fits), scorer, test_scorer)
    metric = _ranking_metric(study_fits.metrics, candidates)
    ranking = _in_order(candidates, metric)
    if not ranking or not ranking[0].split_scores:
        return Result(study_fits, scorer, metric, ranking, baseline)

    winner = ranking[0]
    against_winner = _against_winner(ranking, scorer, metric)
    reference, against_reference = winner, against_winner
    for named in [*ranking, baseline]:
        if named.name == study_fits.reference and named.split_scores:
            reference = named
            pairs = [(reference, other) for other in ranking if other is not reference]
            against_reference = _with_holm(_compare(pairs, scorer, metric))
            break
    # Every candidate had the chance to beat the baseline, so all of those tests count.
    with_baseline = _with_holm(_compare([(ranked, baseline) for ranked in ranking], scorer, metric))
    return Result(
        study_fits,
        scorer,
        metric,
        ranking,
        baseline,
        winner=winner,
        reference=reference,
        against_winner=against_winner,
        against_reference=against_reference,
        against_baseline=next((one for one in with_baseline if one.first is winner), None),
    )


def _ranking_metric(metrics: Sequence[Metric], candidates: Sequence[RankedCandidate]) -> Metric:
    for metric in metrics:
        if any(ranked.scores[metric.name].splits for ranked in candidates):
            return metric
    return metrics[0]


def _fair_baseline(study_fits: StudyFits) -> CandidateFits:
    """The baseline, kept to one class under leave-one-out.

    Leaving a row out of balanced classes makes its class the minority. The majority is then always wrong,
    and any guess would beat it.
    """
    baseline, task = study_fits.baseline, study_fits.task
    if not SCHEMES[study_fits.scheme].pooled or task.predicts != "class" or task.in_sequences:
        return baseline
    held_out = [fit.held_out for fit in baseline.fits if fit.held_out]
    if baseline.error or len({int(predictions.values[0]) for predictions in held_out}) == 1:
        return baseline
    rows = np.concatenate([split.held_out for split in study_fits.splits])
    best_class = best_constant_class(study_fits.truth[rows])
    fits = []
    for fit, predictions in zip(baseline.fits, held_out, strict=True):
        constant = replace(predictions, values=np.full(len(predictions), best_class))
        fits.append(replace(fit, held_out=constant))
    return replace(baseline, fits=fits)


def _scored(candidate: CandidateFits, scorer: Scorer, on_test: Scorer | None) -> RankedCandidate:
    missing = {metric.name: Score() for metric in scorer.metrics}
    if candidate.error or not candidate.fits:
        return RankedCandidate(candidate, None, missing, missing)
    split_scores, test = scorer.split_scores(candidate.fits), missing
    if on_test and candidate.test and not candidate.test.error:
        test_scores = on_test.split_scores([candidate.test])
        test = {metric.name: on_test.score(test_scores, metric) for metric in scorer.metrics}
        test_scores.tallies.clear()
    return RankedCandidate(
        candidate,
        split_scores,
        {metric.name: scorer.score(split_scores, metric) for metric in scorer.metrics},
        test,
    )


def _in_order(candidates: Sequence[RankedCandidate], metric: Metric) -> list[RankedCandidate]:
    def place(ranked: RankedCandidate) -> tuple[int, int, float]:
        score = ranked.scores[metric.name].mean
        if not ranked.split_scores:
            return 2, 0, 0
        if math.isnan(score):
            return 1, 0, 0
        rounded = rounded_for_ranking(score)
        # Means over different splits cannot be compared, so whichever was stopped sooner comes later.
        return 0, -len(ranked.candidate.fits), -metric.sign * rounded

    return sorted(candidates, key=place)


def _compare(
    pairs: Sequence[tuple[RankedCandidate, RankedCandidate]], scorer: Scorer, metric: Metric
) -> list[Comparison]:
    """Test each pair that can be tested. The p-values are not adjusted yet."""
    comparisons = []
    for first, second in pairs:
        if first.split_scores and second.split_scores:
            difference = scorer.difference(first.split_scores, second.split_scores, metric)
            if difference:
                comparisons.append(Comparison(first, second, difference, p_adjusted=difference.p))
    return comparisons


def _with_holm(comparisons: list[Comparison]) -> list[Comparison]:
    """For tests that were chosen before any score was seen."""
    adjusted = holm([one.difference.p for one in comparisons])
    return [replace(one, p_adjusted=float(p)) for one, p in zip(comparisons, adjusted, strict=True)]


def _against_winner(ranking: list[RankedCandidate], scorer: Scorer, metric: Metric) -> list[Comparison]:
    """The winner against each other candidate, allowing for its having been picked on these scores."""
    winner, *rivals = ranking
    comparisons = _compare([(winner, rival) for rival in rivals], scorer, metric)
    tested = [winner, *(one.second for one in comparisons)]
    adjusted = scorer.adjust_for_pick(
        [one.difference for one in comparisons],
        [ranked.split_scores for ranked in tested if ranked.split_scores],
        metric,
    )
    return [replace(one, p_adjusted=float(p)) for one, p in zip(comparisons, adjusted, strict=True)]
