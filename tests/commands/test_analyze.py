import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import mlexp
from mlexp.cli.app import app

ROOT = Path(__file__).parents[2]


def run(*arguments, runs):
    return CliRunner().invoke(
        app, ["analyze", *map(str, arguments), "--runs-dir", str(runs)], env={"COLUMNS": "80"}
    )


def test_the_example_fits_two_screens_and_stores_every_table_and_figure(tmp_path):
    result = run(ROOT / "configs" / "analyze.yaml", runs=tmp_path)
    assert result.exit_code == 0, result.output
    assert sum(max(1, -(-len(line) // 80)) for line in result.stdout.splitlines()) <= 80
    stored = mlexp.load_run("latest", tmp_path)
    assert stored.status == "finished"
    for table in stored.page.tables:
        assert len(pd.read_csv(stored.path / f"{table.name}.csv")) == len(table.frame)
        assert (stored.path / f"{table.name}.png").is_file() == bool(table.chart)
    kinds = {table.chart.kind for table in stored.page.tables if table.chart}
    assert kinds == {"bars", "boxes", "histogram", "lines", "matrix", "mosaic", "scatter"}


def test_json_is_one_object_and_the_planted_habits_are_found(tmp_path):
    found = json.loads(run(ROOT / "configs" / "rules.yaml", "--json", runs=tmp_path).stdout)
    assert (found["rows"], found["associations"], found["findings"]) == (1500, [], [])
    assert (["basil", "tomatoes"], "pasta") in [
        (rule["antecedent"], rule["consequent"]) for rule in found["rules"]
    ]


def test_a_mistake_leaves_no_run(tmp_path):
    result = run(ROOT / "configs" / "analyze.yaml", "--set", "analysis.by=iland", runs=tmp_path / "runs")
    assert result.exit_code == 2
    assert "Did you mean 'island'" in result.stderr
    assert not list(tmp_path.glob("runs/*"))


def test_each_data_set_of_a_grid_is_analysed(tmp_path):
    frame = pd.DataFrame({"shop": list("aaabb"), "size": [1.5, 2.5, 2.0, 7.5, 8.5]})
    dataset = {"path": frame, "where": {"shop": {"grid": ["a", "b"]}}, "ignore": ["size"]}
    stored = mlexp.analyze({"dataset": dataset}, runs_dir=tmp_path)
    assert [each["columns"][1]["mean"] for each in stored.metrics["datasets"]] == pytest.approx([2, 8])
    assert [each.metrics["rows"] for each in stored.datasets.values()] == [3, 2]
