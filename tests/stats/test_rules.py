from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from mlexp.stats.rules import association_rules, fewest_baskets, frequent_sets


def counted_plainly(baskets, fewest):
    items = [item for item in range(baskets.shape[1]) if not baskets[:, item].all()]
    sets = (chosen for size in range(1, len(items) + 1) for chosen in combinations(items, size))
    counts = {frozenset(chosen): baskets[:, chosen].all(axis=1).sum() for chosen in sets}
    return {chosen: count for chosen, count in counts.items() if count >= fewest}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 99), st.integers(1, 150), st.integers(1, 20), st.sampled_from([2, 10, 1000]))
def test_the_search_finds_what_counting_every_set_finds(seed, size, fewest, most_sets):
    baskets = np.random.default_rng(seed).random((size, 7)) < np.linspace(0.2, 0.9, 7)
    found = frequent_sets(sparse.csr_array(baskets), fewest, most_sets)
    counts = {frozenset(items): count for items, count in found.counts.items()}
    assert counts == counted_plainly(baskets, found.fewest)
    assert len(counts) <= most_sets
    assert found.fewest == fewest or len(counted_plainly(baskets, found.fewest - 1)) > most_sets


def test_a_worked_example():
    baskets = sparse.csr_array([[1, 1], [1, 1], [1, 0], [0, 0], [0, 0]])
    rules = association_rules(frequent_sets(baskets, 1, 100), ["bread", "jam"], min_confidence=0.7)
    assert rules.to_numpy().tolist() == [[("jam",), "bread", 0.4, 1.0, pytest.approx(5 / 3), 2]]


def test_a_support_that_is_met_exactly_counts():
    assert fewest_baskets(0.07, 100) == 7
