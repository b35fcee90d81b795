"""The evidence about a config's winner, from the real engine, without the cost of a run folder."""

from contextlib import closing

import numpy as np
import pandas as pd

from mlexp.commands.fitting import examine_winner, hold_contest
from mlexp.commands.study import plan
from mlexp.config.experiment import load_experiment
from mlexp.engine.engine import Engine, Resources
from mlexp.engine.tuning import Tuner
from mlexp.page import Table
from mlexp.registry.lookup import tunable
from mlexp.results.ranking import rank


def households(target, count=200):
    """Synthetic rows with one target: the class `owns`, or the number `spending`."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "age": random.uniform(18, 80, count).round(1),
            "income": random.integers(200, 2000, count) * 100.0,
            "region": random.choice(["east", "north", "south"], count),
            "size": random.choice(["small", "medium", "large"], count),
        }
    )
    means = rows.eval("age / 40 + income / 60_000") + (rows["region"] == "north") + (rows["size"] == "large")
    wealth = means + random.normal(0, 0.5, count)
    return rows.assign(**{target: np.where(wealth > 4, "yes", "no") if target == "owns" else 500 * wealth})


def evidence_of(rows, target, model, dataset=None, evaluation=None, **sections):
    config = {
        "dataset": {"path": rows, "target": target, **(dataset or {})},
        "model": model,
        "evaluation": {"learning_curve": False, **({"folds": 2} if evaluation is None else evaluation)},
        **sections,
    }
    experiment = load_experiment(config)
    [(name, candidates)] = experiment.candidates(tunable).items()
    study = plan("compare", experiment, name, candidates)
    with closing(Engine(study.design.splitter, Resources())) as engine:
        tuner = Tuner(engine, study.metrics[0])
        contest = hold_contest(study, tuner)
        ranking = rank(contest)
        assert ranking.winner, contest.contenders[0].error
        return examine_winner(study, tuner, contest, ranking)[0]


def shown(view, evidence):
    """A view's tables by name, and its findings by code."""
    return {item.name if isinstance(item, Table) else item.code: item for item in view.views(evidence)}
