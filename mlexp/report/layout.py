"""A table laid out once, as text, for the terminal, HTML, LaTeX and Markdown."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from mlexp.page import Table
from mlexp.report.cells import cell, column_cells, decimals_for, fixed, is_number, p_value, visible

if TYPE_CHECKING:
    import pandas as pd

BEST, TIED, BASELINE, FAILED = "best", "not shown to differ", "baseline", "failed"
SKIPPED = "skipped"
INTERVAL = "95% interval"

DROPPED_NOTE = (
    "A dropped candidate is scored on its first few splits only. "
    "How far it is behind the best is measured on those same splits."
)

# The order in which a narrow medium gives up a leaderboard's columns.
INCIDENTAL, SECONDARY, USEFUL, ESSENTIAL = range(4)


@dataclass(frozen=True)
class ShownColumn:
    """One column of a table, as the text that a reader sees."""

    header: str
    cells: list[str]
    numbers: list[Any] | None = None
    """What the cells of a numeric column sort by."""
    importance: int = SECONDARY
    intervals: list[str] | None = None
    """For a medium with room for them."""
    bold: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Layout:
    """A table as text, with the notes that go under it."""

    columns: list[ShownColumn]
    standings: list[str]
    """One for each row; empty text outside a leaderboard."""
    notes: list[str] = field(default_factory=list)
    dropped: frozenset[int] = frozenset()
    """The rows of the candidates that a race stopped early."""

    def rows(self) -> list[tuple[str, ...]]:
        """The cells, row by row."""
        return list(zip(*(column.cells for column in self.columns), strict=True))


def is_leaderboard(table: Table) -> bool:
    """Whether this is the table that ranks the candidates."""
    return table.name == "summary" and {"candidate", "standing"} <= set(table.frame.columns)


def is_by_data_set(table: Table) -> bool:
    """Whether this is the table of each candidate's score on each data set."""
    return table.name == "by_dataset"


def title_of(table: Table) -> str:
    """The table's title. If all the data sets share a metric, the title names it and no column does."""
    if is_by_data_set(table) and table.frame["metric"].nunique() == 1:
        return f"{table.title} ({table.frame['metric'].iloc[0]})"
    return table.title


def metrics_of(leaderboard: pd.DataFrame) -> list[str]:
    """The metrics that the leaderboard shows. The first one ranks."""
    return [name for name in leaderboard.columns if f"{name}_low" in leaderboard.columns]


def lay_out(
    table: Table, most_rows: int | None = None, most_columns: int | None = None, stack_intervals: bool = False
) -> Layout:
    """The first rows of a table; of a leaderboard, those and the baseline.

    With `stack_intervals`, the columns `NAME_low` and `NAME_high` become the intervals of the column `NAME`.
    """
    frame = table.frame.reset_index(drop=True)
    shown = frame.head(most_rows) if most_rows else frame
    dropped: frozenset[int] = frozenset()
    if is_leaderboard(table):
        shown = frame[(frame.index < len(shown)) | (frame["standing"] == BASELINE)]
        if (frame["standing"] != BASELINE).sum() == 1:
            shown = shown.assign(standing=shown["standing"].replace(BEST, ""))
        columns = _leaderboard_columns(shown)
        standings = shown["standing"].fillna("").tolist()
        notes = _failures(frame)
        if "behind_best" in frame:
            notes.insert(0, DROPPED_NOTE)
            dropped = frozenset(row for row, status in enumerate(shown["status"]) if status == "dropped")
    elif is_by_data_set(table):
        columns = _data_set_columns(shown, names_metric=title_of(table) == table.title)
        standings, notes = [""] * len(shown), []
    else:
        columns = [_column(str(name), values) for name, values in shown.iloc[:, :most_columns].items()]
        standings, notes = [""] * len(shown), []
        if len(columns) < frame.shape[1]:
            notes.append(f"{len(columns):,} of {frame.shape[1]:,} columns{where_all_is(table)}.")
        if stack_intervals:
            columns = _with_stacked_intervals(columns)
    if len(shown) < len(frame):
        notes.insert(0, f"{len(shown):,} of {len(frame):,} rows{where_all_is(table)}.")
    return Layout(columns, standings, notes, dropped)


def where_all_is(table: Table) -> str:
    """The end of a note that points to the table's CSV file, if it has one."""
    return f"; all are in {table.name}.csv" if table.name else ""


def _column(name: str, values: pd.Series) -> ShownColumn:
    items = values.tolist()
    numeric = values.dtype.kind in "iuf" or all(map(is_number, values.dropna()))
    return ShownColumn(visible(name), column_cells(name, values), numbers=items if numeric else None)


def _with_stacked_intervals(columns: list[ShownColumn]) -> list[ShownColumn]:
    numeric = {column.header: column for column in columns if column.numbers is not None}
    stacked, absorbed = [], set()
    for column in columns:
        low, high = f"{column.header}_low", f"{column.header}_high"
        if {column.header, low, high} <= numeric.keys():
            ends = zip(numeric[low].cells, numeric[high].cells, strict=True)
            column = replace(column, intervals=[f"[{a}, {b}]" if a and b else "" for a, b in ends])
            absorbed |= {low, high}
        stacked.append(column)
    return [column for column in stacked if column.header not in absorbed]


def score_cells(frame: pd.DataFrame, metric: str) -> tuple[list[str], list[str], list[str]]:
    """A metric's means, intervals and standard deviations."""
    decimals = decimals_for(frame[metric])
    means = [fixed(value, decimals) for value in frame[metric]]
    intervals = [
        f"[{fixed(low, decimals)}, {fixed(high, decimals)}]" if is_number(low) and is_number(high) else ""
        for low, high in zip(frame[f"{metric}_low"], frame[f"{metric}_high"], strict=True)
    ]
    deviations = frame.get(f"{metric}_sd", [None] * len(frame))
    return means, intervals, [fixed(value, decimals) for value in deviations]


def _leaderboard_columns(frame: pd.DataFrame) -> list[ShownColumn]:
    winner = frozenset(row for row, standing in enumerate(frame["standing"]) if standing == BEST)
    columns = [
        ShownColumn(
            "candidate", [cell(name) for name in frame["candidate"]], importance=ESSENTIAL, bold=winner
        )
    ]
    metrics = metrics_of(frame)
    if metrics:
        columns += _ranking_columns(frame, metrics[0], winner)
    for metric in metrics[1:]:
        means, intervals, _ = score_cells(frame, metric)
        columns.append(ShownColumn(visible(metric), means, frame[metric].tolist(), intervals=intervals))
    for metric in metrics:
        if f"test_{metric}" in frame:
            scores, decimals = frame[f"test_{metric}"].tolist(), decimals_for(frame[metric])
            cells = [fixed(score, decimals) for score in scores]
            importance = USEFUL if metric == metrics[0] else SECONDARY
            columns.append(ShownColumn(f"test {visible(metric)}", cells, scores, importance))
    if "p_adjusted" in frame:
        p_values = frame["p_adjusted"].tolist()
        columns.append(ShownColumn("p", [p_value(p) for p in p_values], numbers=p_values, importance=USEFUL))
    if "seconds" in frame and frame["seconds"].any():
        times = frame["seconds"].tolist()
        columns.append(
            ShownColumn("seconds", [fixed(time, 1) for time in times], numbers=times, importance=INCIDENTAL)
        )
    return [column for column in columns if any(column.cells)]


def _ranking_columns(frame: pd.DataFrame, metric: str, winner: frozenset[int]) -> list[ShownColumn]:
    """The metric that ranks, with its interval and standard deviation."""
    means, intervals, deviations = score_cells(frame, metric)
    standings = zip(means, frame["standing"], strict=True)
    means = [standing if standing in (FAILED, SKIPPED) else mean for mean, standing in standings]
    return [
        ShownColumn(visible(metric), means, frame[metric].tolist(), ESSENTIAL, bold=winner),
        ShownColumn(INTERVAL, intervals, frame[f"{metric}_low"].tolist(), ESSENTIAL),
        *(_race_columns(frame) if "behind_best" in frame else []),
        ShownColumn("sd", deviations, list(frame.get(f"{metric}_sd", [])), INCIDENTAL),
    ]


def _race_columns(frame: pd.DataFrame) -> list[ShownColumn]:
    """How far each candidate came, and how it did against the best on the splits that both have."""
    splits, behind = frame["splits"].tolist(), frame["behind_best"].mask(frame["standing"] == BEST).tolist()
    is_dropped = frame["status"] == "dropped"
    how_far = [
        f"{count}, dropped" if dropped else str(count)
        for count, dropped in zip(splits, is_dropped, strict=True)
    ]
    decimals = decimals_for(frame[metrics_of(frame)[0]].tolist())
    return [
        ShownColumn("behind", [fixed(lead, decimals) for lead in behind], numbers=behind, importance=USEFUL),
        ShownColumn("splits", how_far, numbers=splits, importance=ESSENTIAL),
    ]


def _data_set_columns(frame: pd.DataFrame, names_metric: bool) -> list[ShownColumn]:
    """The scores by data set. Decimals are chosen by row, since data sets differ in scale.

    The best score of a row is bold, and so is any that looks the same once rounded.
    """
    scores = frame.drop(columns=["dataset", "metric", "best"])
    decimals = [decimals_for(row) for row in scores.to_numpy().tolist()]
    texts = {name: list(map(fixed, values, decimals, strict=True)) for name, values in scores.items()}
    best = {row: texts[name][row] for row, name in enumerate(frame["best"]) if name in texts}
    columns = [ShownColumn("data set", [cell(name) for name in frame["dataset"]])]
    if names_metric:
        columns.append(ShownColumn("metric", [cell(name) for name in frame["metric"]]))
    for name, cells in texts.items():
        wins = frozenset(row for row, text in best.items() if cells[row] == text)
        columns.append(ShownColumn(visible(name), cells, numbers=scores[name].tolist(), bold=wins))
    return columns


def _failures(frame: pd.DataFrame) -> list[str]:
    """A line for each distinct reason."""
    if "error" not in frame:
        return []
    notes = []
    for reason, names in frame[frame["standing"] == FAILED].groupby("error", sort=False)["candidate"]:
        others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
        notes.append(visible(f"{names.iloc[0]}{others} failed: {reason}"))
    return notes
