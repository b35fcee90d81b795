"""Race `memory_based` against TiMBL's IB1 on the same windows, and count how often they agree.

    python benchmarks/timbl.py FOLDER [--tokens 5000] [--k 1] [--metric overlap]

FOLDER holds UD English EWT's .conllu files. Both learn from all the training file, on one core.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from mlexp.config.schema import DatasetConfig
from mlexp.data.load import load
from mlexp.estimators.memory_based import MemoryBased
from mlexp.estimators.window import Window

METRICS = {"overlap": "-mO", "value_difference": "-mM"}
WEIGHTINGS = {"none": "-w0", "gain_ratio": "-w1", "information_gain": "-w2"}


def timbl(
    model: MemoryBased, X: np.ndarray, y: np.ndarray, queries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """TiMBL's predictions under the model's parameters, and whether each came from a tied vote."""
    with tempfile.TemporaryDirectory() as folder:
        train, test, output = (Path(folder, name) for name in ("train", "test", "output"))
        np.savetxt(train, np.column_stack([X, y]), fmt="%d")
        np.savetxt(test, np.column_stack([queries, np.full(len(queries), y[0])]), fmt="%d")
        options = [f"-k{model.k}", METRICS[model.metric], WEIGHTINGS[model.weighting], "-FColumns", "+vdb"]
        subprocess.run(
            ["timbl", "-f", train, "-t", test, "-o", output, *options], check=True, capture_output=True
        )
        answers = [line.split("{") for line in output.read_text().splitlines()]
    votes = [[float(count) for count in re.findall(r"\d+ ([\d.e+]+)", counts)] for _, counts in answers]
    tied = [counts.count(max(counts)) > 1 for counts in votes]
    return np.array([int(cells.split()[-1]) for cells, _ in answers]), np.array(tied)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tokens", type=int, default=5000, help="how many of the test file's to tag")
    parser.add_argument("--k", type=int, default=1)
    parser.add_argument("--metric", choices=METRICS, default="overlap")
    arguments = parser.parse_args()

    train, test = (
        str(next(arguments.folder.resolve().glob(f"*-{part}.conllu*"))) for part in ("train", "test")
    )
    dataset = load(DatasetConfig(path=train, test=test, target=["upos"]))
    train_rows, test_rows = dataset.rows("train"), dataset.rows("test")[: arguments.tokens]
    window = Window(symbols=True)
    X, queries = (
        window.fit_transform(train_rows[["form", "sentence"]]),
        window.transform(test_rows[["form", "sentence"]]),
    )
    y, truth = (rows["upos"].cat.codes.to_numpy() for rows in (train_rows, test_rows))
    model = MemoryBased(k=arguments.k, metric=arguments.metric)

    start = time.perf_counter()
    ours = model.fit(X, y).predict(queries)
    middle = time.perf_counter()
    theirs, tied = timbl(model, X, y, queries)
    our_seconds, their_seconds = middle - start, time.perf_counter() - middle

    print(f"{len(X):,} training tokens, {len(queries):,} to tag, {X.shape[1]} features")
    print(f"memory_based {our_seconds:7.1f} s, accuracy {np.mean(ours == truth):.4f}")
    print(f"TiMBL        {their_seconds:7.1f} s, accuracy {np.mean(theirs == truth):.4f}")
    print(f"{their_seconds / our_seconds:.1f} times as fast")
    same = ours == theirs
    print(f"agreement {same.mean():.4f}; without TiMBL's {tied.sum()} tied votes, {same[~tied].mean():.4f}")


if __name__ == "__main__":
    main()
