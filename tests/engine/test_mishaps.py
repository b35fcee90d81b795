"""Fits that fail, hang or die, and runs that are stopped, here and on a cluster."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil
import pytest

import mlexp
from tests.tables import houses

pytestmark = pytest.mark.usefixtures("undrawn")

PLUGIN = """
import os, signal, time
from pathlib import Path
from sklearn.base import BaseEstimator, RegressorMixin

class Moody(RegressorMixin, BaseEstimator):
    def __init__(self, mood="well", signs=""):
        self.mood, self.signs = mood, signs

    def fit(self, X, y):
        if self.mood == "raises":
            raise ValueError("not today")
        if self.mood == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.mood == "scribbles":
            X[:] = 0
        if self.mood == "waits":
            Path(self.signs, f"waiting-{os.getpid()}").touch()
            for _ in range(1200):
                if not Path(self.signs, "go").exists():
                    time.sleep(0.05)
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return [self.mean_] * len(X)
"""


@pytest.fixture
def config(tmp_path):
    houses(60)[["size", "age", "price"]].to_csv(tmp_path / "houses.csv", index=False)
    (tmp_path / "moods.py").write_text(PLUGIN)

    def write(*moods, **evaluation):
        moody = {"type": "moods.Moody", "signs": str(tmp_path)}
        content = {
            "dataset": {"path": "houses.csv", "target": "price"},
            "model": {"grid": {"ridge": "ridge", **{mood: moody | {"mood": mood} for mood in moods}}},
            "evaluation": {"folds": 2, "learning_curve": False, **evaluation},
        }
        (tmp_path / "config.yaml").write_text(json.dumps(content))
        return tmp_path / "config.yaml"

    return write


def by_name(metrics):
    return {candidate["name"]: candidate for candidate in metrics["candidates"]}


def start(stack, *arguments, **options):
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)], start_new_session=True, **options
    )
    stack.enter_context(process)
    stack.callback(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
    return process


def until(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


def waiting_workers(folder):
    return [int(path.name.removeprefix("waiting-")) for path in folder.glob("waiting-*")]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_mishap_fails_its_own_candidate_alone(config, tmp_path):
    alone = by_name(mlexp.compare(config(), runs_dir=tmp_path / "runs", quiet=True, cache=False).metrics)
    run = mlexp.compare(config("scribbles", "raises", "dies"), runs_dir=tmp_path / "runs", quiet=True, jobs=1)
    errors = run.tables["summary"].set_index("candidate")["error"]
    assert run.status == "failed"
    assert "not today" in errors["raises"]
    assert "died" in errors["dies"]
    assert by_name(run.metrics)["dies"]["status"] == "failed"
    assert by_name(run.metrics)["ridge"]["scores"] == alone["ridge"]["scores"]


def test_a_fit_is_stopped_at_the_timeout(config, tmp_path):
    run = mlexp.compare(config("waits", timeout=3), runs_dir=tmp_path / "runs", quiet=True, jobs=2)
    assert "timeout of 3 s" in run.tables["summary"].set_index("candidate")["error"]["waits"]
    assert run.metrics["best"] == "ridge"


def test_a_fit_that_returns_too_late_has_failed_too(config, tmp_path, monkeypatch):
    monkeypatch.setattr("mlexp.engine.workers.Processes.seconds_running", lambda pool, slot: 0)
    run = mlexp.compare(config(timeout=1e-9), runs_dir=tmp_path / "runs", quiet=True)
    assert "timeout" in by_name(run.metrics)["ridge"]["error"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_ends_its_workers_and_resumes(config, tmp_path, stop):
    runs, path = tmp_path / "runs", config("waits")
    with ExitStack() as stack:
        process = start(
            stack, "mlexp", "compare", path, "--runs-dir", runs, "--jobs", 4, stdout=subprocess.DEVNULL
        )
        cached = ".cache/*/" + "?" * 32
        until(lambda: len(waiting_workers(tmp_path)) == 2 and len(list(runs.glob(cached))) == 4)
        process.send_signal(stop)
        assert process.wait() == (130 if stop == signal.SIGINT else -stop)
        until(lambda: all(map(is_gone, waiting_workers(tmp_path))))
    (folder,) = runs.glob("2*")
    assert json.loads((folder / "run.json").read_text())["status"] != "finished"
    if stop == signal.SIGINT:
        assert by_name(json.loads((folder / "metrics.json").read_text()))["ridge"]["status"] == "ok"

    (tmp_path / "go").touch()
    resumed = mlexp.compare(path, runs_dir=runs, quiet=True)
    assert resumed.status == "finished"
    assert resumed.folder.facts["fits"]["reused"] >= 4


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback. Gives a function that adds a worker, and one that starts a run."""
    pytest.importorskip("distributed")
    elsewhere, contact = tmp_path / "elsewhere", tmp_path / "scheduler.json"
    elsewhere.mkdir()
    quiet = {"cwd": elsewhere, "stderr": subprocess.DEVNULL}
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        start(stack, "dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", contact, **quiet)
        address = json.loads(until(lambda: contact.exists() and contact.read_text()))["address"]
        worker = ["dask", "worker", address, *loopback, "--nthreads", 1]
        compare = ["mlexp", "compare", "--runs-dir", tmp_path / "runs", "--scheduler", address, "--json"]
        yield partial(start, stack, *worker, **quiet), partial(start, stack, *compare, stdout=subprocess.PIPE)


def test_the_wait_for_a_clusters_worker_is_no_part_of_the_timeout(config, cluster, tmp_path):
    add_worker, compare = cluster
    process = compare(config("waits", timeout=3, scheme="holdout", folds=None))
    until(lambda: list(tmp_path.glob("runs/2*")))
    time.sleep(3)
    add_worker()
    candidates = by_name(json.loads(process.communicate(timeout=120)[0]))
    assert waiting_workers(tmp_path)
    assert "timeout of 3 s" in candidates["waits"]["error"]
    assert candidates["ridge"]["status"] == "ok"


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed(config, cluster, tmp_path):
    (add_worker, compare), path = cluster, config("waits")
    for _ in range(2):
        add_worker("--no-nanny")
    process = compare(path)
    until(lambda: len(waiting_workers(tmp_path)) == 2)
    os.kill(waiting_workers(tmp_path)[0], signal.SIGKILL)
    (tmp_path / "go").touch()
    remote = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 0
    local = mlexp.compare(path, runs_dir=tmp_path / "runs", quiet=True, cache=False)
    assert remote["candidates"] == local.metrics["candidates"]
    assert len(mlexp.load_run(Path(remote["run"])).predict(houses(5))) == 5


def test_the_default_comparison_is_the_same_on_any_workers_and_from_the_cache(cluster, tmp_path):
    add_worker, compare = cluster
    add_worker("--no-nanny")
    houses(600).to_csv(path := tmp_path / "houses.csv", index=False)
    process = compare(path, "--target", "price", "--race", "--no-cache", "--set", "evaluation.folds=4")
    remote = json.loads(process.communicate(timeout=240)[0])
    assert {"dropped", "ok"} <= {candidate["status"] for candidate in remote["candidates"]}
    assert "ensemble" in by_name(remote)

    arguments = {"target": "price", "race": True, "set": "evaluation.folds=4", "quiet": True}
    for jobs in (3, 1):  # The second run takes its fits from the cache.
        local = mlexp.compare(path, runs_dir=tmp_path / "runs", jobs=jobs, **arguments)
        assert local.metrics["candidates"] == remote["candidates"]


def test_workers_that_are_not_forked_give_the_same_numbers(config, tmp_path, monkeypatch):
    arguments = {"runs_dir": tmp_path / "runs", "quiet": True, "cache": False, "jobs": 1}
    forked = mlexp.compare(config("well"), **arguments)
    monkeypatch.setattr("mlexp.engine.workers.FORKS", False)
    assert mlexp.compare(config("well"), **arguments).metrics == forked.metrics


def test_workers_that_join_a_cluster_late_are_used(config, cluster, tmp_path):
    add_worker, compare = cluster
    add_worker("--no-nanny")
    process = compare(config("waits"))
    until(lambda: len(waiting_workers(tmp_path)) == 1)
    add_worker("--no-nanny")
    until(lambda: len(waiting_workers(tmp_path)) == 2)
    (tmp_path / "go").touch()
    process.communicate(timeout=120)
    assert process.returncode == 0


AFTER_OPENMP = """
import lightgbm, mlexp
from sklearn.datasets import load_iris

lightgbm.LGBMClassifier(n_jobs=2, verbose=-1).fit(*load_iris(return_X_y=True))
config = {
    "dataset": {"grid": [{"path": "sklearn:iris"}, {"path": "sklearn:wine"}]},
    "model": {"type": "lightgbm.LGBMClassifier", "n_jobs": 2, "n_estimators": 3, "verbose": -1},
    "evaluation": {"folds": 2, "learning_curve": False},
}
assert mlexp.compare(config, jobs=1, quiet=True).status == "finished"
"""


def test_a_script_that_has_used_openmp_threads_does_not_hang_the_workers(tmp_path):
    pytest.importorskip("lightgbm")
    environment = os.environ | {"PYTHONPATH": str(Path(mlexp.__file__).parents[1])}
    command = [sys.executable, "-c", AFTER_OPENMP]
    assert subprocess.run(command, cwd=tmp_path, env=environment, timeout=90).returncode == 0


OPENMP_PLUGIN = """
import lightgbm
from sklearn.datasets import load_iris

lightgbm.LGBMClassifier(n_jobs=2, n_estimators=3, verbose=-1).fit(*load_iris(return_X_y=True))

class Threaded(lightgbm.LGBMClassifier):
    pass
"""
POOL_PLUGIN = """
from concurrent.futures import ThreadPoolExecutor
from sklearn.naive_bayes import GaussianNB

POOL = ThreadPoolExecutor(1)

class Threaded(GaussianNB):
    def predict_proba(self, X):
        return POOL.submit(super().predict_proba, X).result()
"""


@pytest.mark.parametrize(
    ("plugin", "parameters"),
    [(OPENMP_PLUGIN, {"n_jobs": 2, "n_estimators": 3, "verbose": -1}), (POOL_PLUGIN, {})],
    ids=["openmp", "own pool"],
)
def test_threads_that_a_plugin_starts_in_the_program_do_not_hang_the_workers(plugin, parameters, tmp_path):
    (tmp_path / "threaded.py").write_text(plugin)
    config = {
        "dataset": {"grid": [{"path": "sklearn:iris"}, {"path": "sklearn:wine"}]},
        "model": {"type": "threaded.Threaded", **parameters},
        "evaluation": {"folds": 2, "learning_curve": False, "timeout": 30},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    with ExitStack() as stack:
        process = start(stack, "mlexp", "compare", tmp_path / "config.yaml", "--runs-dir", tmp_path / "runs")
        assert process.wait(120) == 0
