"""Accuracy on known words, unknown words and whole sentences."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.page import Table
from mlexp.results.pooled import pool

if TYPE_CHECKING:
    from mlexp.core.fit import Fit, Split
    from mlexp.core.predictions import Truth
    from mlexp.results.winner import Winner

SECTION = sections.ERRORS
TERMINAL_ROWS = 10


def views(winner: Winner) -> Iterator[Table]:
    """Each tagger's accuracies on held-out rows, and on the test file."""
    study_fits, dataset = winner.study_fits, winner.problem.dataset
    words = pd.factorize(dataset.frame[dataset.word_column], use_na_sentinel=False)[0]
    candidates = [
        candidate
        for candidate in [*winner.result.candidates, study_fits.baseline]
        if candidate.status == "ok"
    ]
    fits = {candidate.name: candidate.fits for candidate in candidates}
    yield accuracies("tagging", study_fits.truth, words, study_fits.splits, fits)
    if study_fits.test is not None and study_fits.truth.known[study_fits.test.held_out].any():
        fits = {each.name: [each.test] for each in candidates if each.test and not each.test.error}
        if fits:
            yield accuracies("tagging_test", study_fits.truth, words, [study_fits.test], fits)


def accuracies(
    name: str, truth: Truth, words: np.ndarray, splits: Sequence[Split], fits: dict[str, list[Fit]]
) -> Table:
    """Each candidate's accuracy on all, known and unknown words, and on whole sentences."""
    assert truth.sequences is not None
    scored = [split.held_out[truth.known[split.held_out]] for split in splits]
    known = np.concatenate(
        [np.isin(words[rows], words[s.train]) for s, rows in zip(splits, scored, strict=True)]
    )
    # With repeats, a sentence counts once in each split that holds it out.
    sentences = [
        np.repeat(range(len(splits)), list(map(len, scored))),
        truth.sequences[np.concatenate(scored)],
    ]
    lines = []
    for candidate, candidate_fits in fits.items():
        pooled = pool(truth, splits, candidate_fits)
        right = pd.Series(pooled.truth.values == pooled.predictions.values)
        whole = right.groupby(sentences).all()
        lines.append([candidate, right.mean(), right[known].mean(), right[~known].mean(), whole.mean()])
    frame = pd.DataFrame(
        lines, columns=["candidate", "all_words", "known_words", "unknown_words", "sentences"]
    )
    caption = (
        f"The share that is tagged correctly, from {pooled.source}. {np.count_nonzero(~known):,} of the "
        f"words ({np.mean(~known):.1%}) are unknown: no training row has that spelling. "
        f"Each of the {len(whole):,} sentences is correct only if all its tags are."
    )
    title = "Known words, unknown words and sentences"
    if name.endswith("test"):
        title += ", on the test file"
    return Table(name, title, SECTION, frame, caption, terminal_rows=TERMINAL_ROWS)
