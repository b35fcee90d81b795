"""The score along a grid's axes: validation curves and a heat map."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import pandas as pd

from mlexp.config.names import shown
from mlexp.page import Chart, Table
from mlexp.views.curve_points import SERIES, Point, point_rows, training_score

if TYPE_CHECKING:
    from mlexp.results.result import RankedCandidate, Result

MOST_CURVES = 4
CLUSTER_COUNTS = ("model.n_clusters", "model.n_components")
"""Clustering draws these as its elbow and silhouette curves."""


def is_number(value: Any) -> bool:
    """Whether a parameter's value is a number, and not True or False."""
    return isinstance(value, Real) and not isinstance(value, bool)


def parameter(key: str) -> str:
    """The last part of a dotted key: `C` for `model.C`."""
    return key.rpartition(".")[2]


def through(anchor: RankedCandidate, keys: Sequence[str], result: Result) -> list[RankedCandidate]:
    """The scored candidates that differ from `anchor` in nothing but `keys`, in the order written."""

    def rest(ranked: RankedCandidate) -> dict[str, Any]:
        return ranked.candidate.settings | dict.fromkeys(keys)

    written = {candidate: position for position, candidate in enumerate(result.study_fits.candidates)}
    alike = [
        ranked
        for ranked in result.ranking
        if ranked.candidate.settings.keys() == anchor.candidate.settings.keys()
        and rest(ranked) == rest(anchor)
        and ranked.scores[result.metric.name].splits
    ]
    return sorted(alike, key=lambda ranked: written[ranked.candidate])


def numeric_line(anchor: RankedCandidate, key: str, result: Result) -> dict[float, RankedCandidate]:
    """The candidates through `anchor` that have a number on this axis, lowest first."""
    numeric = [ranked for ranked in through(anchor, [key], result) if _has_number(ranked, key)]
    line = {ranked.candidate.settings[key]: ranked for ranked in numeric}
    return {} if parameter(key) == "random_state" else dict(sorted(line.items(), key=lambda item: item[0]))


def _has_number(ranked: RankedCandidate, key: str) -> bool:
    return is_number(ranked.candidate.settings[key])


def validation_curves(result: Result, section: str) -> Iterator[Table]:
    """For each numeric axis and each model, the line through that model's best candidate."""
    anchors: dict[str, dict[str, RankedCandidate]] = defaultdict(dict)
    for ranked in result.ranking:
        for key in ranked.candidate.settings:
            anchors[key].setdefault(shown(ranked.candidate.settings.get("model")), ranked)
    skipped = CLUSTER_COUNTS if result.scorer.clusters else ()
    lines = {
        key: {model: one for model, one in best.items() if len(numeric_line(one, key, result)) > 1}
        for key, best in anchors.items()
        if key not in skipped
    }
    for position, key in enumerate([key for key in lines if lines[key]][:MOST_CURVES]):
        name = f"validation_curve_{re.sub(r'[^A-Za-z0-9]+', '_', key)}" if position else "validation_curve"
        yield _curve(name, key, lines[key], result, section)


def _curve(name: str, key: str, anchors: dict[str, RankedCandidate], result: Result, section: str) -> Table:
    metric, splits = result.metric.name, result.study_fits.splits
    rows: list[dict[str, Any]] = []
    numbers: list[float] = []
    for model, anchor in anchors.items():
        line: dict[Any, RankedCandidate] = dict(numeric_line(anchor, key, result))
        numbers += line
        if words := [one for one in through(anchor, [key], result) if not _has_number(one, key)]:
            line = {shown(one.candidate.settings[key]): one for one in [*line.values(), *words]}
        points = {
            value: Point(
                training_score(result, splits, ranked.candidate.fits), result.comparable_score(ranked)
            )
            for value, ranked in line.items()
        }
        rows += [{"model": model, **row} for row in point_rows(key, points, metric)]
    frame = pd.DataFrame(rows)
    if frame[key].dtype == object:
        frame[key] = frame[key].map(shown)
    wide = frame[key].dtype.kind in "if" and min(numbers) > 0 and max(numbers) / min(numbers) >= 50
    panel = "model" if len(anchors) > 1 else None
    chart = Chart("lines", key, metric, SERIES, "low", "high", panel, x_label=parameter(key), log_x=wide)
    caption = "The other parameters keep their best values. The band is the held-out score's 95% interval."
    return Table(name, f"Validation curve: {parameter(key)}", section, frame, caption, chart, report_rows=0)


def heat_map(result: Result, section: str) -> Iterator[Table]:
    """Over the winner's two longest axes."""
    winner, metric = result.winner, result.metric.name
    assert winner
    lengths = {key: len(through(winner, [key], result)) for key in winner.candidate.settings}
    axes = sorted((key for key in lengths if lengths[key] > 1), key=lambda key: -lengths[key])
    if len(axes) < 2:
        return
    down, along = axes[:2]
    cells: dict[str, dict[str, float]] = defaultdict(dict)
    plane = through(winner, [down, along], result)
    for ranked in plane:
        settings = ranked.candidate.settings
        cells[shown(settings[down])][shown(settings[along])] = result.comparable_score(ranked).mean
    frame = pd.DataFrame([{f"{down} \\ {along}": value, **scores} for value, scores in cells.items()])
    chart = Chart("matrix", x_label=along, y_label=down, value_label=metric)
    caption = f"Held-out {metric}." + (" Other settings are the winner's." if len(axes) > 2 else "")
    title = f"{metric} by {parameter(down)} and {parameter(along)}"
    yield Table("heat_map", title, section, frame, caption, chart, report_rows=0)
