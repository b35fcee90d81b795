"""`compare RUN RUN`: rank and test stored predictions, with no fit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mlexp.commands.conducting import Outcome
from mlexp.commands.options import Options
from mlexp.commands.painter import Painter
from mlexp.commands.publish import publish
from mlexp.commands.run import Run
from mlexp.commands.running import page_across
from mlexp.errors import UserError, no_such
from mlexp.registry.metrics import check_metric, get_metric
from mlexp.results.contest import Contest
from mlexp.results.merging import merge
from mlexp.results.pages import ranking_page, with_findings_in_summary
from mlexp.results.ranking import rank
from mlexp.results.stored import from_frames, to_frames
from mlexp.runs.folder import RunFolder


def compare_runs(
    folders: list[RunFolder], options: Options, reference: str | None = None, metrics: Sequence[str] = ()
) -> Run:
    by_dataset: dict[str, dict[str, Contest]] = {}
    for folder in folders:
        for part, contest in _contests(folder).items():
            by_dataset.setdefault(part, {})[folder.path.name] = contest
    if "" in by_dataset and len(by_dataset) > 1:
        raise UserError("a run over several data sets can only be compared with another such run.")
    contests = {part: _revised(merge(runs), reference, metrics) for part, runs in by_dataset.items()}
    outcomes = {part: _outcome(part or "stored runs", contest) for part, contest in contests.items()}
    page = outcomes[""].page if "" in outcomes else page_across("compare", outcomes)
    page.notes.insert(
        0, f"From the stored predictions of {', '.join(folder.path.name for folder in folders)}."
    )
    options.screen.page(page)

    with RunFolder.start(options.runs_dir, "compare", "runs") as result:
        result.record(runs=[str(folder.path.absolute()) for folder in folders])
        for part, contest in contests.items():
            result.write_frames(to_frames(contest), part)
        return publish(result, page, Painter(options))


def _contests(folder: RunFolder) -> dict[str, Contest]:
    """By subfolder; under the empty name for a run on one data set."""
    found = sorted(folder.path.glob("contest.parquet")) or sorted(folder.path.glob("*/contest.parquet"))
    if not found:
        raise UserError("this run holds no predictions to compare.", place=str(folder.path))
    parts = ["" if path.parent == folder.path else path.parent.name for path in found]
    plugins = Path(folder.facts.get("config_folder", "."))
    return {part: from_frames(folder.read_frames(part), plugins) for part in parts}


def _revised(contest: Contest, reference: str | None, names: Sequence[str]) -> Contest:
    metrics = [get_metric(name, Path.cwd()) for name in names] or contest.metrics
    for metric in metrics:
        check_metric(metric, contest.task, contest.truth)
    candidates = [contender.name for contender in [*contest.contenders, contest.baseline]]
    if reference not in (None, *candidates):
        raise no_such("candidate", reference, candidates, ("evaluation", "reference"))
    return replace(contest, metrics=metrics, reference=reference)


def _outcome(name: str, contest: Contest) -> Outcome:
    ranking = rank(contest)
    rows = len(contest.truth) - (len(contest.test.held_out) if contest.test else 0)
    page = ranking_page(f"Comparison of {name}", "compare", rows, contest, ranking)
    return Outcome(with_findings_in_summary(page), ranking, failed=False)
