"""The default `compare` beside CatBoost and AutoGluon, as whole processes, on a fresh third of the rows.

python benchmarks/automl.py [--systems NAME...] [--tables NAME...] [--peers PYTHON] [--results FILE] [--again]

The tables are read from $MLEXP_REFERENCE_DATA. `--peers` is the Python of an environment that has
`autogluon.tabular[lightgbm,catboost,xgboost,fastai]`, which needs Python 3.13 or older. What the results file
already holds is not run again, unless `--again` is given.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score, log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

from mlexp.config.experiment import load_experiment
from mlexp.data.load import load

# Each table has its file, its target, whether that is a class, and the columns that only name rows.
SET_ASIDE = {
    "juice": ("tables/juice.csv.gz", "Purchase", True, ["Id"]),
    "credit_g": ("weka/credit-g.arff", None, True, []),
    "sick": ("tables/sick.arff.gz", None, True, []),
    "churn": ("tables/churn.tsv.gz", "target", True, ["phone number"]),
    "telescope": ("tables/telescope.csv.gz", "Class", True, []),
    "cmc": ("tables/cmc.arff.gz", None, True, []),
    "segment": ("weka/segment-challenge.arff", None, True, []),
    "pendigits": ("tables/pendigits.arff.gz", None, True, []),
    "insurance": ("tables/insurance.csv.gz", "charges", False, []),
    "ames": ("ames-housing/AmesHousing.txt", "SalePrice", False, ["Order", "PID"]),
    "elevators": ("tables/elevators.arff.gz", None, False, []),
    "california": ("california-housing/housing.csv", "median_house_value", False, []),
}
CHOSEN_ON = {
    "titanic": ("titanic/train.csv", "Survived", True, ["PassengerId", "Name", "Ticket", "Cabin"]),
    "diabetes": ("weka/diabetes.arff", None, True, []),
    "kr_vs_kp": ("tables/kr_vs_kp.arff.gz", None, True, []),
    "phoneme": ("tables/phoneme.tsv.gz", "target", True, []),
    "coil2000": ("tables/coil2000.tsv.gz", "target", True, []),
    "credit": ("tables/credit.csv.gz", "default", True, []),
    "car": ("tables/car.arff.gz", None, True, []),
    "soybean": ("weka/soybean.arff", None, True, []),
    "page_blocks": ("tables/page_blocks.arff.gz", None, True, []),
    "mfeat_factors": ("tables/mfeat_factors.tsv.gz", "target", True, []),
    "letter": ("tables/letter.arff.gz", None, True, []),
    "auto": ("auto/Auto.csv", "mpg", False, ["name"]),
    "wine": ("wine-quality/winequality-red.csv", "quality", False, []),
    "pol": ("tables/pol.arff.gz", None, False, []),
    "house8L": ("tables/house8L.arff.gz", None, False, []),
}
OURS = {
    "mlexp": [],
    # AutoGluon is told which error counts, and the default command is not.
    "mlexp_same_metric": ["--set", "evaluation.metrics={metric}"],
    "mlexp_budget_60": ["--budget", "60"],
}
PEERS = ["catboost", "autogluon_medium", "autogluon_best"]
REFERENCE = "autogluon_medium"
ERROR_METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}


def write_table(name, folder):
    """Write two thirds of a table to train.csv and the rest to fresh.csv. Returns the kind of task."""
    file, target, has_classes, identifiers = (SET_ASIDE | CHOSEN_ON)[name]
    path = Path(os.environ["MLEXP_REFERENCE_DATA"], file)
    (config,) = load_experiment(path, target).datasets().values()
    dataset = load(config)
    frame = dataset.frame.drop(columns=identifiers).rename(columns={dataset.target[0]: "y"})
    frame = frame.dropna(subset="y")
    kind = "regression"
    if has_classes:
        frame["y"] = "c" + frame["y"].astype(str)  # so that no system takes numbered classes for amounts
        kind = "binary" if frame["y"].nunique() == 2 else "multiclass"
    classes = frame["y"] if has_classes else None
    train, fresh = train_test_split(frame, test_size=1 / 3, random_state=0, stratify=classes)
    train.to_csv(folder / "train.csv", index=False)
    fresh.to_csv(folder / "fresh.csv", index=False)
    (folder / "kind.txt").write_text(kind)
    return kind


def error_of(kind, y_true, predictions):
    """1 - AUC, log loss or RMSE."""
    if kind == "regression":
        return root_mean_squared_error(y_true, predictions["prediction"])
    classes = sorted(y_true.unique())
    probabilities = predictions[[f"probability_{name}" for name in classes]].to_numpy()
    if kind == "binary":
        return 1 - roc_auc_score(y_true == classes[1], probabilities[:, 1])
    return log_loss(y_true, probabilities / probabilities.sum(axis=1, keepdims=True))


def timed(command):
    """The wall and CPU seconds of a process and its workers."""
    started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"seconds": time.monotonic() - started, "cpu_seconds": cpu_seconds}


def run_peer(system, folder, arguments):
    script = Path(__file__).with_name("automl_peers.py")
    spent = timed([arguments.peers, script, system, folder, str(arguments.cores)])
    predicting = json.loads((folder / "predicting.json").read_text())
    return {key: spent[key] - predicting[key] for key in spent}


def run_ours(system, folder, arguments):
    mlexp, runs = [sys.executable, "-m", "mlexp"], folder / "runs"
    options = ["--target", "y", "--no-cache", "--quiet", "--runs-dir", runs, "--jobs", str(arguments.cores)]
    kind = (folder / "kind.txt").read_text()
    options += [word.format(metric=ERROR_METRICS[kind]) for word in OURS[system]]
    if kind == "regression":  # or a few whole numbers would be taken for classes
        options += ["--set", "dataset.task=regression"]
    spent = timed([*mlexp, "compare", folder / "train.csv", *options])
    (run,) = (path.parent for path in runs.glob("*/model.joblib") if not path.parent.is_symlink())
    timed([*mlexp, "predict", run, folder / "fresh.csv", "--output", folder / "predictions.csv", "--quiet"])

    many = {"seconds": np.nan}
    if not OURS[system]:  # The speed of predicting is measured for the default command.
        fresh, file = pd.read_csv(folder / "fresh.csv").drop(columns="y"), folder / "many.csv"
        fresh.sample(100_000, replace=True, random_state=0).to_csv(file, index=False)
        many = timed([*mlexp, "predict", run, file, "--output", folder / "many.out.csv", "--quiet"])
    summary = json.loads((run / "metrics.json").read_text())
    return spent | {
        "saved": summary["saved"],
        "megabytes": (run / "model.joblib").stat().st_size / 1e6,
        "predict_seconds": many["seconds"],
        "promise": broken_promise(summary, folder),
    }


def broken_promise(summary, folder):
    """The fresh rows' error over the one that `best_corrected` promised, in the metric that ranked."""
    metric, promised = summary["metric"], summary["best_corrected"]["mean"]
    y_true, predictions = pd.read_csv(folder / "fresh.csv")["y"], pd.read_csv(folder / "predictions.csv")
    if metric == "rmse":
        return error_of("regression", y_true, predictions) / promised
    if metric == "log_loss":
        return error_of("multiclass", y_true, predictions) / promised
    if metric == "roc_auc":
        return error_of("binary", y_true, predictions) / (1 - promised)
    if metric == "f1_macro":
        return (1 - f1_score(y_true, predictions["prediction"], average="macro")) / (1 - promised)
    return (1 - accuracy_score(y_true, predictions["prediction"])) / (1 - promised)


def measure(system, table, arguments):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        kind = write_table(table, folder)
        facts = (run_ours if system in OURS else run_peer)(system, folder, arguments)
        y_true, predictions = pd.read_csv(folder / "fresh.csv")["y"], pd.read_csv(folder / "predictions.csv")
    error = error_of(kind, y_true, predictions)
    return {"system": system, "table": table, "error": error, "cores": arguments.cores, **facts}


def read_results(path):
    """The latest result of each system on each table."""
    lines = path.read_text().splitlines() if path.exists() else []
    return {(result["system"], result["table"]): result for result in map(json.loads, lines)}


def geometric_mean(values):
    return float(np.exp(np.log(values.astype(float)).mean()))


def report(results):
    errors = results.pivot(index="table", columns="system", values="error")
    print(errors.to_string(float_format="{:.5g}".format), end="\n\n")
    if REFERENCE in errors:
        relative = errors.div(errors[REFERENCE], axis=0).dropna()
        print(f"Error over that of {REFERENCE}:\n{relative.round(3).to_string()}", end="\n\n")
        overall = relative.agg([geometric_mean, "max"])
        print(overall.round(3).to_string(), end="\n\n")
    print(
        results.groupby("system")[["seconds", "cpu_seconds", "cores"]].mean().round(1).to_string(), end="\n\n"
    )
    for system, own in results[results["system"].isin(list(OURS))].groupby("system"):
        columns = ["table", "saved", "seconds", "cpu_seconds", "megabytes", "predict_seconds", "promise"]
        print(own[columns].round(2).to_string(index=False))
        print(f"{system}: the fresh error is {geometric_mean(own['promise']):.3f} of the promised one.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--systems", nargs="*", choices=[*OURS, *PEERS], default=["mlexp", *PEERS[:2]])
    parser.add_argument("--tables", nargs="+", choices=[*SET_ASIDE, *CHOSEN_ON], default=list(SET_ASIDE))
    parser.add_argument("--peers", default=sys.executable)
    parser.add_argument("--results", type=Path, default=Path("runs/automl.jsonl"))
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--again", action="store_true")
    arguments = parser.parse_args()
    if "MLEXP_REFERENCE_DATA" not in os.environ:
        sys.exit("Skipped: set MLEXP_REFERENCE_DATA to the folder of reference data.")
    for table in arguments.tables:
        for system in arguments.systems:
            if arguments.again or (system, table) not in read_results(arguments.results):
                result = measure(system, table, arguments)
                with arguments.results.open("a") as file:
                    print(json.dumps(result), file=file)
    results = pd.DataFrame(read_results(arguments.results).values())
    report(results[results["table"].isin(arguments.tables)])


if __name__ == "__main__":
    main()
