"""The figures of docs/tasks/networks.md and docs/tasks/images-and-sounds.md. It needs the extra `deep`.

    python benchmarks/networks.py FOLDER [trec] [cifar] [tagging] [overhead]

FOLDER holds the public data sets, laid out as the paths below. Each command runs on one thread, in a new
process and with an empty run cache. The exit status is 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import mlexp

CONFIGS = Path(__file__).parents[1] / "configs/corpora"
TEXTS = 2000
FIVE_MODELS = ["logistic_regression", "linear_svm", "ridge", "knn", "naive_bayes"]
PLAIN_PASS = """
import numpy, pandas
from sentence_transformers import SentenceTransformer
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
numpy.save("vectors.npy", model.encode(pandas.read_csv("texts.csv")["text"].tolist()))
"""


def cpu_seconds(name: str, arguments: list[str], scratch: Path) -> float:
    """Run Python with these arguments, and print its time. That of its workers is included."""
    before, start = os.times(), time.perf_counter()
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, *arguments], cwd=scratch, env=environment, check=True)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{name}: {seconds:.1f} s of CPU, {time.perf_counter() - start:.1f} s on the clock", flush=True)
    return seconds


def run_config(command: str, config: dict, scratch: Path, name: str = "runs") -> float:
    """The CPU seconds of one command, whose run goes into the folder `name`."""
    (scratch / "config.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    arguments = ["-m", "mlexp", command, "config.yaml", "--jobs", "1", "--runs-dir", name]
    return cpu_seconds(name, arguments, scratch)


def accuracy(command: str, file: str, subfolder: str, target: float, folder: Path, scratch: Path) -> bool:
    """Whether the winner of a config in CONFIGS reaches the target on held-out rows."""
    config = yaml.safe_load((CONFIGS / file).read_text(encoding="utf-8"))
    for key in config["dataset"].keys() & {"path", "test"}:
        config["dataset"][key] = str(folder / subfolder / config["dataset"][key])
    run_config(command, config, scratch)
    best = mlexp.load_run("latest", runs_dir=scratch / "runs").metrics["candidates"][0]
    score = best["scores"]["accuracy"]
    print(f"{best['name']}: accuracy {score['mean']:.4f}, for a target of {target}")
    return score["mean"] >= target


def overhead(folder: Path, scratch: Path) -> bool:
    """Whether a comparison on embeddings costs at most 1.2 plain passes of the library, plus the fits.

    The cost of the fits is that of the same comparison on a table of the library's vectors.
    """
    texts = pd.read_csv(folder / "spooky-authors/train.csv.gz", nrows=TEXTS)[["text", "author"]]
    texts.to_csv(scratch / "texts.csv", index=False)
    plain_pass = cpu_seconds("plain pass", ["-c", PLAIN_PASS], scratch)
    vectors = pd.DataFrame(np.load(scratch / "vectors.npy")).add_prefix("x")
    vectors.assign(author=texts["author"]).to_parquet(scratch / "vectors.parquet")

    def compare(path: str, features: dict, name: str) -> float:
        config = {
            "dataset": {"path": path, "target": "author"},
            "features": features,
            "model": {"grid": FIVE_MODELS},
            "evaluation": {"folds": 10, "repeats": 1, "learning_curve": False},
        }
        return run_config("compare", config, scratch, name)

    fits = compare("vectors.parquet", {"type": "numeric", "scale": "none"}, "fits")
    whole = compare("texts.csv", {"type": "embeddings"}, "whole")
    passes = (whole - fits) / plain_pass
    print(f"Beyond its fits, the comparison costs {passes:.2f} plain passes, for a target of 1.2")
    return passes <= 1.2


CHECKS = {
    "trec": partial(accuracy, "train", "trec_coarse.yaml", "trec-questions", 0.94),
    "cifar": partial(accuracy, "compare", "cifar.yaml", "cifar-10-sample", 0.80),
    "tagging": partial(accuracy, "train", "ewt.yaml", "ud-english-ewt", 0.97),
    "overhead": overhead,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    arguments = parser.parse_args()
    met = []
    for name in arguments.checks:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            met.append(CHECKS[name](arguments.folder.resolve(), Path(scratch)))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
