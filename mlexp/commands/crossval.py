"""`mlexp crossval`: score one model on every split. No model is saved."""

from mlexp.config.experiment import Experiment
from mlexp.plan.study import plan_one_model
from mlexp.results.fitting import fit_study, refit_winner
from mlexp.results.result import rank
from mlexp.runs.options import Options
from mlexp.runs.run import Run
from mlexp.runs.writer import start_run


def crossval(experiment: Experiment, options: Options) -> Run:
    study = plan_one_model(experiment)
    with start_run("crossval", [experiment], [study], options) as run:
        with run.start_engine(study) as engine:
            result = rank(fit_study(study, engine))
            run.add_result(study, result, title=f"Cross-validation on {study.name}")
            winner = refit_winner(study, result, engine)
            run.conclude(study, winner)
        return run.finish()
