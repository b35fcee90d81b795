"""What to tell a user about a run that takes long."""

from mlexp.plan.study import Study

LONG_WORK_SECONDS = 600
LONG_GRID_SECONDS = 30
FEWEST_CANDIDATES_TO_RACE = 4
MANY_SPLITS = 10


def warning_of_long_work(study: Study, cores: int) -> str | None:
    """Before the first fit: the estimate and the ways to shorten it, if it is over ten minutes."""
    minutes = study.estimated_seconds / cores / 60
    if minutes * 60 < LONG_WORK_SECONDS or study.evaluation.budget:
        return None
    ways = []
    if _could_race(study):
        ways.append("--race")
    if len(study.candidates) > 1:
        ways.append("--budget SECONDS")
    if len(study.split_plan.splits) > MANY_SPLITS:
        ways.append("fewer splits (--set evaluation.scheme=kfold --set evaluation.folds=5)")
    ways.append("fewer rows (--set dataset.sample=0.1)")
    duration = f"{minutes:,.0f} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
    fits = len(study.candidates) * len(study.split_plan.splits)
    work = f"These {fits:,} fits" if fits > 1 else "This fit"
    return f"{work} may take about {duration}. To shorten that, use {', or '.join(ways)}."


def advice_to_race(study: Study, seconds: float) -> str | None:
    """After a grid that took long and was not raced."""
    if seconds < LONG_GRID_SECONDS or not _could_race(study) or study.evaluation.budget:
        return None
    return "With --race, candidates that cannot win are dropped early, and a grid like this ends sooner."


def _could_race(study: Study) -> bool:
    trials = sum(len(candidate.blueprints) for candidate in study.candidates)
    return study.evaluation.race is None and study.split_plan.can_race and trials >= FEWEST_CANDIDATES_TO_RACE
