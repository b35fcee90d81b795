"""The winner's predictions for the test file, ready to hand in."""

from collections.abc import Iterator

import pandas as pd

from mlexp import sections
from mlexp.data.frame import with_integers
from mlexp.page import Table
from mlexp.results.answers import spelled_answers
from mlexp.results.winner import Winner


def views(winner: Winner) -> Iterator[Table]:
    """A prediction for each row of the test file, with its ids."""
    study_fits, best, problem = winner.study_fits, winner.candidate, winner.problem
    pairs = [*zip(study_fits.splits, best.fits, strict=True), (study_fits.test, best.test)]
    for split, fit in pairs:
        if split and split.part == "test" and fit and fit.held_out:
            answers = spelled_answers(study_fits, split.held_out, fit.held_out.values)
            if not study_fits.truth.known[split.held_out].any():
                answers = {name: values for name, values in answers.items() if not name.startswith("truth")}
            ids = [name for name in [*problem.dataset.ids, *winner.identifiers] if name not in answers]
            named = {name: with_integers(problem.dataset.frame[name].take(split.held_out)) for name in ids}
            frame = pd.DataFrame(named | answers).reset_index(drop=True)
            title = "Predictions for the test file"
            yield Table("test_predictions", title, sections.ROWS, frame, report_rows=0)
