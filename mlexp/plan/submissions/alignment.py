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
    if not anchors:
        if len(gold) * len(words) <= MOST_PAIRS_COMPARED:
            for gold_at, own_at, size in SequenceMatcher(
                a=gold, b=words, autojunk=False
            ).get_matching_blocks():
                positions[gold_at : gold_at + size] = range(own_at, own_at + size)
        return positions
    for gold_at, own_at in anchors:
        positions[gold_at] = own_at
    bounds = [(-1, -1), *anchors, (len(gold), len(words))]
    for (gold_before, own_before), (gold_after, own_after) in pairwise(bounds):
        if gold_after > gold_before + 1 and own_after > own_before + 1:
            between = align_words(gold[gold_before + 1 : gold_after], words[own_before + 1 : own_after])
            between[between != UNMATCHED] += own_before + 1
            positions[gold_before + 1 : gold_after] = between
    return positions


def _anchors(gold: list[str], words: list[str]) -> list[Anchor]:
    """The words of each trigram that occurs once in each file, in the gold order."""
    in_file = _unique_trigrams(words)
    anchors: dict[int, int] = {}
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
