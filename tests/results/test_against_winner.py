"""Tests against a winner that was picked on the same scores."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from mlexp.results.conclusions import answer
from mlexp.results.result import rank
from mlexp.stats.adjustment import step_down_max_t
from mlexp.stats.intervals import corrected_mean
from tests.results.study_fits import classes, folds, noisy, page_of, saying, study_fits

TRUTH = classes(np.random.default_rng(0).integers(2, size=300))
FOLDS = folds(300)


def candidates(*error_rates):
    return [saying(str(seed), noisy(TRUTH, rate, seed + 1), FOLDS) for seed, rate in enumerate(error_rates)]


def test_with_many_splits_of_unrelated_candidates_the_adjustment_is_tukeys():
    scores = np.random.default_rng(0).normal(size=(500, 7))
    p_values = np.array([0.5, 0.5, 0.01, 0.5, 0.5, 0.5])
    tukey = stats.studentized_range.sf(stats.norm.isf(0.005) * np.sqrt(2), 7, np.inf)
    assert step_down_max_t(p_values, scores, overlap=0, seed=0)[2] == pytest.approx(tukey, abs=0.02)


def test_copies_of_a_candidate_cost_no_power():
    scores = np.random.default_rng(0).normal(size=(10, 2))[:, [0, *[1] * 19]]
    assert step_down_max_t(np.full(19, 0.03), scores, overlap=1 / 9, seed=0) == pytest.approx(0.03, abs=0.01)


@pytest.mark.parametrize("stopped", [0, 4])
def test_one_data_set_in_twenty_has_a_false_verdict_at_most(stopped):
    random = np.random.default_rng(0)
    false = 0
    for seed in range(300):
        # A score of the whole data set, and one of each split: the model behind the corrected t-test.
        scores = (random.normal(size=7) / 3 + random.normal(size=(10, 7))) * np.linspace(1, 2, 7)
        scores = scores[:, np.argsort(-scores.mean(axis=0))]
        scores[4:, 7 - stopped :] = np.nan
        differences = (scores[:, [0]] - scores[:, 1:]).T
        p_values = np.array([corrected_mean(pair[~np.isnan(pair)], 1 / 9).p for pair in differences])
        false += step_down_max_t(p_values, scores, overlap=1 / 9, seed=seed).min() < 0.05
    assert 0 < false <= 20


def test_a_reference_named_beforehand_has_holms_adjustment_even_if_it_wins():
    result = rank(study_fits(TRUTH, FOLDS, candidates(0.1, 0.2, 0.22, 0.24), reference="0"))
    assert result.reference is result.winner
    named = min(result.against_reference, key=lambda comparison: comparison.difference.p)
    assert named.p_adjusted == pytest.approx(3 * named.difference.p)
    assert min(comparison.p_adjusted for comparison in result.against_winner) > named.p_adjusted


def test_a_candidate_that_was_stopped_early_is_compared_on_the_splits_that_it_has():
    good, close, perfect = candidates(0.1, 0.2, 0)
    stopped = replace(perfect, fits=perfect.fits[:4])
    fits = study_fits(TRUTH, FOLDS, [stopped, close, good], ["accuracy", "f1"])
    result = rank(fits)
    assert [ranked.name for ranked in result.ranking] == ["0", "1", "2"]
    assert result.ranking[2].scores["accuracy"].splits == 4
    on_four = result.winner.split_scores.by_split["accuracy"][:4].mean()
    assert result.against_winner[1].difference.value == pytest.approx(on_four - 1)
    page = page_of(fits)
    assert page.tables[1].frame.query("candidate == '2'")["accuracy"].count() == 4
    assert not page.notes


@pytest.mark.parametrize("splits", [1, 2, 3])
def test_a_dropped_candidate_is_judged_by_its_rows(splits):
    truth, all_folds = classes(np.random.default_rng(0).integers(2, size=10_000)), folds(10_000)
    best = saying("best", noisy(truth, 0.1, seed=1), all_folds)
    far = saying("far", noisy(truth, 0.17, seed=2), all_folds[:splits], split_count=10)
    close = saying("close", noisy(truth, 0.105, seed=3), all_folds[:splits], split_count=10)
    result = rank(study_fits(truth, all_folds, [best, far, close]))
    score = result.ranking[-1].scores["accuracy"]
    binomial = 2 * 1.96 * np.sqrt(0.17 * 0.83 / (1000 * splits))
    assert 0.9 * binomial < score.high - score.low < 2.5 * binomial  # the t-test of two splits gives about 6
    assert "It is better than far. The race dropped close as unlikely to win" in answer(result)[1]


def test_one_split_says_that_it_compares_fitted_models():
    on_one = [replace(candidate, fits=candidate.fits[:1]) for candidate in candidates(0.1, 0.3)]
    assert "as they were fitted" in answer(rank(study_fits(TRUTH, FOLDS[:1], on_one, scheme="holdout")))[1]
    assert "as they were fitted" not in answer(rank(study_fits(TRUTH, FOLDS, candidates(0.1, 0.3))))[1]
