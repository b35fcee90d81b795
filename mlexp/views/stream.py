"""The score along a stream."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.core.predictions import Predictions
from mlexp.engine.jobs import Request
from mlexp.page import Chart, Table
from mlexp.results.scoring import score_or_nan

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

SECTION = sections.TRAINING
MOST_STRETCHES = 25
FEWEST_ROWS_IN_A_STRETCH = 30
MOST_CANDIDATES = 6


def views(winner: Winner) -> Iterator[Table]:
    """Each leading candidate's score on one stretch of the stream after another."""
    study_fits, metric = winner.study_fits, winner.result.metric
    split = study_fits.splits[0]
    if split.stream is None or split.part != "cv":
        return
    truth = study_fits.truth[split.held_out]
    fits = {one.name: one.fits[0].held_out for one in study_fits.candidates if one.fits}
    lines = {name: predictions for name, predictions in fits.items() if predictions is not None}
    scores = {name: metric.sign * score_or_nan(metric, truth, lines[name]) for name in lines}
    lines = {name: lines[name] for name in pd.Series(scores).nlargest(MOST_CANDIDATES).index}
    caption = (
        "Each point is the score on the rows since the point before it. Every row was predicted first, and "
        "learned from afterwards."
    )
    if split.stream.exploration is not None:
        caption += f" The answers include the {split.stream.exploration:.0%} that were given at random."
        if supervised := _with_labels(winner):
            lines[f"{winner.candidate.name}, told the labels"] = supervised
    if baseline := study_fits.baseline.fits[0].held_out:
        lines["baseline"] = baseline

    count = int(np.clip(len(truth) // FEWEST_ROWS_IN_A_STRETCH, 1, MOST_STRETCHES))
    frame = pd.DataFrame(
        {
            "candidate": name,
            "rows_seen": len(split.train) + rows[-1] + 1,
            metric.name: score_or_nan(metric, truth[rows], predictions[rows]),
        }
        for name, predictions in lines.items()
        for rows in np.array_split(np.arange(len(truth)), count)
    )
    chart = Chart("lines", "rows_seen", metric.name, "candidate", x_label="Rows seen")
    yield Table("stream", "The score along the stream", SECTION, frame, caption, chart, report_rows=0)


def _with_labels(winner: Winner) -> Predictions | None:
    """The winner's predictions on the same stream, had it been told each true class."""
    split = winner.study_fits.splits[0]
    if winner.engine is None or winner.blueprint is None or split.stream is None:
        return None
    supervised = replace(split, stream=replace(split.stream, exploration=None))
    [fit] = winner.engine.fit([Request(winner.blueprint, supervised)], "Learning from the labels")
    return fit.held_out
