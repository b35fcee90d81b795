"""Makes small runs in the current format, for the test that they stay readable.

    python tests/runs/stored/make.py

Run it once for each new format version. Making a released version again would defeat the test.
"""

import shutil
import tempfile
from pathlib import Path

import mlexp
from mlexp.runs.folder import FORMAT_VERSION, RunFolder

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]
QUICK = {"folds": 3, "learning_curve": False}
RUNS = {
    "compare": {
        "dataset": {"path": str(PROJECT / "data/penguins.csv"), "target": "species"},
        "model": {"grid": ["logistic_regression", "naive_bayes"]},
        "evaluation": QUICK,
    },
    "train": {
        "dataset": {"path": str(PROJECT / "data/cars.csv"), "target": "mpg"},
        "model": "ridge",
        "evaluation": {"learning_curve": False},
    },
}


def make(command: str, config: dict) -> None:
    folder = HERE / f"version_{FORMAT_VERSION}" / command
    with tempfile.TemporaryDirectory() as scratch:
        run = getattr(mlexp, command)(config, runs_dir=scratch)
        # Nothing reads these back.
        shutil.copytree(run.path, folder, ignore=shutil.ignore_patterns("*.png", "*.html", "*.csv"))
    RunFolder(folder).record(config_folder=".")
    for path in [*folder.rglob("*.json"), *folder.glob("*.yaml")]:
        path.write_text(path.read_text("utf-8").replace(str(PROJECT), "../../../../.."), "utf-8")


if __name__ == "__main__":
    for command, config in RUNS.items():
        make(command, config)
