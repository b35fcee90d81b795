"""The standings as tables, and as the content of `metrics.json`."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mlexp.page import Chart, Table
from mlexp.results.scoring import Score
from mlexp.results.standings import Comparison, Placing, Standings
from mlexp.results.wording import plain

SECTION = "Scores"
MOST_PRINTED = 25


def tables(standings: Standings) -> Iterator[Table]:
    yield _summary(standings)
    yield Table(
        "scores", "Scores on each split", SECTION, _by_split(standings), "Splits count from 0.", report_rows=0
    )
    if rows := comparisons(standings):
        caption = f"The difference in {standings.metric.name} is a's less b's, with its 95% interval."
        frame = (
            pd.DataFrame(rows).dropna(axis="columns", how="all").drop(columns="approximate", errors="ignore")
        )
        printed = MOST_PRINTED if standings.reference is not standings.winner else 0
        yield Table("comparisons", "Differences", SECTION, frame, caption, terminal_rows=printed)
    if _has_test_scores(standings):
        rows = [
            {"candidate": placing.name, "metric": metric, "score": s.mean, "low": s.low, "high": s.high}
            for placing in standings.everyone
            for metric, s in placing.test.items()
            if s.splits
        ]
        caption = "With 95% intervals. These scores chose nothing."
        yield Table("test_scores", "Scores on the test file", SECTION, pd.DataFrame(rows), caption)


def _has_test_scores(standings: Standings) -> bool:
    return any(score.splits for placing in standings.placings for score in placing.test.values())


def _standing(placing: Placing, comparison: Comparison | None, standings: Standings) -> str:
    if placing.card is None:
        return "failed"
    if placing is standings.baseline:
        return "baseline"
    if not placing.scores[standings.metric.name].splits:
        return "unscored"
    if placing is standings.winner:
        return "best"
    return "worse" if comparison and standings.favours_first(comparison) else "not shown to differ"


def _summary(standings: Standings) -> Table:
    metric, rows = standings.metric.name, []
    names = [metric, *(other.name for other in standings.contest.metrics if other.name != metric)]
    tests = {one.second: one for one in [*standings.against_winner, standings.against_baseline] if one}
    on_test = names if _has_test_scores(standings) else []
    for placing in standings.everyone:
        comparison, error = tests.get(placing), placing.contender.error
        row: dict[str, Any] = {"candidate": placing.name, "status": "failed" if error else "ok"}
        row["standing"] = _standing(placing, comparison, standings)
        for name in names:
            score = placing.scores[name]
            row |= {
                name: score.mean,
                f"{name}_sd": score.sd,
                f"{name}_low": score.low,
                f"{name}_high": score.high,
            }
        row |= {f"test_{name}": placing.test[name].mean for name in on_test}
        shows_p = comparison is not None and not standings.scorer.approximate
        row["p_adjusted"] = comparison.p_adjusted if comparison and shows_p else math.nan
        rows.append(row | {"seconds": sum(fit.seconds for fit in placing.contender.fits), "error": error})
    levels = {
        "baseline": standings.baseline.scores[metric].mean,
        "upper bound": standings.contest.upper_bound,
    }
    guides = {label: level for label, level in levels.items() if level is not None and math.isfinite(level)}
    chart = Chart(
        "intervals",
        metric,
        "candidate",
        "standing",
        low=f"{metric}_low",
        high=f"{metric}_high",
        guides=guides,
    )
    drawn = len(standings.placings) > 1 and standings.winner and standings.winner.scores[metric].splits
    return Table(
        "summary",
        "Leaderboard" if len(standings.placings) > 1 else "Scores",
        SECTION,
        pd.DataFrame(rows),
        _caption(standings),
        chart if drawn else None,
        terminal_rows=MOST_PRINTED,
        report_rows=len(rows),
    )


def _caption(standings: Standings) -> str:
    direction = "higher" if standings.metric.higher_is_better else "lower"
    text = f"For {standings.metric.name}, {direction} is better."
    if standings.scorer.approximate:
        text += " The intervals are approximate."
    elif len(standings.placings) > 1:
        text += " p is for the difference from the best, after Holm's adjustment."
    ceiling = standings.contest.upper_bound
    return text if ceiling is None else f"{text} The upper bound is {ceiling:g}."


def _by_split(standings: Standings) -> pd.DataFrame:
    """Pooled predictions have one row. A failed candidate has no scores, even on its other splits."""
    everyone, splits = standings.everyone, len(standings.scorer.truths)
    columns: dict[str, Any] = {
        "candidate": np.repeat([placing.name for placing in everyone], splits),
        "split": "pooled" if standings.scorer.pooled else np.tile(np.arange(splits), len(everyone)),
    }
    for metric in standings.contest.metrics:
        columns[metric.name] = np.concatenate(
            [one.card.by_split[metric.name] if one.card else np.full(splits, np.nan) for one in everyone]
        )
    seconds = np.array([[fit.seconds for fit in placing.contender.fits] for placing in everyone])
    columns["seconds"] = seconds.sum(axis=1) if standings.scorer.pooled else seconds.ravel()
    return pd.DataFrame(columns)


def comparisons(standings: Standings) -> list[dict[str, Any]]:
    """The reference against each other candidate, and then the winner against the baseline."""
    tested = list(standings.against_reference)
    if standings.against_baseline and standings.baseline in standings.everyone:
        tested += [] if standings.reference is standings.baseline else [standings.against_baseline]
    rows = []
    for comparison in tested:
        difference = comparison.difference
        row = {"a": comparison.first.name, "b": comparison.second.name, "test": difference.test}
        numbers = {"difference": difference.value, "low": difference.low, "high": difference.high}
        numbers |= {"t": difference.t, "p": difference.p, "p_adjusted": comparison.p_adjusted}
        untested = {"test": None, "t": None, "p": None, "p_adjusted": None, "approximate": True}
        shown = {**row, **{key: plain(value) for key, value in numbers.items()}}
        rows.append(shown | untested if standings.scorer.approximate else shown)
    return rows


def summary(standings: Standings) -> dict[str, Any]:
    winner, ceiling = standings.winner, standings.contest.upper_bound
    return {
        "metric": standings.metric.name,
        "best": winner.name if winner else None,
        "best_corrected": _interval(standings.corrected) if winner else None,
        "candidates": [_described(placing, standings) for placing in standings.placings],
        "baseline": _described(standings.baseline, standings),
        **({} if ceiling is None else {"upper_bound": ceiling}),
        "comparisons": comparisons(standings),
    }


def _interval(score: Score) -> dict[str, Any]:
    return {"mean": plain(score.mean), "low": plain(score.low), "high": plain(score.high)}


def _described(placing: Placing, standings: Standings) -> dict[str, Any]:
    scores = {}
    for metric, score in placing.scores.items():
        scores[metric] = {"mean": plain(score.mean), "sd": plain(score.sd)} | _interval(score)
        if score.reason:
            scores[metric] |= {"splits": score.splits, "reason": score.reason}
        if standings.scorer.approximate:
            scores[metric]["approximate"] = True
    error = placing.contender.error
    described = {
        "name": placing.name,
        "status": "failed" if error else "ok",
        "settings": placing.contender.settings,
        "scores": scores,
    }
    is_test_split = standings.contest.splits[0].part == "test"
    if is_test_split or any(score.splits for score in placing.test.values()):
        on_test = placing.scores if is_test_split else placing.test
        described["test"] = {metric: plain(score.mean) for metric, score in on_test.items()}
    return described | ({"error": error} if error else {})
