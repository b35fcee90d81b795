"""`mlexp compare`: fit candidates on shared splits, rank and test them, and save the best."""

from mlexp.config.experiment import Experiment
from mlexp.plan.several_configs import plan_comparison
from mlexp.results.fitting import fit_study, refit_winner
from mlexp.results.result import rank
from mlexp.runs.options import Options
from mlexp.runs.run import Run
from mlexp.runs.writer import start_run


def compare(experiments: list[Experiment], options: Options) -> Run:
    studies = plan_comparison(experiments)  # one for each data set
    with start_run("compare", experiments, studies, options) as run:
        for study in studies:
            with run.start_engine(study) as engine:
                result = rank(fit_study(study, engine))
                run.add_result(study, result, title=f"Comparison on {study.name}")
                winner = refit_winner(study, result, engine)
                run.save_model(study, winner)
                run.conclude(study, winner)
        return run.finish()
