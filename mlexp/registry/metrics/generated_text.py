"""BLEU and chrF of generated text, equal to sacrebleu's with its default settings.

Both are functions of n-gram counts that add up over the texts, so a bootstrap counts each text only once.
"""

from collections import Counter
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from mlexp.core.predictions import Predictions, Truth
from mlexp.extras import why_unavailable
from mlexp.registry.metrics.metric import Blocks, Metric

CHARACTER_ORDERS = 6
BETA = 2
"""chrF gives recall this many times the weight of precision."""


@cache
def _sentence_bleu() -> Any:
    from sacrebleu.metrics import BLEU

    # Neither setting changes a count. They silence warnings about tokenised text and single sentences.
    return BLEU(force=True, effective_order=True)


def _bleu_counts(text: str, references: tuple[str, ...]) -> list[int]:
    """The two lengths, then the matching n-grams of each order, then all those of the text."""
    score = _sentence_bleu().sentence_score(text, references)
    return [score.sys_len, score.ref_len, *score.counts, *score.totals]


def _bleu(sums: np.ndarray) -> np.ndarray:
    from sacrebleu.metrics import BLEU

    scores = []
    for length, reference_length, *ngrams in sums.round().astype(int).tolist():
        matches, totals = ngrams[: len(ngrams) // 2], ngrams[len(ngrams) // 2 :]
        scores.append(BLEU.compute_bleu(matches, totals, length, reference_length, smooth_method="exp").score)
    return np.array(scores)


def _character_ngrams(text: str) -> list[Counter[str]]:
    from sacrebleu.metrics.helpers import extract_all_char_ngrams

    return extract_all_char_ngrams(text, CHARACTER_ORDERS)


def _chrf_counts(text: str, references: tuple[str, ...]) -> list[int]:
    """For each order, the n-grams of the text, of its closest reference, and of both."""
    of_text, by_reference = _character_ngrams(text), []
    for reference in references:
        counts = []
        for predicted, actual in zip(of_text, _character_ngrams(reference), strict=True):
            counts += [predicted.total() if actual else 0, actual.total(), (predicted & actual).total()]
        by_reference.append(counts)
    closest = _chrf(np.array(by_reference)).argmax() if len(references) > 1 else 0
    return by_reference[closest]


def _chrf(sums: np.ndarray) -> np.ndarray:
    """The F-score of precision and recall, each averaged over the orders that both sides have."""
    predicted, actual, matches = sums.reshape(len(sums), CHARACTER_ORDERS, 3).T
    orders = ((predicted > 0) & (actual > 0)).sum(axis=0).clip(1)
    precision = (matches / predicted.clip(1)).sum(axis=0) / orders
    recall = (matches / actual.clip(1)).sum(axis=0) / orders
    denominator = BETA**2 * precision + recall
    return 100 * (1 + BETA**2) * precision * recall / np.where(denominator > 0, denominator, 1)


@lru_cache(maxsize=64)
def _statistics(name: str, texts: tuple[str, ...], references: tuple[tuple[str, ...], ...]) -> np.ndarray:
    counts = _bleu_counts if name == "bleu" else _chrf_counts
    return np.array(list(map(counts, texts, references, strict=True)), dtype=float)


def row_statistics(name: str, truth: Truth, predictions: Predictions) -> np.ndarray:
    """The counts behind the metric `name`, with a row for each text. A text may have several references."""
    references = tuple((value,) if isinstance(value, str) else tuple(value) for value in truth.values)
    return _statistics(name, tuple(predictions.values), references)


def _tally(name: str, truth: Truth, predictions: Predictions, blocks: Blocks) -> np.ndarray:
    return blocks.add(*row_statistics(name, truth, predictions).T)


def _needs_sacrebleu(name: str, truth: Truth) -> str | None:
    reason = why_unavailable("generation")
    return reason and f"{name} needs the extra `generation`. {reason}"


ENTRIES = [
    Metric(
        name=name,
        summary=summary,
        tasks=("text",),
        tally=partial(_tally, name),
        finish=finish,
        bounds=(0, 100),
        weighted=False,
        check=_needs_sacrebleu,
    )
    for name, finish, summary in [
        ("bleu", _bleu, "Overlap of word n-grams with a reference text, from 0 to 100"),
        ("chrf", _chrf, "Overlap of character n-grams with a reference text, from 0 to 100"),
    ]
]
