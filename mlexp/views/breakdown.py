"""The winner's score taken apart: by feature group (ablation), and by kind of row (slices)."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.core.fit import NO_ROWS, Fit, Split
from mlexp.page import Chart, Table
from mlexp.registry.metrics import Metric, get_metric
from mlexp.results.pooled import Pooled, held_out
from mlexp.results.scoring import Score, Scorer, score_or_nan
from mlexp.stats.adjustment import holm

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

MOST_PRINTED = 30
MOST_SLICES = 25
MOST_PLAIN_NUMBERS = 10
RATES = {"false_positive_rate": "false positives", "false_negative_rate": "false negatives"}
MISSING, OTHERS = "(missing)", "(others)"


def views(winner: Winner) -> Iterator[Table]:
    """The ablation and the slices, where the config asks for them."""
    if winner.ablations:
        yield ablation(winner)
    if winner.evaluation.slices and len(pooled := held_out(winner)):
        table = slices(winner, pooled)
        yield table
        if pooled.truth.positive is not None:
            yield error_rates(table, pooled)


def ablation(winner: Winner) -> Table:
    """How much worse the winner scores without each feature group."""
    result = winner.result
    scorer, metric, best = result.scorer, result.metric, result.winner
    assert best and best.split_scores
    rows = []
    for groups, fits in winner.ablations.items():
        error = next((fit.error for fit in fits if fit.error), None)
        row: dict[str, Any] = {"left_out": " + ".join(groups)}
        row |= dict.fromkeys([metric.name, "contribution", "low", "high", "p_adjusted"], math.nan)
        split_scores = None if error else scorer.split_scores(fits)
        if split_scores and (loss := scorer.difference(best.split_scores, split_scores, metric)):
            row[metric.name] = split_scores.mean(metric)
            row["contribution"] = metric.sign * loss.value
            row["low"], row["high"] = sorted([metric.sign * loss.low, metric.sign * loss.high])
            row["p_adjusted"] = math.nan if scorer.approximate else loss.p
        rows.append(row | {"error": error})
    frame = pd.DataFrame(rows).sort_values("contribution", ascending=False, kind="stable")
    frame["p_adjusted"] = holm(frame["p_adjusted"])
    frame = frame.drop(columns=[name for name in ("p_adjusted", "error") if frame[name].isna().all()])
    caption = (
        f"How much worse the {metric.name} of {best.name} is without each group, with its 95% interval. "
        "Groups that hold the same information cover for each other, so each may seem to add nothing."
    )
    label, guides = f"Contribution to {metric.name}", {"no effect": 0.0}
    chart = Chart(
        "intervals", "contribution", "left_out", low="low", high="high", x_label=label, guides=guides
    )
    drawn = chart if frame["contribution"].notna().any() else None
    return Table("ablation", "Ablation", sections.SETTINGS, frame, caption, drawn, terminal_rows=MOST_PRINTED)


def slices(winner: Winner, pooled: Pooled) -> Table:
    """Every metric with its interval, for each kind of row that `evaluation.slices` asks for."""
    result, metric = winner.result, winner.result.metric
    baseline = held_out(winner, result.baseline.candidate) if result.baseline.split_scores else None
    rows = []
    for column in winner.evaluation.slices:
        for label, members in groups_of(winner.problem.dataset.frame[column].iloc[pooled.rows]).items():
            scores = _scores_of_slice(winner, pooled, members)
            main = scores.pop(metric.name)
            row = {"column": column, "slice": label, "rows": len(np.unique(pooled.rows[members]))}
            row |= {metric.name: main.mean, "low": main.low, "high": main.high}
            guesses = baseline.predictions[members] if baseline else None
            row["baseline"] = score_or_nan(metric, pooled.truth[members], guesses)
            # A narrow terminal drops columns from the right, so all the scores come before their intervals.
            row |= {name: score.mean for name, score in scores.items()}
            for name, score in scores.items():
                row |= {f"{name}_low": score.low, f"{name}_high": score.high}
            rows.append(row)
    overall = score_or_nan(metric, pooled.truth, pooled.predictions)
    panel = "column" if len(winner.evaluation.slices) > 1 else None
    guides = {"all rows": overall} if math.isfinite(overall) else {}
    chart = Chart("intervals", metric.name, "slice", low="low", high="high", panel=panel, guides=guides)
    caption = (
        f"On {pooled.source}. The 95% intervals reflect how few rows a slice has, but not how the model "
        "would vary if it were trained again."
    )
    frame = pd.DataFrame(rows)
    return Table("slices", "Scores by slice", sections.ERRORS, frame, caption, chart, MOST_PRINTED)


def _scores_of_slice(winner: Winner, pooled: Pooled, members: np.ndarray) -> dict[str, Score]:
    def score(positions: np.ndarray, metric: Metric) -> Score:
        if not len(positions):
            return Score()
        scorer = Scorer(winner.study_fits, [Split(NO_ROWS, pooled.rows[positions])], [metric])
        return scorer.score(scorer.split_scores([Fit(pooled.predictions[positions])]), metric)

    scores = {}
    for metric in winner.study_fits.metrics:
        is_biased = winner.result.scorer.pooled and metric.compares_rows
        if metric is winner.result.metric or not is_biased:
            scores[metric.name] = score(members, metric)
    if pooled.truth.positive is not None:
        # Each is the error rate within one true class.
        is_positive = pooled.truth.values[members] == pooled.truth.positive
        scores["false_positive_rate"] = score(members[~is_positive], get_metric("error_rate"))
        scores["false_negative_rate"] = score(members[is_positive], get_metric("error_rate"))
    return scores


def error_rates(by_slice: Table, pooled: Pooled) -> Table:
    """The two kinds of error side by side, which shows a group that the model treats differently."""
    assert pooled.truth.positive is not None and by_slice.chart
    rows = []
    for line in by_slice.frame.to_dict("records"):
        for name, label in RATES.items():
            low, high = line.get(f"{name}_low", line["low"]), line.get(f"{name}_high", line["high"])
            place = {"column": line["column"], "slice": line["slice"]}
            rows.append(place | {"error": label, "rate": line[name], "low": low, "high": high})
    positive = repr(pooled.truth.names[pooled.truth.positive])
    caption = (
        f"False positives: of the rows that are not {positive}, the share predicted to be. "
        f"False negatives: of the rows that are {positive}, the share missed. With 95% intervals."
    )
    chart = Chart("intervals", "rate", "slice", "error", low="low", high="high", panel=by_slice.chart.panel)
    title = "Error rates by slice"
    return Table(
        "slice_errors",
        title,
        sections.ERRORS,
        pd.DataFrame(rows),
        caption,
        chart,
        terminal_rows=MOST_PRINTED,
        report_rows=0,
    )


def groups_of(values: pd.Series) -> dict[str, np.ndarray]:
    """Positions by level, by item of a list, or by quartile where numbers or dates are many."""
    values = values.reset_index(drop=True)
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if values.dtype == object:
        values = values.explode()
    if values.dtype.kind in "fM":
        values = _ranges(values)
    levels = values.astype("category").cat.remove_unused_categories()
    common = set(levels.value_counts().index[:MOST_SLICES])
    masks = {str(level): levels == level for level in levels.cat.categories if level in common}
    masks |= {OTHERS: levels.notna() & ~levels.isin(common), MISSING: levels.isna()}
    return {label: np.unique(values.index[mask]) for label, mask in masks.items() if mask.any()}


def _ranges(values: pd.Series) -> pd.Series:
    many = values.nunique() > MOST_PLAIN_NUMBERS
    # Quartiles by rank keep equal values together, even where one value fills several quartiles.
    bins = np.ceil(values.rank(pct=True) * 4) if many else values.rank(method="dense")
    ends = values.groupby(bins).agg(["min", "max"])
    spell = (
        (lambda date: str(date).removesuffix(" 00:00:00")) if values.dtype.kind == "M" else "{:.12g}".format
    )
    labels = [" to ".join(dict.fromkeys(map(spell, pair))) for pair in ends.itertuples(index=False)]
    return bins.map(dict(zip(ends.index, labels, strict=True))).astype(pd.CategoricalDtype(labels))
