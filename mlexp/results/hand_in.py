"""The winner's predictions for the test file, ready to hand in."""

from collections.abc import Iterator

from mlexp.page import Table
from mlexp.results.evidence import Evidence
from mlexp.results.stored import spelled_answers


def views(evidence: Evidence) -> Iterator[Table]:
    contest, winner, problem = evidence.contest, evidence.ranking.winner, evidence.problem
    assert winner
    pairs = [*zip(contest.splits, winner.fits, strict=True), (contest.test, winner.test)]
    for split, fit in pairs:
        if split and split.part == "test" and fit and fit.held_out:
            answers = spelled_answers(contest, split.held_out, fit.held_out.values)
            if not contest.truth.known[split.held_out].any():
                answers = {name: values for name, values in answers.items() if not name.startswith("truth")}
            ids = [name for name in [*problem.dataset.ids, *evidence.identifiers] if name not in answers]
            frame = problem.dataset.frame[ids].take(split.held_out).reset_index(drop=True).assign(**answers)
            yield Table(
                "test_predictions", "Predictions for the test file", "Predictions", frame, report_rows=0
            )
