"""matrix_factorization against Surprise's SVD++ on MovieLens 100k, and on ten times the ratings.

    python -m venv surprise && surprise/bin/pip install scikit-surprise
    python benchmarks/ratings.py ml-100k/u.data --surprise-python surprise/bin/python

Both sides get the same five folds and their default parameters. The time is a whole process's, start to end:
for mlexp that includes the baseline, the learning curve and the report. Each side has one core.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from mlexp.estimators.ratings import MatrixFactorization

COLUMNS = ["user", "movie", "rating", "time"]
FOLDS = 5
MOST_RMSE, LEAST_SPEEDUP, MOST_GROWTH = 0.912, 5, 12

SURPRISE = """
import sys
from surprise import Dataset, Reader, SVDpp, accuracy
from surprise.model_selection import PredefinedKFold

files = sys.argv[1:]
data = Dataset.load_from_folds(list(zip(files[::2], files[1::2])), Reader("ml-100k"))
errors = [
    accuracy.rmse(SVDpp(random_state=0).fit(train).test(test), verbose=False)
    for train, test in PredefinedKFold().split(data)
]
print(sum(errors) / len(errors))
"""


def timed(*command: str | Path) -> tuple[str, float]:
    start = time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return output, time.perf_counter() - start


def write(ratings: pd.DataFrame, path: Path) -> Path:
    ratings.to_csv(path, sep="\t", header=False, index=False)
    return path


def run_mlexp(ratings: pd.DataFrame, folder: Path) -> tuple[float, float]:
    config = {
        "dataset": {
            "path": str(write(ratings, folder / "ratings.tsv")),
            "columns": COLUMNS,
            "target": "rating",
        },
        "model": "matrix_factorization",
        "evaluation": {"folds": FOLDS, "metrics": ["rmse"]},
    }
    (folder / "ratings.yaml").write_text(json.dumps(config), encoding="utf-8")
    options = "--json", "--no-cache", "--jobs", "1", "--runs-dir", str(folder / "runs")
    output, seconds = timed(sys.executable, "-m", "mlexp", "crossval", folder / "ratings.yaml", *options)
    return json.loads(output)["candidates"][0]["scores"]["rmse"]["mean"], seconds


def run_surprise(ratings: pd.DataFrame, folder: Path, python: str) -> tuple[float, float]:
    files = [
        write(ratings.iloc[rows], folder / f"{fold}.{part}")
        for fold, split in enumerate(KFold(FOLDS, shuffle=True, random_state=0).split(ratings))
        for part, rows in zip(("train", "test"), split, strict=True)
    ]
    output, seconds = timed(python, "-c", SURPRISE, *files)
    return float(output), seconds


def fit_seconds(ratings: pd.DataFrame) -> float:
    """One fit alone, the best of three: a process's fixed costs would flatter the growth."""
    model = MatrixFactorization(random_state=0)
    return min(
        timeit.repeat(
            lambda: model.fit(ratings, ratings["rating"]), timer=time.process_time, number=1, repeat=3
        )
    )


def tenfold(ratings: pd.DataFrame) -> pd.DataFrame:
    """Ten copies, each with users and movies of its own, so that no copy gives away another's ratings."""
    copies = pd.concat([ratings] * 10, ignore_index=True)
    for key in "user", "movie":
        copies[key] += np.repeat(np.arange(10), len(ratings)) * ratings[key].max()
    return copies


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ratings", type=Path, help="MovieLens 100k's u.data")
    parser.add_argument("--surprise-python", help="an interpreter that has scikit-surprise")
    parser.add_argument("--rows", type=int, help="use only the first rows, to try the script")
    arguments = parser.parse_args()
    ratings = pd.read_csv(arguments.ratings, sep="\t", names=COLUMNS, nrows=arguments.rows)

    with tempfile.TemporaryDirectory() as folder:
        results = {"mlexp": run_mlexp(ratings, Path(folder))}
        results["mlexp, ten times the ratings"] = run_mlexp(tenfold(ratings), Path(folder))
        if arguments.surprise_python:
            results["Surprise SVD++"] = run_surprise(ratings, Path(folder), arguments.surprise_python)
    for name, (rmse, seconds) in results.items():
        print(f"{name:30} RMSE {rmse:.4f} {seconds:7.1f} s")

    rmse, seconds = results["mlexp"]
    with threadpool_limits(1):
        growth = fit_seconds(tenfold(ratings)) / fit_seconds(ratings)
    goals = {
        f"RMSE {rmse:.4f} (at most {MOST_RMSE})": rmse <= MOST_RMSE,
        f"a fit on ten times the ratings takes {growth:.1f}× as long (at most {MOST_GROWTH})": growth
        <= MOST_GROWTH,
    }
    if arguments.surprise_python:
        speedup = results["Surprise SVD++"][1] / seconds
        goals[f"{speedup:.1f}× as fast as SVD++ (at least {LEAST_SPEEDUP})"] = speedup >= LEAST_SPEEDUP
    for goal, met in goals.items():
        print("met   " if met else "MISSED", goal)
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
