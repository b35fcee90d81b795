"""Features in combination: a drawn config runs to a working model, or is refused before the first fit.

For a longer search, give a range of seeds: MLEXP_COMBINATIONS=0:2000 pytest tests/test_combinations.py
"""

import os
import re

import pytest

import mlexp
from mlexp.errors import UserError
from tests.combinations import Drawer

pytestmark = pytest.mark.usefixtures("undrawn")

SEEDS = range(*map(int, os.environ.get("MLEXP_COMBINATIONS", "0:20").split(":")))
BEYOND_THE_ROWS = [
    "y has only 1 sample in class",
    "The covariance matrix of class",
    "Expected n_neighbors <= n_samples_fit",
    "ensemble is worse than random",
    "requires 2 or more distinct classes",
    "lda needs a feature that varies",
    "no training row has both",
    "too few for inner folds",
    "nmf cannot take negative features",
    "No feature in X meets the variance threshold",
    "Found array with 0 feature(s)",
]
"""What only a split's own rows reveal. Such a fit fails, and the run gives this reason."""


@pytest.mark.parametrize("seed", SEEDS)
def test_a_drawn_config_runs_or_is_refused_before_any_fit(seed, tmp_path):
    case = Drawer(seed).case()
    print(case)
    try:
        run = getattr(mlexp, case.verb)(case.config, runs_dir=tmp_path, jobs=1, cache=False, quiet=True)
    except UserError as error:
        assert error.key or error.place
        assert not list(tmp_path.iterdir())
        return

    page = run.page
    words = [*page.answer, *page.notes, *(finding.message for finding in page.findings)]
    assert not re.search(r"\b(nan|inf)\b", " ".join(words + [table.caption for table in page.tables]))
    if case.verb == "analyze":
        assert run.status == "finished"
        return
    failures = [one["error"] for one in run.metrics["candidates"] if one["status"] == "failed"]
    if run.status != "finished":
        for reason in failures or [" ".join(words)]:
            assert any(known in reason for known in BEYOND_THE_ROWS), reason
        return
    assert not failures
    assert run.predictions.filter(regex="^prediction").notna().all(axis=None)
    if case.verb != "crossval" and hasattr(run.model, "predict"):
        predicted = run.predict(case.new_rows)
        assert len(predicted) == len(case.new_rows)
        assert predicted.filter(regex="^(prediction|probability)").notna().all(axis=None)
