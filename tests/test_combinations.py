"""Features in combination: a drawn config runs to a working model, or is refused before the first fit.

For a longer search, give a range of seeds: MLEXP_COMBINATIONS=0:2000 pytest tests/test_combinations.py
"""

import os
import re
import subprocess
import sys

import pandas as pd
import pytest

import mlexp
from mlexp.errors import UserError
from mlexp.runs.handover.export import export
from mlexp.runs.handover.standalone import ExportedModel
from tests.combinations import Drawer, write_media

pytestmark = pytest.mark.usefixtures("undrawn")

SEEDS = range(*map(int, os.environ.get("MLEXP_COMBINATIONS", "0:20").split(":")))
CLUSTER = """
import sys
from distributed import LocalCluster

with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    return write_media(tmp_path_factory.mktemp("media"))


@pytest.fixture(scope="module")
def scheduler():
    """The address of a Dask cluster on loopback."""
    pytest.importorskip("distributed")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], text=True, **pipes) as process:
        yield process.stdout.readline().strip()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_drawn_config_runs_or_is_refused_before_any_fit(seed, media, tmp_path, request, record_property):
    case = Drawer(seed, media).case()
    print(case)
    options = {"runs_dir": tmp_path, "jobs": 1, "cache": False, "quiet": True}
    if case.on_cluster:
        options["scheduler"] = request.getfixturevalue("scheduler")
    if case.verb == "score":
        options["predictions"] = case.submitted
    try:
        run = getattr(mlexp, case.verb)(case.config, **options)
    except UserError as error:
        assert error.key or error.place
        # Only the clock can tell that a busy machine has used up a budget.
        assert not list(tmp_path.iterdir()) or error.key == ("evaluation", "budget")
        record_property("refused", str(error))
        return

    page = run.page
    words = [*page.answer, *page.notes, *(finding.message for finding in page.findings)]
    assert not re.search(r"\b(nan|inf)\b", " ".join(words + [table.caption for table in page.tables]))
    if case.verb != "analyze":
        errors = [one["error"] for one in run.metrics["candidates"] if one["status"] == "failed"]
        if (
            errors
            and "grid" in case.config.get("model", {})
            and all("n_neighbors <=" in one for one in errors)
        ):
            pytest.xfail("In a grid, a candidate with more neighbours than rows fails alone, as documented.")
        assert not errors
        assert run.predictions.filter(regex="^prediction").notna().all(axis=None)
    assert run.status == "finished", words
    if case.verb in ("train", "compare") and hasattr(run.model, "predict"):
        check_model(run, case, tmp_path / "export")


def check_model(run, case, folder):
    options = case.predict_options
    try:
        predicted = run.predict(case.new_rows, **options)
    except UserError as error:
        assert error.place.removeprefix("--").replace("-", "_") in options, error
        options = {}
        predicted = run.predict(case.new_rows)
    assert len(predicted) == options.get("least_sure", len(case.new_rows))
    assert predicted.filter(regex="^(prediction|probability|low|high)").notna().all(axis=None)
    assert (predicted.filter(regex="^low").to_numpy() <= predicted.filter(regex="^high").to_numpy()).all()
    if case.exports:
        export(run, folder)
        exported = ExportedModel(folder / "model").predict(case.new_rows, options)
        pd.testing.assert_frame_equal(exported, predicted.reset_index(drop=True))
