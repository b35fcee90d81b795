"""The top terms of each topic that an `nmf` step found."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.estimators.representations import Topics
from mlexp.page import Chart, Table

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

TERMS_PER_TOPIC = 10
TOPICS_SHOWN = 12


def views(winner: Winner) -> Iterator[Table]:
    """The topics, if the winner has a step that finds them."""
    if winner.model is None:
        return
    for position, (_, step) in enumerate(winner.model.steps):
        if isinstance(step, Topics):
            yield from top_terms(step, winner.model[:position].get_feature_names_out())
            return


def top_terms(step: Topics, features: np.ndarray) -> Iterator[Table]:
    """The heaviest terms of each topic, listed and drawn."""
    # Features are named `column: term`, and where there is one column its name says nothing.
    columns, _, terms = zip(*(str(name).partition(": ") for name in features), strict=True)
    names = terms if len(set(columns)) == 1 and all(terms) else features
    lines = [
        (topic, names[term], weights[term])
        for topic, weights in zip(step.get_feature_names_out(), step.components_, strict=True)
        for term in np.argsort(-weights, kind="stable")[:TERMS_PER_TOPIC]
        if weights[term] > 0
    ]
    frame = pd.DataFrame(lines, columns=["topic", "term", "weight"])
    if frame.empty:
        return
    listing = frame.groupby("topic", sort=False, as_index=False).agg(terms=("term", " · ".join))
    caption = "Learned from all the training rows. The term with the most weight comes first."
    yield Table("topics", "Topics", sections.LEARNED, listing, caption, terminal_rows=TOPICS_SHOWN)
    chart = Chart("bars", "weight", "term", panel="topic", x_label="Weight")
    yield Table(
        "topic_terms", "Top terms of each topic", sections.LEARNED, frame, caption, chart, report_rows=0
    )
