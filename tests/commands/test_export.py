"""`export` and `runs log`."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mlexp
from mlexp.commands.runs.log import log_command
from mlexp.runs.handover.export import export
from mlexp.runs.options import Options

pytestmark = pytest.mark.usefixtures("undrawn")

PLUGIN = """
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    pass
"""
CHECK_ORIGIN = """
import runpy, sys
sys.argv = sys.argv[1:]
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("mlexp")), sep="\\n")
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, undrawn):
    folder, random = tmp_path_factory.mktemp("export"), np.random.default_rng(0)
    x = random.normal(size=120)
    labels = np.where(x + random.normal(size=120) > 0, "yes", "no")
    frame = pd.DataFrame({"x": x, "<b>|shop": random.choice(["007", "NA"], 120), "y": labels})
    frame.to_csv(folder / "rows.csv", index=False)
    (folder / "mine.py").write_text(PLUGIN)
    (folder / "run.yaml").write_text("dataset: {path: rows.csv, target: y}\nmodel: mine.Mine\n")
    return mlexp.train(folder / "run.yaml", runs_dir=folder / "runs", jobs=1, quiet=True)


def test_the_folder_predicts_with_its_own_code(run, tmp_path):
    export(run, tmp_path / "out")
    rows = run.path.parents[1] / "rows.csv"
    arguments = ["out/predict.py", rows, "found.parquet", "--interval", "0.8", "--explain", "1"]
    command = [sys.executable, "-I", "-c", CHECK_ORIGIN, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(file.startswith(str(tmp_path.resolve())) for file in done.stdout.splitlines())
    found = pd.read_parquet(tmp_path / "found.parquet")
    found["prediction_set"] = found["prediction_set"].map(tuple)
    pd.testing.assert_frame_equal(found, run.predict(rows, interval=0.8, explain=1))

    pinned = dict(line.split("==") for line in (tmp_path / "out/requirements.txt").read_text().splitlines())
    assert pinned["pandas"] == pd.__version__
    assert not {"mlexp", "matplotlib", "typer", "pyreadstat"} & set(pinned)
    card = (tmp_path / "out/MODEL_CARD.md").read_text()
    assert r"| \<b\>\|shop | category |" in card
    assert f"{run.metrics['candidates'][0]['scores']['accuracy']['mean']:.3f}" in card
    (tmp_path / "out/.DS_Store").touch()
    export(run, tmp_path / "out")  # having been used, it is still an untouched export


def test_the_card_says_how_costs_decide(run, tmp_path):
    rows = pd.read_csv(run.path.parents[1] / "rows.csv").assign(day=pd.date_range("2020-01-01", periods=120))
    config = {
        "dataset": {"path": rows, "target": "y"},
        "model": "logistic_regression",
        "evaluation": {"costs": {"yes": {"no": 4}}},
    }
    export(mlexp.train(config, runs_dir=tmp_path / "runs", jobs=1, quiet=True), tmp_path / "out")
    card = (tmp_path / "out/MODEL_CARD.md").read_text()
    assert "probability is above 0.200" in card
    assert "| yes | no | 4 |" in card
    assert "| no | yes |" not in card


@pytest.mark.parametrize("name", ["notes.txt", "predict.py", "model/notes.txt", "export.json"])
@pytest.mark.parametrize("is_export", [False, True])
def test_other_content_is_never_replaced(run, tmp_path, name, is_export):
    if is_export:
        export(run, tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(mlexp.UserError, match="would be lost"):
        export(run, tmp_path)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.filterwarnings("ignore")  # MLflow's own
def test_mlflow_takes_the_run_and_loads_its_model(run, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    pytest.importorskip("alembic")
    mlflow = pytest.importorskip("mlflow")
    uri = f"sqlite:///{tmp_path / 'mlflow.db'}"
    logged = log_command(str(run.path), uri, None, Options(runs_dir=tmp_path))
    client = mlflow.MlflowClient(uri)
    data = client.get_run(logged["run_id"]).data
    assert data.metrics["accuracy"] == run.metrics["candidates"][0]["scores"]["accuracy"]["mean"]
    assert data.params["command"] == "train"
    with open(client.download_artifacts(logged["run_id"], "metrics.json")) as file:  # noqa: PTH123
        assert json.load(file) == run.metrics
    rows = pd.DataFrame({"x": [1, -1], "<b>|shop": ["007", "NA"]})
    model = mlflow.pyfunc.load_model(client.download_artifacts(logged["run_id"], "model"))
    pd.testing.assert_frame_equal(model.predict(rows), run.predict(rows))
