"""Time each command, format, task and model on a small and a large generated input.

    python benchmarks/everything.py [commands] [formats] [tasks] [models] [growth]

The Python API is timed after its imports, and the command line as a whole process. The cache is off.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import mlexp
from mlexp.config.schema import DatasetConfig
from mlexp.data.load import load
from mlexp.registry.models import MODELS

WORDS = np.array([f"w{number}" for number in range(3000)], dtype=object)
SLOWEST_FIT = 3
"""Estimated seconds. A model's large input is halved until it fits in this."""


def table(rows):
    random = np.random.default_rng(rows)
    frame = pd.DataFrame(random.normal(size=(rows, 6)).round(4)).add_prefix("x")
    frame["user"] = "u" + pd.Series(random.integers(0, 40, rows)).astype(str)
    frame["item"] = "i" + pd.Series(random.integers(0, 12, rows)).astype(str)
    frame["amount"] = (frame["x0"] + frame["x1"] * frame["x2"] + random.normal(0, 0.5, rows)).round(4)
    return frame.assign(label=np.where(frame["amount"] > 0, "yes", "no"))


def documents(rows):
    ranks = np.random.default_rng(0).zipf(1.3, (rows, 40)) % len(WORDS)
    return pd.DataFrame(
        {"text": map(" ".join, WORDS[ranks]), "label": np.where((ranks == 9).any(axis=1), "a", "b")}
    )


def tokens(rows):
    ranks = np.random.default_rng(0).zipf(1.3, rows) % len(WORDS)
    return pd.DataFrame({"sentence": np.arange(rows) // 15, "form": WORDS[ranks], "tag": WORDS[ranks % 9]})


def seconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def show(*cells):
    print(
        "|",
        " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def header(*names):
    print()
    show(*names)
    print("|---" * len(names) + "|")


def by_cli(*arguments):
    command = [sys.executable, "-m", "mlexp", *map(str, arguments)]
    return seconds(subprocess.run, command, check=True, capture_output=True)


def by_api(verb, source, runs, **options):
    return seconds(getattr(mlexp, verb), source, runs_dir=runs, cache=False, quiet=True, **options)


def commands(scratch):
    files = {rows: scratch / f"{rows}.csv" for rows in (1, 1_000, 20_000, 1_000_000)}
    for rows, file in files.items():
        table(rows).drop(columns="amount").to_csv(file, index=False)
    sized, runs = [files[1_000], files[20_000]], ["--runs-dir", scratch]
    header("Command", "CLI, 1,000 rows", "CLI, 20,000", "Python, 1,000", "Python, 20,000")
    for verb in ("analyze", "compare", "crossval", "train"):
        cli = [by_cli(verb, file, "--target", "label", "--no-cache", *runs) for file in sized]
        show(verb, *cli, *(by_api(verb, file, scratch, target="label") for file in sized))
    header("Command", "CLI", "Python")
    run = mlexp.load_run("latest", scratch)
    for rows in (1, 1_000_000):
        cli = by_cli("predict", "latest", files[rows], "--output", scratch / "out.csv", *runs)
        show(f"predict, {rows:,} rows", cli, seconds(run.predict, pd.read_csv(files[rows])))
    show("init, 1,000,000 rows", by_cli("init", files[1_000_000]), "")
    for words in (["--help"], ["list", "models"], ["runs", "list", *runs], ["runs", "show", "latest", *runs]):
        show(" ".join(words[:2]), by_cli(*words), "")


def write_lines(path, lines):
    path.write_text("\n".join(lines) + "\n")


def write_folder(path, rows):
    for number, (text, label) in enumerate(documents(rows // 10).itertuples(index=False)):
        (path / label).mkdir(parents=True, exist_ok=True)
        (path / label / f"{number}.txt").write_text(text)


def write_arff(path, rows):
    columns = [*(f"@attribute x{number} numeric" for number in range(6)), "@attribute label {yes,no}"]
    cells = table(rows).filter(regex="^x|label").to_csv(index=False, header=False)
    write_lines(path, ["@relation generated", *columns, "@data", cells])


def token_lines(rows, line):
    for at, (_, form, tag) in enumerate(tokens(rows).itertuples(index=False)):
        yield line.format(at % 15 + 1, form, tag) + "\n" * (at % 15 == 14)


WRITERS = {
    "csv": lambda path, rows: table(rows).to_csv(path, index=False),
    "csv.gz": lambda path, rows: table(rows).to_csv(path, index=False),
    "xlsx": lambda path, rows: table(rows).to_excel(path, index=False),
    "parquet": lambda path, rows: table(rows).to_parquet(path),
    "json": lambda path, rows: table(rows).to_json(path, orient="records"),
    "jsonl": lambda path, rows: table(rows).to_json(path, orient="records", lines=True),
    "arff": write_arff,
    "svm": lambda path, rows: write_lines(
        path, (f"{n % 2} {n % 900 + 1}:1 {n % 70 + 1000}:0.5" for n in range(rows))
    ),
    "conllu": lambda path, rows: write_lines(path, token_lines(rows, "{}\t{}\t_\t{}\t_\t_\t0\troot\t_\t_")),
    "conll": lambda path, rows: write_lines(path, token_lines(rows, "{1} {2}")),
    "baskets": lambda path, rows: write_lines(
        path, (",".join(text.split()[:6]) for text in documents(rows)["text"])
    ),
    "folder": write_folder,
}


def formats(scratch):
    header("Format (a folder holds a tenth as many files)", "1,000 rows", "100,000 rows")
    for ending, write in WRITERS.items():
        paths = {rows: scratch / f"{rows}.{ending}" for rows in (1_000, 100_000)}
        for rows, path in paths.items():
            write(path, rows)
        show(ending, *(seconds(load, DatasetConfig(path=str(path))) for path in paths.values()))


def several_labels(rows):
    frame = table(rows)
    return frame.assign(amount=np.where(frame["x3"] > 0, "yes", "no"))


TASKS = {
    "classification": lambda rows: {"path": table(rows), "target": "label", "ignore": "amount"},
    "regression": lambda rows: {"path": table(rows), "target": "amount", "ignore": "label"},
    "clustering": lambda rows: {"path": table(rows), "task": "clustering"},
    "text": lambda rows: {"path": documents(rows), "target": "label"},
    "tagging": lambda rows: {"path": tokens(rows), "target": "tag", "sequence": "sentence"},
    "multilabel": lambda rows: {"path": several_labels(rows), "target": ["label", "amount"]},
    "multioutput": lambda rows: {"path": table(rows), "target": ["amount", "x0"], "ignore": "label"},
}


def tasks(scratch):
    header("`train` from Python", "1,000 rows", "50,000 rows")
    for name, dataset in TASKS.items():
        changes = {"model": "kmeans"} if name == "clustering" else {}
        show(
            name,
            *(by_api("train", {"dataset": dataset(rows)}, scratch, **changes) for rows in (1_000, 50_000)),
        )


def models(scratch):
    header("`train` from Python, no learning curve", "1,000 rows", "Rows", "Large", "One plain fit")
    for name, entry in MODELS.items():
        task = "classification" if entry.classifier else "regression" if entry.regressor else "clustering"
        task = "tagging" if name in ("tagger", "hmm", "most_frequent_tag") else task
        rows = 20_000
        while entry.seconds(rows, 60) > SLOWEST_FIT and rows > 1_250:
            rows //= 2
        small, large = (
            {"dataset": TASKS[task](count), "model": name, "evaluation": {"learning_curve": False}}
            for count in (1_000, rows)
        )
        frame, target = large["dataset"]["path"], large["dataset"].get("target")
        y = (
            None
            if target is None
            else frame[target]
            if task == "regression"
            else pd.factorize(frame[target])[0]
        )
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            plain = seconds(mlexp.pipeline(large).fit, frame, y)
        show(name, by_api("train", small, scratch), f"{rows:,}", by_api("train", large, scratch), plain)


def growth(scratch):
    header("`crossval` of the baseline, which is all overhead", "100,000 rows", "1,000,000 rows")
    configs = [
        {"dataset": TASKS["classification"](rows), "model": "baseline"} for rows in (100_000, 1_000_000)
    ]
    show("Python", *(by_api("crossval", config, scratch) for config in configs))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, formats, tasks, models, growth)}
    with tempfile.TemporaryDirectory() as folder:
        by_api("train", "sklearn:iris", folder)  # the imports
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(folder))
