"""Lining up the words of two files that lack, add or split some of them."""

from bisect import bisect_left
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

UNMATCHED = -1
MOST_PAIRS_COMPARED = 250_000
"""A longer stretch without an anchor is left unmatched, as comparing it would take quadratic time."""

type Anchor = tuple[int, int]
"""A word's position among the gold words, and among the file's."""


def align_words(gold: list[str], words: list[str]) -> np.ndarray:
    """For each gold word, its position in `words`, or UNMATCHED. The order of the words is kept.

    As in a patience diff, places that are unique in both files are matched first, and then what lies between.
    """
    if gold == words:
        return np.arange(len(gold))
    positions = np.full(len(gold), UNMATCHED)
    anchors = _longest_in_order(_anchors(gold, words))
    for gold_at, own_at in anchors:
        positions[gold_at] = own_at
    bounds = [(-1, -1), *anchors, (len(gold), len(words))]
    for (gold_before, own_before), (gold_end, own_end) in pairwise(bounds):
        gold_start, own_start = gold_before + 1, own_before + 1
        for gold_at, own_at, size in _equal_runs(gold[gold_start:gold_end], words[own_start:own_end]):
            positions[gold_start + gold_at + np.arange(size)] = own_start + own_at + np.arange(size)
    return positions


def _equal_runs(gold: list[str], words: list[str]) -> list[tuple[int, int, int]]:
    """Where each run of equal words starts in the two lists, and its length."""
    if gold == words:
        return [(0, 0, len(gold))] if gold else []
    if len(gold) * len(words) > MOST_PAIRS_COMPARED:
        return []
    return list(SequenceMatcher(a=gold, b=words, autojunk=False).get_matching_blocks())


def _anchors(gold: list[str], words: list[str]) -> list[Anchor]:
    """The words of each trigram that occurs once in each file, in the gold order."""
    in_file, anchors = _unique_trigrams(words), {}
    for trigram, start in _unique_trigrams(gold).items():
        if trigram in in_file:
            anchors |= {start + offset: in_file[trigram] + offset for offset in range(3)}
    return sorted(anchors.items())


def _unique_trigrams(words: list[str]) -> dict[tuple[str, str, str], int]:
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    counts = Counter(trigrams)
    return {trigram: start for start, trigram in enumerate(trigrams) if counts[trigram] == 1}


def _longest_in_order(anchors: list[Anchor]) -> list[Anchor]:
    """The most anchors that are also in the file's order: a longest increasing subsequence."""
    ends: list[Anchor] = []  # for each length, the last anchor of the chain that ends earliest
    previous: dict[Anchor, Anchor | None] = {}
    for anchor in anchors:
        length = bisect_left(ends, anchor[1], key=lambda end: end[1])
        previous[anchor] = ends[length - 1] if length else None
        ends[length : length + 1] = [anchor]
    chain = ends[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]
