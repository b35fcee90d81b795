"""Feature groups that read running text. Each column is a zone of its own."""

from typing import Any

from mlexp.config.candidate import Component
from mlexp.data.dataset import ColumnType
from mlexp.registry.entries import Feature

MOST_CHARACTERS_FOR_CHARACTER_NGRAMS = 3_000_000
"""They give several times as many values as words do, and add least where there is much text."""
FEWEST_ROWS_FOR_PRUNING = 1_000
MOST_TERMS_FOR_DENSE_MODELS = 20_000

TEXT: tuple[ColumnType, ...] = ("text", "category", "id")
"""Short texts, such as names, may have been taken for categories or ids."""
NGRAM_TUNING: dict[str, list[Any]] = {"ngram_range": [[1, 1], [1, 2], [1, 3]], "binary": [False, True]}


def automatic(needs_dense: bool, characters: int, rows: int) -> dict[str, Component]:
    """Groups for a text column in any language: words and their pairs and, where affordable, parts of words.

    In a script without spaces the tokens are characters, and their pairs stand in for words.
    """
    shared: dict[str, Any] = {"sublinear_tf": True, "min_df": 2 if rows >= FEWEST_ROWS_FOR_PRUNING else 1}
    words = shared | {"ngram_range": (1, 2), "punctuation": True, "split_unspaced": True}
    if needs_dense:
        return {"words": Component("tfidf", words | {"max_features": MOST_TERMS_FOR_DENSE_MODELS})}
    groups = {"words": Component("tfidf", words)}
    if characters <= MOST_CHARACTERS_FOR_CHARACTER_NGRAMS:
        groups["characters"] = Component("tfidf", shared | {"analyzer": "char_wb", "ngram_range": (2, 4)})
    return groups


ENTRIES = {
    "counts": Feature(
        summary="How often each word or character n-gram occurs",
        transformer="mlexp.estimators.text.Counts",
        takes=TEXT,
        output="counts",
        per_column=True,
        tune=NGRAM_TUNING | {"min_df": [1, 2, 5]},
    ),
    "tfidf": Feature(
        summary="Word or character n-grams, weighted by their rarity",
        transformer="mlexp.estimators.text.Tfidf",
        takes=TEXT,
        output="counts",
        per_column=True,
        tune=NGRAM_TUNING | {"min_df": [1, 2, 5], "sublinear_tf": [False, True]},
    ),
    "hashing": Feature(
        summary="Word or character n-grams, hashed into a fixed number of columns",
        transformer="mlexp.estimators.text.Hashing",
        takes=TEXT,
        output="counts",
        per_column=True,
        tune=NGRAM_TUNING | {"n_features": [2**14, 2**17, 2**20]},
    ),
}
