"""The page of one data set, put together from its ranking and its task's views."""

from collections.abc import Iterator
from importlib import import_module

from mlexp.page import Finding, Page, Table
from mlexp.results.contest import Contest
from mlexp.results.evidence import Evidence
from mlexp.results.ranking import Ranking

VIEWS_OF_EVERY_TASK = ("curves", "choices", "breakdown", "rule", "topics", "ratings", "hand_in")


def ranking_page(title: str, command: str, rows: int, contest: Contest, ranking: Ranking) -> Page:
    summary = {"command": command, "task": contest.task.family, "rows": rows, **ranking.summary}
    if contest.truth.positive is not None:
        summary["positive"] = contest.truth.names[contest.truth.positive]
    tables, findings, notes = list(ranking.tables), list(ranking.findings), list(ranking.notes)
    return Page(title, list(ranking.answer), findings, tables, notes, ranking.methods, summary)


def winner_views(evidence: Evidence) -> Iterator[Table | Finding]:
    for name in dict.fromkeys([*evidence.problem.task.views, *VIEWS_OF_EVERY_TASK]):
        yield from import_module(f"mlexp.results.{name}").views(evidence)


def with_findings_in_summary(page: Page) -> Page:
    page.summary["findings"] = [
        {"code": finding.code, "columns": finding.columns, "message": finding.message}
        for finding in page.findings
    ]
    return page
