"""`mlexp train`: fit one model, score it on held-out rows, and save it."""

from mlexp.config.experiment import Experiment
from mlexp.plan.splits import one_split
from mlexp.plan.study import plan_one_model
from mlexp.results.fitting import fit_study, refit_winner
from mlexp.results.result import rank
from mlexp.runs.options import Options
from mlexp.runs.run import Run
from mlexp.runs.writer import start_run


def train(experiment: Experiment, options: Options) -> Run:
    study = plan_one_model(experiment, splits=one_split)
    with start_run("train", [experiment], [study], options) as run:
        with run.start_engine(study) as engine:
            result = rank(fit_study(study, engine))
            run.add_result(study, result, title=f"Training on {study.name}")
            winner = refit_winner(study, result, engine)
            run.save_model(study, winner)
            run.conclude(study, winner)
        return run.finish()
