"""The standings in words: the answer, notes and a paragraph of methods."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from mlexp.registry.metrics import METRICS
from mlexp.results.scoring import Score
from mlexp.results.standings import Comparison, Placing, Standings
from mlexp.results.wording import chance, counted, in_words, number

TESTS = {
    "corrected_t": "the corrected resampled t-test (Nadeau and Bengio 2003)",
    "mcnemar": "McNemar's exact test",
    "paired_bootstrap": "a paired bootstrap of the held-out rows",
}


def answer(standings: Standings) -> list[str]:
    winner, metric = standings.winner, standings.metric.name
    if winner is None:
        return ["No candidate could be fitted, so there is no score."]
    if not winner.scores[metric].splits:
        return [f"{winner.name} has no {metric}: {winner.scores[metric].reason}."]
    sentences = [
        _headline(standings, winner),
        _rivals(standings),
        _reference(standings),
        _to_expect(standings),
    ]
    return [sentence for sentence in sentences if sentence]


def _with_interval(score: Score, standings: Standings) -> str:
    if math.isnan(score.low):
        return number(score.mean)
    kind = "approximate 95% interval" if standings.scorer.approximate else "95% interval"
    return f"{number(score.mean)} ({kind} {number(score.low)} to {number(score.high)})"


def p_in_brackets(comparison: Comparison, standings: Standings) -> str:
    return "" if standings.scorer.approximate else f" ({chance(comparison.p_adjusted)})"


def _headline(standings: Standings, winner: Placing) -> str:
    metric, comparison = standings.metric.name, standings.against_baseline
    verb = "ranks first, with" if len(standings.placings) > 1 else "scores"
    text = f"{winner.name} {verb} {metric} {_with_interval(winner.scores[metric], standings)}"
    if comparison and winner.name != standings.baseline.name:
        verdict = "better than" if standings.favours_first(comparison) else "not shown to beat"
        if comparison.differs and not standings.favours_first(comparison):
            verdict = "worse than"
        text += f", {verdict} the baseline's {number(standings.baseline.scores[metric].mean)}"
        text += p_in_brackets(comparison, standings)
    ceiling = standings.contest.upper_bound
    return text + ("." if ceiling is None else f"; the upper bound is {number(ceiling)}.")


def _names(comparisons: list[Comparison]) -> str:
    return in_words([comparison.second.name for comparison in comparisons])


def _rivals(standings: Standings) -> str:
    rivals = standings.against_winner
    if not rivals:
        return ""
    gap, runner_up = abs(rivals[0].difference.value), rivals[0].second.name
    lead = f"leads {runner_up} by {number(gap)}" if gap else f"ties with {runner_up}"
    close = [one for one in rivals if not standings.favours_first(one)]
    beaten = [one for one in rivals if standings.favours_first(one)]
    if len(rivals) == 1:
        verdict = "the two are not shown to differ" if close else "the lead is more than chance"
    elif not close or not beaten:
        verdict = "it is not shown to differ from any other" if close else "it is better than all the others"
    else:
        rest = _names(beaten) if len(beaten) == 1 else f"the other {len(beaten):,}"
        verdict = f"it is not shown to differ from {_names(close)}, but is better than {rest}"
    basis = "by approximate intervals, " if standings.scorer.approximate else ""
    return f"It {lead}{p_in_brackets(rivals[0], standings)}; {basis}{verdict}."


def _reference(standings: Standings) -> str:
    if standings.reference is None or standings.reference is standings.winner:
        return ""
    groups = defaultdict(list)
    for comparison in standings.against_reference:
        side = "better than" if standings.favours_first(comparison) else "worse than"
        groups[side if comparison.differs else "not shown to differ from"].append(comparison)
    alike = len(groups) == 1 and len(standings.against_reference) > 2
    clauses = [f"{verdict} {'the others' if alike else _names(some)}" for verdict, some in groups.items()]
    return f"The reference, {standings.reference.name}, is {'; and '.join(clauses)}." if clauses else ""


def _to_expect(standings: Standings) -> str:
    assert standings.winner
    metric, clauses = standings.metric.name, []
    if number(standings.corrected.mean) != number(standings.winner.scores[metric].mean):
        picked_from = sum(bool(placing.scores[metric].splits) for placing in standings.placings)
        expected = number(standings.corrected.mean)
        clauses.append(
            f"Allowing for the luck of being picked from {picked_from:,}, expect about {expected}."
        )
    if (test := standings.winner.test[metric]).splits:
        clauses.append(f"On the test file it scores {_with_interval(test, standings)}.")
    return " ".join(clauses)


def notes(standings: Standings) -> Iterator[str]:
    contest, metric = standings.contest, standings.metric
    if metric is not contest.metrics[0]:
        yield f"No candidate has a score for {contest.metrics[0].name}, so {metric.name} ranks them."
    yield from _missing_scores(standings)
    yield from _warnings(standings)
    for one in contest.metrics:
        if one.name not in METRICS and not one.name.startswith("hits@"):
            direction = "higher" if one.higher_is_better else "lower"
            yield f"For {one.name}, {direction} is taken as better; its `higher_is_better` sets this."
        if contest.truth.weights is not None and not one.weighted:
            yield f"{one.name} takes no row weights, so it counts every row alike."
    if standings.scorer.pooled:
        yield "The splits are too small to score, so their predictions are pooled and scored once."
    if standings.baseline.contender is not contest.baseline:
        yield "Leaving a row out tips the majority against it, so the baseline keeps to one class."
    if contest.reference and standings.reference and standings.reference.name != contest.reference:
        yield f"The reference, {contest.reference}, has no score, so the winner takes its place."
    for placing in standings.placings:
        if placing.card and (test := placing.contender.test) and test.error:
            yield f"{placing.name} has no score on the test file: {test.error}"


def _warnings(standings: Standings) -> Iterator[str]:
    """Once each, though their numbers differ from fit to fit. Convergence has a finding of its own."""
    raised = dict.fromkeys(
        (warning, placing.name)
        for placing in standings.everyone
        for fit in [*placing.contender.fits, *filter(None, [placing.contender.test])]
        for warning in fit.warnings
        if not warning.startswith("ConvergenceWarning")
    )
    alike = defaultdict(list)
    for warning, name in raised:
        alike[re.sub(r"[\d.,\s]+|e[-+]\d+", "", warning)].append((warning, name))
    for cases in alike.values():
        names = list(dict.fromkeys(name for _, name in cases))
        yield f"While fitting {in_words(names)}: {' '.join(cases[0][0].split())}"


def _missing_scores(standings: Standings) -> Iterator[str]:
    """The baseline's gaps are expected, and matter only in the metric that ranks."""
    gaps = defaultdict(list)
    for placing in standings.everyone:
        for metric, score in placing.scores.items():
            if score.reason and (placing is not standings.baseline or metric == standings.metric.name):
                gaps[metric, score.reason, bool(score.splits)].append((placing.name, score.splits))
    total = len(standings.scorer.truths)
    for (metric, reason, partly), placings in gaps.items():
        if partly:
            counts = in_words([f"{name} ({splits} of {total})" for name, splits in placings])
            yield f"{metric} is missing on splits where {reason}; the mean is over the rest for {counts}."
        else:
            yield f"{metric} is missing for {in_words([name for name, _ in placings])}: {reason}."


def methods(standings: Standings) -> str:
    scorer, splits = standings.scorer, len(standings.scorer.truths)
    if splits > 1:
        sentences = [
            f"Scores are means over {counted(splits, 'split')}, with 95% intervals from the corrected "
            "resampled t statistic (Nadeau and Bengio 2003)."
        ]
    else:
        exact = standings.metric.successes and scorer.rows_are_alike
        how = "Wilson's method" if exact else "a bootstrap of the rows"
        pooled = "the pooled predictions" if scorer.pooled else "one set of rows"
        sentences = [
            f"Scores are computed on {pooled}; the 95% interval of {standings.metric.name} is by {how}."
        ]
    tested = [*standings.against_reference, *filter(None, [standings.against_baseline])]
    if scorer.approximate:
        sentences.append("The intervals are approximate, and no p-values are given.")
    elif tests := sorted({comparison.difference.test for comparison in tested}):
        adjusted = ", with Holm's adjustment" if len(standings.placings) > 1 else ""
        how = " or ".join(TESTS[test] for test in tests)
        sentences.append(
            f"Differences in {standings.metric.name} were tested, two-sided, by {how}{adjusted}."
        )
    if standings.against_winner:
        sentences.append(
            "The winner's score was corrected for its selection by a bootstrap of the held-out predictions "
            "(Tsamardinos and others 2018)."
        )
    if standings.contest.test:
        sentences.append("The test file played no part in the ranking.")
    return " ".join(sentences)
