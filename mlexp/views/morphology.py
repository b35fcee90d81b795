"""Precision and recall of each morphological feature, such as case or tense."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from mlexp import sections
from mlexp.page import Table
from mlexp.registry.metrics.morphology import feature_matches, feature_values, needs_bundles
from mlexp.results.pooled import Pooled, held_out, on_test_file

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

TERMINAL_ROWS = 25


def views(winner: Winner) -> Iterator[Table]:
    """The winner's scores by feature, if the tags are bundles of features."""
    if needs_bundles("feature_f1", winner.study_fits.truth):
        return
    yield by_feature("morphology", "Scores by morphological feature", held_out(winner))
    if pooled := on_test_file(winner):
        yield by_feature("morphology_test", "Scores by morphological feature, on the test file", pooled)


def by_feature(name: str, title: str, pooled: Pooled) -> Table:
    """A row for each feature that is true or predicted anywhere, the commonest first."""
    features = feature_values(tuple(pooled.truth.names)).columns
    matches = feature_matches(pooled.truth, pooled.predictions)
    correct, actual, predicted = (pd.Series(pooled.weights @ each, features) for each in matches)
    frame = pd.DataFrame(
        {
            "precision": correct / predicted,
            "recall": correct / actual,
            "f1": 2 * correct / (actual + predicted),
            "support": matches[1].sum(axis=0),
        }
    )
    frame = frame.dropna(subset="f1").sort_values("support", ascending=False, kind="stable")
    caption = f"Of {pooled.source}. A feature is correct if the word has it, with the predicted value."
    return Table(
        name, title, sections.ERRORS, frame.reset_index(names="feature"), caption, terminal_rows=TERMINAL_ROWS
    )
