"""The page of a run: its leaderboard and answer, and the views of its winner."""

from collections.abc import Iterator
from importlib import import_module

from mlexp.config.names import file_name
from mlexp.page import Finding, Page, Table
from mlexp.results import conclusions, leaderboard
from mlexp.results.findings import score_findings
from mlexp.results.refits import FitFailed
from mlexp.results.result import Result
from mlexp.results.several_datasets import across
from mlexp.results.winner import Winner

VIEWS_OF_EVERY_TASK = (
    "importance",
    "stream",
    "curves",
    "choices",
    "breakdown",
    "models",
    "fitted_curve",
    "label_levels",
    "one_rule",
    "topics",
    "ratings",
    "over_time",
    "test_predictions",
)


def result_page(title: str, result: Result) -> Page:
    """The leaderboard, the answer and the findings on the scores."""
    study_fits = result.study_fits
    truth = study_fits.truth
    summary = {"task": study_fits.task.family, **leaderboard.summary(result)}
    if truth.positive is not None:
        summary["positive"] = truth.names[truth.positive]
    return Page(
        title,
        answer=conclusions.answer(result),
        findings=list(score_findings(result)),
        tables=list(leaderboard.tables(result)),
        notes=list(conclusions.notes(result)),
        methods=conclusions.methods(result),
        summary=summary,
    )


def page_across(results: dict[str, Result], pages: dict[str, Page]) -> Page:
    """The page over several data sets, with the page of each as a part."""
    page = across(results)
    datasets = [{"name": name, **part.summary} for name, part in pages.items()]
    page.summary = {"datasets": datasets, **page.summary}
    page.parts = {file_name(name): part for name, part in pages.items()}
    return page


def winner_views(winner: Winner) -> Iterator[Table | Finding]:
    """The tables and findings of every view that the winner's task has."""
    for name in dict.fromkeys([*winner.problem.task.views, *VIEWS_OF_EVERY_TASK]):
        try:
            yield from import_module(f"mlexp.views.{name}").views(winner)
        except FitFailed as reason:
            yield Finding("not-explained", f"A fit that was needed to explain the winner failed: {reason}")


def complete_summary(page: Page, **facts: object) -> None:
    """Put `facts` at the start of what `metrics.json` will hold, and the page's findings at its end."""
    findings = [
        {"code": finding.code, "columns": finding.columns, "message": finding.message}
        for finding in page.findings
    ]
    page.summary = {**facts, **page.summary, "findings": findings}
