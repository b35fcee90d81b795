"""The tasks, by name."""

from typing import TYPE_CHECKING

from mlexp.errors import UserError, listed
from mlexp.gathering import gather
from mlexp.registry.tasks.task import Task

if TYPE_CHECKING:
    from mlexp.data.dataset import Dataset

TASKS: dict[str, Task] = gather(__name__)


def infer_task(dataset: Dataset, family: str | None) -> Task:
    """The most specific task that fits the target's shape and type, within the family asked for."""
    if family is None:
        if not dataset.target:
            raise UserError(
                "name the column to predict, with --target COLUMN; or set `task: clustering`. "
                f"The columns are {listed(map(repr, dataset.types), 12)}.",
                ("dataset", "target"),
            )
        family = "regression" if dataset.types[dataset.target[0]] == "number" else "classification"
    fitting = [task for task in TASKS.values() if task.family == family and task.fits(dataset)]
    if not fitting:
        raise UserError(f"{family} cannot predict the target {dataset.target}.", ("dataset", "task"))
    return max(fitting, key=lambda task: task.specificity)
