"""A Result in words: the answer, notes and a paragraph of methods."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from mlexp.registry.metrics import METRICS
from mlexp.results.alternatives import simplest
from mlexp.results.result import Comparison, RankedCandidate, Result
from mlexp.results.scoring import Score
from mlexp.results.wording import counted, in_words, number, p_value_text

TESTS = {
    "corrected_t": "the corrected resampled t-test (Nadeau and Bengio 2003)",
    "mcnemar": "McNemar's exact test",
    "paired_bootstrap": "a paired bootstrap of the held-out rows",
}
ADJUSTMENTS = (
    "Tests against the winner allow for its selection by a step-down maximum-t adjustment over all pairs "
    "of candidates. Tests against the baseline or a named reference have Holm's adjustment."
)


def answer(result: Result) -> list[str]:
    """The paragraphs that end a run: who won, how sure that is, and what score to expect."""
    winner, metric = result.winner, result.metric.name
    if winner is None:
        return ["No candidate could be fitted, so there is no score."]
    if not winner.scores[metric].splits:
        return [f"{winner.name} has no {metric}: {winner.scores[metric].reason}."]
    paragraphs = [
        [_headline(result, winner), _against_baseline(result, winner), _upper_bound(result)],
        [_against_runner_up(result), _against_all_rivals(result), _limit_of_one_split(result)],
        [_against_reference(result)],
        [_to_expect(result, winner), _on_test_file(result, winner)],
        [_simplest(result)],
    ]
    return [" ".join(filter(None, sentences)) for sentences in paragraphs if any(sentences)]


def _with_interval(score: Score, result: Result) -> str:
    if math.isnan(score.low):
        return number(score.mean)
    kind = "approximate 95% interval" if result.scorer.approximate else "95% interval"
    return f"{number(score.mean)} ({kind} {number(score.low)} to {number(score.high)})"


def p_in_brackets(comparison: Comparison, result: Result) -> str:
    """The adjusted p-value for the end of a sentence, or nothing where no test is valid."""
    return "" if result.scorer.approximate else f" ({p_value_text(comparison.p_adjusted)})"


def _headline(result: Result, winner: RankedCandidate) -> str:
    metric = result.metric.name
    verb = "ranks first, with" if len(result.ranking) > 1 else "scores"
    return f"{winner.name} {verb} {metric} {_with_interval(winner.scores[metric], result)}."


def _against_baseline(result: Result, winner: RankedCandidate) -> str:
    comparison = result.against_baseline
    if comparison is None or winner.name == result.baseline.name:
        return ""
    if result.favours_first(comparison):
        verdict = "better than"
    elif comparison.differs:
        verdict = "worse than"
    else:
        verdict = "not shown to beat"
    score = number(result.baseline.scores[result.metric.name].mean)
    p_value = p_in_brackets(comparison, result)
    return f"That is {verdict} the baseline, a simple guess that scores {score}{p_value}."


def _upper_bound(result: Result) -> str:
    upper_bound = result.study_fits.upper_bound
    return "" if upper_bound is None else f"The upper bound is {number(upper_bound)}."


def _names(comparisons: list[Comparison]) -> str:
    return in_words([comparison.second.name for comparison in comparisons])


def _against_runner_up(result: Result) -> str:
    if not result.against_winner:
        return ""
    comparison = result.against_winner[0]
    runner_up = comparison.second
    lead = result.metric.sign * comparison.difference.value
    if lead == 0:
        text = f"It ties with {runner_up.name}"
    else:
        text = f"It {'leads' if lead > 0 else 'trails'} {runner_up.name} by {number(abs(lead))}"
    if runner_up.candidate.is_dropped:
        text += f" on the {counted(len(runner_up.candidate.fits), 'split')} that both have"
    if lead != 0:
        text += ", which is unlikely to be chance" if comparison.differs else ", which could be chance"
        text += ", going by approximate intervals" if result.scorer.approximate else ""
        text += p_in_brackets(comparison, result)
    return f"{text}."


def _against_all_rivals(result: Result) -> str:
    rivals = result.against_winner
    if len(rivals) < 2:
        return ""
    beaten = [rival for rival in rivals if result.favours_first(rival)]
    not_beaten = [rival for rival in rivals if not result.favours_first(rival)]
    if not not_beaten:
        return "It is better than all the others."
    if dropped := [rival for rival in not_beaten if rival.second.candidate.is_dropped]:
        close = [rival for rival in not_beaten if rival not in dropped]
        return _after_a_race(beaten, close, dropped)
    if not beaten:
        return f"None of the other {len(rivals):,} candidates is shown to be worse."
    rest = _names(beaten) if len(beaten) == 1 else f"the other {len(beaten):,}"
    return f"It is not shown to differ from {_names(not_beaten)}, but is better than {rest}."


def _after_a_race(beaten: list[Comparison], close: list[Comparison], dropped: list[Comparison]) -> str:
    """The `dropped` are not shown to be worse, which says little: they were hardly tested."""
    sentences = []
    if beaten:
        sentences.append(f"It is better than {_names(beaten)}.")
    if close:
        sentences.append(f"It is not shown to differ from {_names(close)}.")
    they_are = "it is" if len(dropped) == 1 else "they are"
    sentences.append(
        f"The race dropped {_names(dropped)} as unlikely to win, too early to show that {they_are} worse."
    )
    return " ".join(sentences)


def _limit_of_one_split(result: Result) -> str:
    first, *others = result.study_fits.splits
    was_fitted_here = len(first.train) > 0
    if others or not was_fitted_here or result.scorer.approximate or not result.against_winner:
        return ""
    return (
        "One split compares the models as they were fitted on these training rows. It does not show which "
        "method would win on other training rows; for that, set evaluation.scheme: kfold."
    )


def _against_reference(result: Result) -> str:
    if result.reference is None or not result.has_named_reference:
        return ""
    by_verdict = defaultdict(list)
    for comparison in result.against_reference:
        if result.favours_first(comparison):
            by_verdict["better than"].append(comparison)
        elif comparison.differs:
            by_verdict["worse than"].append(comparison)
        else:
            by_verdict["not shown to differ from"].append(comparison)
    if not by_verdict:
        return ""
    if len(by_verdict) == 1 and len(result.against_reference) > 2:
        clauses = [f"{verdict} the others" for verdict in by_verdict]
    else:
        clauses = [f"{verdict} {_names(comparisons)}" for verdict, comparisons in by_verdict.items()]
    return f"The reference, {result.reference.name}, is {'; and '.join(clauses)}."


def _to_expect(result: Result, winner: RankedCandidate) -> str:
    metric, expected = result.metric.name, number(result.corrected.mean)
    if expected == number(winner.scores[metric].mean):
        return ""
    picked_from = sum(bool(ranked.scores[metric].splits) for ranked in result.ranking)
    return f"The best of {picked_from:,} scores is partly luck, so expect about {expected} on new data."


def _simplest(result: Result) -> str:
    simple, metric = simplest(result), result.metric.name
    if simple is None or simple is result.winner:
        return ""
    which = "that finished the race and" if result.dropped else "that"
    return (
        f"The simplest model {which} is not shown to be worse is {simple.name}, with {metric} "
        f"{number(simple.scores[metric].mean)}. With --simplest, that one is saved."
    )


def _on_test_file(result: Result, winner: RankedCandidate) -> str:
    score = winner.test[result.metric.name]
    return f"On the test file it scores {_with_interval(score, result)}." if score.splits else ""


def notes(result: Result) -> Iterator[str]:
    """What a reader should know about how the scores came about."""
    study_fits, metric = result.study_fits, result.metric
    if metric is not study_fits.metrics[0]:
        yield f"No candidate has a score for {study_fits.metrics[0].name}, so {metric.name} ranks them."
    if skipped := [ranked.name for ranked in result.ranking if ranked.candidate.status == "skipped"]:
        yield f"The budget left no time for {in_words(skipped)}."
    yield from _missing_scores(result)
    yield from _warnings(result)
    for one in study_fits.metrics:
        if one.name not in METRICS and not one.name.startswith("hits@"):
            direction = "higher" if one.higher_is_better else "lower"
            yield f"For {one.name}, {direction} is taken as better; its `higher_is_better` sets this."
        if study_fits.truth.weights is not None and not one.weighted:
            yield f"{one.name} takes no row weights, so it counts every row alike."
    if result.scorer.pooled:
        yield "The splits are too small to score, so their predictions are pooled and scored once."
    if result.baseline.candidate is not study_fits.baseline:
        yield "The baseline always predicts one class, since a row that is left out is in the minority."
    if study_fits.reference and result.reference and result.reference.name != study_fits.reference:
        yield f"The reference, {study_fits.reference}, has no score, so the winner takes its place."
    for ranked in result.ranking:
        if ranked.split_scores and (test := ranked.candidate.test) and test.error:
            yield f"{ranked.name} has no score on the test file: {test.error}"


def _warnings(result: Result) -> Iterator[str]:
    """Once each, though their numbers differ from fit to fit. Convergence has a finding of its own."""
    raised = dict.fromkeys(
        (warning, ranked.name)
        for ranked in result.everyone
        for fit in [*ranked.candidate.fits, *filter(None, [ranked.candidate.test])]
        for warning in fit.warnings
        if not warning.startswith("ConvergenceWarning")
    )
    alike = defaultdict(list)
    for warning, name in raised:
        alike[re.sub(r"[\d.,\s]+|e[-+]\d+", "", warning)].append((warning, name))
    for cases in alike.values():
        names = list(dict.fromkeys(name for _, name in cases))
        yield f"While fitting {in_words(names)}: {' '.join(cases[0][0].split())}"


def _missing_scores(result: Result) -> Iterator[str]:
    """The baseline's missing scores are expected, and matter only in the metric that ranks."""
    missing = defaultdict(list)
    for ranked in result.everyone:
        for metric, score in ranked.scores.items():
            if score.reason and (ranked is not result.baseline or metric == result.metric.name):
                missing[metric, score.reason, bool(score.splits)].append((ranked.name, score.splits))
    total = len(result.scorer.truths)
    for (metric, reason, partly), candidates in missing.items():
        if partly:
            counts = in_words([f"{name} ({splits} of {total})" for name, splits in candidates])
            yield f"{metric} is missing on splits where {reason}; the mean is over the rest for {counts}."
        else:
            yield f"{metric} is missing for {in_words([name for name, _ in candidates])}: {reason}."


def methods(result: Result) -> str:
    """The intervals and tests that were used, as a paper would describe them."""
    scorer, splits = result.scorer, len(result.scorer.truths)
    if splits > 1:
        sentences = [
            f"Scores are means over {counted(splits, 'split')}, with 95% intervals from the corrected "
            "resampled t statistic (Nadeau and Bengio 2003)."
        ]
    else:
        exact = result.metric.successes and scorer.rows_are_alike
        how = "Wilson's method" if exact else "a bootstrap of the rows"
        pooled = "the pooled predictions" if scorer.pooled else "one set of rows"
        sentences = [
            f"Scores are computed on {pooled}; the 95% interval of {result.metric.name} is by {how}."
        ]
    tested = [*result.against_reference, *filter(None, [result.against_baseline])]
    if scorer.approximate:
        sentences.append("The intervals are approximate, and no p-values are given.")
    elif tests := sorted({comparison.difference.test for comparison in tested}):
        how = " or ".join(TESTS[test] for test in tests)
        sentences.append(f"Differences in {result.metric.name} were tested, two-sided, by {how}.")
        if len(result.ranking) > 1:
            sentences.append(ADJUSTMENTS)
    if result.against_winner:
        sentences.append(
            "The winner's score was corrected for its selection by a bootstrap of the held-out predictions "
            "(Tsamardinos and others 2018)."
        )
    if result.dropped:
        sentences.append(
            "The candidates were raced: one was dropped once a paired bootstrap of the held-out rows showed "
            "that it was unlikely to win, and is compared with the winner on the splits that both have, with "
            "its p-value doubled."
        )
    if result.study_fits.test:
        sentences.append("The test file played no part in the ranking.")
    return " ".join(sentences)
