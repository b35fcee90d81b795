"""A contest, ranked: all that a run says about its scores."""

from dataclasses import dataclass
from typing import Any

from mlexp.page import Finding, Table
from mlexp.results import doubts, leaderboard, verdict
from mlexp.results.contest import Contender, Contest
from mlexp.results.standings import Standings, stand


@dataclass(frozen=True)
class Ranking:
    order: list[Contender]
    """Best first, failed last."""
    winner: Contender | None
    summary: dict[str, Any]
    tables: list[Table]
    answer: list[str]
    findings: list[Finding]
    notes: list[str]
    methods: str
    standings: Standings
    """The numbers behind the rest, for views."""


def rank(contest: Contest) -> Ranking:
    standings = stand(contest)
    return Ranking(
        order=[placing.contender for placing in standings.placings],
        winner=standings.winner.contender if standings.winner else None,
        summary=leaderboard.summary(standings),
        tables=list(leaderboard.tables(standings)),
        answer=verdict.answer(standings),
        findings=list(doubts.findings(standings)),
        notes=list(verdict.notes(standings)),
        methods=verdict.methods(standings),
        standings=standings,
    )
