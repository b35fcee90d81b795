import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

import mlexp
from mlexp.commands.runs.verify import verify_run
from mlexp.report.terminal import Screen
from mlexp.runs.options import Options

PENGUINS = Path(__file__).parents[2] / "data/penguins.csv"
CONFIG = """
dataset: {path: data/penguins.csv, target: sex}
model: {grid: [lda, verified_model.Shallow]}
evaluation: {folds: 3, learning_curve: false}
"""
PLUGIN = """
from sklearn.tree import DecisionTreeClassifier

class Shallow(DecisionTreeClassifier):
    def __init__(self, random_state=None):
        super().__init__(max_depth=2, random_state=random_state)
"""


@pytest.fixture(scope="module")
def moved(tmp_path_factory, undrawn):
    """A project with a run, no longer where the run was made."""
    home = tmp_path_factory.mktemp("verify") / "original"
    (home / "data").mkdir(parents=True)
    shutil.copy(PENGUINS, home / "data")
    (home / "study.yaml").write_text(CONFIG)
    (home / "verified_model.py").write_text(PLUGIN)
    mlexp.compare(home / "study.yaml", runs_dir=home / "runs", jobs=1, quiet=True)
    return home.rename(home.with_name("moved"))


@pytest.fixture
def project(moved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(moved, tmp_path / "copy"))


def verify(project, *overrides):
    options = Options(project / "runs", jobs=1, screen=Screen(quiet=True, results=False))
    result = verify_run("latest", options, overrides)
    return {name: result[name]["differences"] for name in ("data", "versions", "numbers")}


def test_a_run_that_moved_with_its_data_is_verified_and_left_alone(project):
    before = sorted(project.rglob("*"))
    assert verify(project) == {"data": [], "versions": [], "numbers": []}
    assert sorted(project.rglob("*")) == before


def test_a_run_from_windows_finds_its_data(project):
    (config,) = project.glob("runs/*/config.yaml")
    content = yaml.safe_load(config.read_text())
    content["dataset"]["path"] = r"C:\Users\ann\study\data\penguins.csv"
    config.write_text(yaml.safe_dump(content, sort_keys=False))
    assert verify(project) == {"data": [], "versions": [], "numbers": []}


def test_edited_data_changes_the_numbers(project):
    pd.read_csv(PENGUINS)[20:].to_csv(project / "data/penguins.csv", index=False)
    found = verify(project)
    assert "penguins.csv is not what the run read" in found["data"][0]
    assert found["numbers"]


def test_edited_results_and_other_versions_are_named(project):
    run = mlexp.load_run("latest", project / "runs")
    run.metrics["candidates"][0]["scores"]["accuracy"]["mean"] = 0.99
    (run.path / "metrics.json").write_text(json.dumps(run.metrics))
    run.folder.record(versions=run.folder.facts["versions"] | {"numpy": "1.0"})
    run.predictions[1:].to_parquet(run.path / "predictions.parquet")
    found = verify(project)
    assert found["versions"][0].startswith("numpy was 1.0")
    assert found["numbers"][0].startswith("candidates[lda].scores.accuracy.mean was 0.99")
    assert found["numbers"][1:] == ["the rows of predictions.parquet differ"]


def test_lost_data_can_be_named(project):
    (project / "data").rename(project / "renamed")
    with pytest.raises(mlexp.UserError, match=r"penguins\.csv"):
        verify(project)
    assert not any(verify(project, f"dataset.path={project / 'renamed/penguins.csv'}").values())
