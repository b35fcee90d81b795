"""Generated tables, and the shortest ways from a config to its fits."""

from contextlib import closing

import numpy as np
import pandas as pd

from mlexp.commands.fitting import hold_contest
from mlexp.commands.study import plan
from mlexp.config.experiment import load_experiment
from mlexp.engine.engine import Engine, Resources
from mlexp.engine.tuning import Tuner
from mlexp.registry.lookup import tunable

FILLER = "the a of house with and near very some quite street rooms old new".split()  # noqa: SIM905


def houses(rows=240, seed=0):
    """Numbers, categories, text, dates, lists and gaps. `price` is in the tens of thousands."""
    random = np.random.default_rng(seed)
    size, district = random.normal(100, 25, rows), random.integers(0, 4, rows)
    worth = (size - 100) / 25 + 0.6 * (district - 1.5) + random.normal(0, 0.25, rows)
    words = [["bright sunny", "plain modest", "damp dark"][int(w < 0.5) + int(w < -0.5)] for w in worth]
    frame = pd.DataFrame(
        {
            "size": size.round(2),
            "age": random.uniform(0, 90, rows).round(1),
            "district": np.array(["east", "north", "south", "west"])[district],
            "agent": random.choice(list("ABCDEF"), rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), unit="D"),
            "advert": [" ".join([*random.choice(FILLER, 8), word]) for word in words],
            "extras": [
                list(random.choice(["pool", "lift", "shed", "view"], 2, replace=False)) for _ in worth
            ],
            "price": (50_000 + 9_000 * worth).round(2),
            "band": np.where(worth > 0.2, "dear", "cheap"),
        }
    )
    for column in ("age", "agent", "sold", "advert"):
        frame.loc[random.random(rows) < 0.05, column] = None
    return frame


def config_for(frame, target, **sections):
    others = [name for name in ("price", "band") if name != target and name in frame]
    dataset = {"path": frame, "target": target, "ignore": others, **sections.pop("dataset", {})}
    return {"dataset": dataset, **sections}


def study_of(config, verb="compare"):
    experiment = load_experiment(config)
    ((name, candidates),) = experiment.candidates(tunable).items()
    return plan(verb, experiment, name, candidates)


def contest_of(study, resources=None):
    with closing(Engine(study.design.splitter, resources or Resources())) as engine:
        return hold_contest(study, Tuner(engine, study.metrics[0]))


def fold_scores(run, metric, candidate=None):
    scores = run.tables["scores"]
    return scores[scores["candidate"] == (candidate or run.metrics["best"])][metric].to_numpy()
