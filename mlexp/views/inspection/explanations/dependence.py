"""Partial dependence: the mean prediction with one raw column set to each of its values."""

from collections.abc import Iterator

import pandas as pd

from mlexp.page import Chart, Table
from mlexp.views.inspection.explanations.probe import BACKGROUND_ROWS, SECTION, NotApplicable, Probe

MOST_PANELS = 6


def partial_dependence(probe: Probe) -> Iterator[Table]:
    """A figure for the number columns, one for the categories, and a table of all the curves."""
    curves, meaning = probe.dependences
    if not curves:
        raise NotApplicable("it needs a number or category column that varies, and the winner reads none")
    types = probe.winner.problem.dataset.types
    numbers = [column for column in curves if types[column] in ("number", "time_of_day")]
    levels = [column for column in curves if column not in numbers]
    series = "class" if next(iter(curves.values())).shape[1] > 1 else None
    label = f"Mean {meaning}"
    charts = {
        "numbers": (
            numbers,
            Chart("lines", "value", "mean", series, panel="column", x_label=" ", y_label=label),
        ),
        "categories": (levels, Chart("intervals", "mean", "value", series, panel="column", x_label=label)),
    }
    caption = (
        f"The mean {meaning} over up to {BACKGROUND_ROWS} training rows, with one column set to each value "
        "in turn. It describes the model, not causes, and misleads where columns depend on each other."
    )
    for kind, (columns, chart) in charts.items():
        if not columns:
            continue
        chosen = f" These {MOST_PANELS} of {len(columns)} move it most." if len(columns) > MOST_PANELS else ""
        chosen += " Each panel has its own scale."
        frame = _long({column: curves[column] for column in columns[:MOST_PANELS]}, series)
        title = f"Partial dependence on {kind}"
        yield Table(
            f"partial_dependence_{kind}", title, SECTION, frame, caption + chosen, chart, report_rows=0
        )
    everything = _long(curves, series).astype({"value": str})
    yield Table("partial_dependence", "Partial dependence", SECTION, everything, caption, report_rows=0)


def _long(curves: dict[str, pd.DataFrame], series: str | None) -> pd.DataFrame:
    lines = [
        (column, value, name, mean)
        for column, curve in curves.items()
        for name, means in curve.items()
        for value, mean in means.items()
    ]
    frame = pd.DataFrame(lines, columns=["column", "value", "class", "mean"])
    return frame if series else frame.drop(columns="class")
