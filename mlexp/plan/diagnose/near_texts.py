"""Near copies among texts, such as reposts: texts that share many of their rarer words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from mlexp.plan.diagnose.likeness import Evidence, RowPairs, neighbours
from mlexp.stats.column import Column

FIRST_CHARACTERS = 2000
UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}])"
COMMON_SHARE = 0.01
HASHES = 16
ALIKE = 0.4


@dataclass(frozen=True)
class _Rule:
    """What makes two texts near copies. A term is a word, or a pair of adjacent words."""

    common_count: int
    """A term that is in more texts than this, and than `COMMON_SHARE` of them, is no sign of copying."""
    fewest_shared: int
    overlap: float
    """Of the terms that either text has, the share that both must have."""
    notable_share: float
    """How many pairs of copies there must be, as a share of the rows."""


BY_PAIRS = _Rule(common_count=50, fewest_shared=4, overlap=0.5, notable_share=0.02)
BY_WORDS = _Rule(common_count=10, fewest_shared=3, overlap=0.4, notable_share=0.2)
"""One changed word breaks many of a short text's pairs. Single words are weaker evidence, so they count
only where such copies are widespread."""


def near_texts(column: Column, rows: np.ndarray, evidence: Evidence) -> Iterator[RowPairs]:
    """Pairs of `rows` whose texts are nearly the same, if there are many and they share their targets."""
    words, texts = _words(column.values.iloc[rows])
    is_inside = texts[:-1] == texts[1:]
    word_pairs = pd.factorize((words[:-1] * (words.max(initial=0) + 1) + words[1:])[is_inside])[0]
    for rule, terms, owners in ((BY_PAIRS, word_pairs, texts[1:][is_inside]), (BY_WORDS, words, texts)):
        first, second = _copies(_rare_terms(terms, owners, len(rows), rule), rule)
        pairs = rows[first], rows[second]
        if len(first) >= rule.notable_share * len(rows) and evidence.distance.likeness(pairs).reaches(ALIKE):
            yield pairs


def _words(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A code for each word in turn, whatever its case and punctuation, and the position of its text."""
    strings = pa.chunked_array(pa.array(texts.fillna(""), pa.large_string())).combine_chunks()
    strings = pc.utf8_slice_codeunits(strings, 0, FIRST_CHARACTERS)
    if not pc.all(pc.string_is_ascii(strings)).as_py():
        strings = pc.replace_substring_regex(strings, UNSPACED, r" \1 ")
    split = pc.utf8_split_whitespace(strings)
    tokens = split.flatten().dictionary_encode()
    bare = pc.replace_substring_regex(pc.utf8_lower(tokens.dictionary), r"\p{P}", "")
    kept = pc.not_equal(bare, "").to_numpy(zero_copy_only=False)[tokens.indices.to_numpy()]
    words = bare.dictionary_encode().indices.to_numpy().astype(np.int64)[tokens.indices.to_numpy()[kept]]
    return words, pc.list_parent_indices(split).to_numpy()[kept]


def _rare_terms(terms: np.ndarray, owners: np.ndarray, text_count: int, rule: _Rule) -> sparse.csr_array:
    """Which rare terms (columns) each text (row) has."""
    cells = (np.ones(len(terms), dtype=bool), (owners, terms))
    matrix = sparse.csr_array(cells, shape=(text_count, terms.max(initial=0) + 1))
    is_common = np.bincount(matrix.indices) > max(rule.common_count, COMMON_SHARE * text_count)
    matrix.data[is_common[matrix.indices]] = False
    matrix.eliminate_zeros()
    return matrix


def _copies(terms: sparse.csr_array, rule: _Rule) -> RowPairs:
    """The positions of the texts that share enough of their terms."""
    long_enough = np.flatnonzero(np.diff(terms.indptr) >= rule.fewest_shared)
    if len(long_enough) < 2:
        return long_enough[:0], long_enough[:0]
    terms = terms[long_enough]
    first, second = _candidates(terms)
    sizes = np.diff(terms.indptr)
    shared = terms[first].multiply(terms[second]).sum(axis=1)
    in_either = sizes[first] + sizes[second] - shared
    is_near = (shared >= rule.fewest_shared) & (shared >= rule.overlap * in_either)
    return long_enough[first[is_near]], long_enough[second[is_near]]


def _candidates(terms: sparse.csr_array) -> RowPairs:
    """By MinHash: two texts have the same least hash as often as they overlap. Two matches propose them."""
    random, count = np.random.default_rng(0), terms.shape[0]
    least = []
    for _ in range(HASHES):
        hashes = random.integers(2**31, size=terms.shape[1], dtype=np.int32)
        least.append(np.minimum.reduceat(hashes[terms.indices], terms.indptr[:-1]).astype(np.int64))
    found = []
    for band in range(HASHES):
        first, second = neighbours(np.arange(count), within=least[band] << 31 | least[band - 1])
        found.append(first * count + second)
    return np.divmod(np.unique(np.concatenate(found)), count)
