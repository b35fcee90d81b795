"""Who won a contest, by how much, and how sure that is: the numbers behind a Ranking."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from mlexp.results.scoring import Card, Difference, Score, Scorer
from mlexp.stats.adjustment import holm
from mlexp.stats.intervals import ALPHA

if TYPE_CHECKING:
    from mlexp.registry.metrics import Metric
    from mlexp.results.contest import Contender, Contest


@dataclass(frozen=True, eq=False)
class Entrant:
    """A contender with its scores by metric. One that failed has no card, and its scores are missing."""

    contender: Contender
    card: Card | None
    scores: dict[str, Score]
    test: dict[str, Score]

    @property
    def name(self) -> str:
        return self.contender.name


@dataclass(frozen=True)
class Comparison:
    first: Entrant
    second: Entrant
    difference: Difference
    p_adjusted: float

    @property
    def differs(self) -> bool:
        return self.p_adjusted < ALPHA


@dataclass(frozen=True)
class Standings:
    contest: Contest
    scorer: Scorer
    metric: Metric
    """The first of the contest's metrics that some candidate has a score for."""
    entrants: list[Entrant]
    """Best first; then those without a score; then those that failed."""
    baseline: Entrant
    winner: Entrant | None
    reference: Entrant | None
    against_winner: list[Comparison]
    against_reference: list[Comparison]
    against_baseline: Comparison | None
    """The winner's, adjusted for every candidate's having had the chance to beat the baseline."""
    corrected: Score

    @property
    def everyone(self) -> list[Entrant]:
        """With the baseline last, unless it is a candidate already."""
        listed = any(entrant.name == self.baseline.name for entrant in self.entrants)
        return self.entrants if listed else [*self.entrants, self.baseline]

    def favours_first(self, comparison: Comparison) -> bool:
        return comparison.differs and self.metric.sign * comparison.difference.value > 0


def stand(contest: Contest) -> Standings:
    scorer = Scorer(contest, contest.splits)
    on_test = Scorer(contest, [contest.test]) if contest.test else None
    *entered, baseline = (_enter(one, scorer, on_test) for one in [*contest.contenders, contest.baseline])
    scored = (one for one in contest.metrics if any(entrant.scores[one.name].splits for entrant in entered))
    metric = next(scored, contest.metrics[0])
    entrants = sorted(entered, key=lambda entrant: _place(entrant, metric))
    winner = entrants[0] if entrants and entrants[0].card else None
    if winner is None:
        return Standings(contest, scorer, metric, entrants, baseline, None, None, [], [], None, Score())

    def compare(first: Entrant) -> list[Comparison]:
        return _compare([(first, other) for other in entrants if other is not first], scorer, metric)

    named = (one for one in [*entrants, baseline] if one.name == contest.reference and one.card)
    reference = next(named, winner)
    against_winner = compare(winner)
    with_baseline = _compare([(entrant, baseline) for entrant in entrants], scorer, metric)
    return Standings(
        contest,
        scorer,
        metric,
        entrants,
        baseline,
        winner,
        reference,
        against_winner,
        against_winner if reference is winner else compare(reference),
        next((comparison for comparison in with_baseline if comparison.first is winner), None),
        _corrected(winner, entered, scorer, metric),
    )


def _enter(contender: Contender, scorer: Scorer, on_test: Scorer | None) -> Entrant:
    missing = {metric.name: Score() for metric in scorer.metrics}
    if contender.error:
        return Entrant(contender, None, missing, missing)
    card, test = scorer.card(contender.fits), missing
    if on_test and contender.test and not contender.test.error:
        test_card = on_test.card([contender.test])
        test = {metric.name: on_test.score(test_card, metric) for metric in scorer.metrics}
        test_card.tallies.clear()
    return Entrant(
        contender, card, {metric.name: scorer.score(card, metric) for metric in scorer.metrics}, test
    )


def _place(entrant: Entrant, metric: Metric) -> tuple[int, float]:
    score = entrant.scores[metric.name].mean
    if math.isnan(score):
        return (1 if entrant.card else 2), 0.0
    # Rounded, so that the order of a sum cannot break a tie: that goes to the one written first.
    return 0, -metric.sign * float(f"{score:.12g}")


def _compare(pairs: Sequence[tuple[Entrant, Entrant]], scorer: Scorer, metric: Metric) -> list[Comparison]:
    """One family of tests, adjusted together."""
    tested = [
        (first, second, difference)
        for first, second in pairs
        if first.card and second.card and (difference := scorer.difference(first.card, second.card, metric))
    ]
    adjusted = holm(np.array([difference.p for _, _, difference in tested]))
    return [Comparison(*test, float(p)) for test, p in zip(tested, adjusted, strict=True)]


def _corrected(winner: Entrant, as_written: Sequence[Entrant], scorer: Scorer, metric: Metric) -> Score:
    """The candidates come as written, since ties broken in rank order would favour the winner."""
    score = winner.scores[metric.name]
    cards = [entrant.card for entrant in as_written if entrant.card and entrant.scores[metric.name].splits]
    assert winner.card
    shift = -metric.sign * scorer.optimism(cards, winner.card, metric)
    mean, low, high = np.clip(np.array([score.mean, score.low, score.high]) + shift, *metric.bounds).tolist()
    return replace(score, mean=mean, low=low, high=high)
