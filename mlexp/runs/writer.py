"""A run while it is being made. Each step shows its part on the screen and stores it in the run folder."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict

from mlexp.config import yaml_io
from mlexp.config.experiment import Experiment
from mlexp.config.names import file_name
from mlexp.engine.budget import Budget
from mlexp.engine.engine import Engine, Resources
from mlexp.engine.workers import core_count
from mlexp.errors import UserError
from mlexp.page import Finding, Page, Table
from mlexp.plan.duration import advice_to_race, warning_of_long_work
from mlexp.plan.networks import networks_of, with_revisions
from mlexp.plan.study import Study
from mlexp.report.terminal import Screen
from mlexp.results.alternatives import why_saved
from mlexp.results.result import Result
from mlexp.results.winner import Winner
from mlexp.runs.folder import RunFolder, Status
from mlexp.runs.options import Options
from mlexp.runs.publish import publish
from mlexp.runs.run import Run
from mlexp.runs.saving import save_model
from mlexp.runs.stored_fits import to_frames
from mlexp.views.introduction import plain_answer, question
from mlexp.views.page import complete_summary, page_across, result_page, winner_views


@contextmanager
def start_run(
    command: str, experiments: list[Experiment], studies: list[Study], options: Options
) -> Iterator[RunWriter]:
    """Make the run folder. Every check has been made by now, so wrong input leaves nothing behind."""
    if len(experiments) == len(studies) == 1:
        experiments = [studies[0].experiment]  # with any default models written in
    budget = _budget(experiments, studies, options)
    networks = networks_of([candidate for study in studies for candidate in study.candidates])
    with (
        _resources(options, budget) as resources,
        RunFolder.start(options.runs_dir, command, experiments[0].name, options.note) as folder,
    ):
        for number, experiment in enumerate(experiments, start=1):
            folder.write_config(yaml_io.dump(with_revisions(experiment, networks).resolved()), number)
        files = {file.get("copy", file["path"]): file for study in studies for file in study.files}
        folder.record(data=list(files.values()), config_folder=str(experiments[0].folder))
        if networks:
            folder.record(networks=[asdict(network) for network in networks])
        yield RunWriter(command, folder, len(studies), resources, options)


def _budget(experiments: list[Experiment], studies: list[Study], options: Options) -> Budget | None:
    budgeted = [experiment for experiment in experiments if experiment.evaluation.budget]
    if not budgeted:
        return None
    study, key = studies[0], ("evaluation", "budget")
    with budgeted[0].located():
        if len(experiments) > 1 or len(studies) > 1:
            raise UserError("a budget is for one config with one data set.", key)
        if study.experiment.explain:
            raise UserError("`explain` takes as long as it takes. Run it on the winner afterwards.", key)
        assert study.evaluation.budget
        budget = Budget(
            seconds=study.evaluation.budget,
            started=options.started,
            splits=study.split_plan.splits,
            tuning_folds=study.evaluation.tuning.folds,
            cores=core_count(options.jobs),
            members={member for members in study.members.values() for member in members},
        )
        budget.check(study.candidates_to_fit)
    return budget


@contextmanager
def _resources(options: Options, budget: Budget | None) -> Iterator[Resources]:
    resources = Resources(
        core_count(options.jobs), options.store, progress=options.screen.progress, budget=budget
    )
    with ExitStack() as stack:
        if resources.cache:
            stack.callback(resources.cache.trim)
        if options.scheduler:
            from mlexp.engine.cluster import connect

            resources.cluster = stack.enter_context(connect(options.scheduler))
        yield resources


class RunWriter:
    def __init__(
        self, command: str, folder: RunFolder, study_count: int, resources: Resources, options: Options
    ) -> None:
        self.command, self.folder = command, folder
        self.resources, self.options = resources, options
        self._study_count = study_count
        self._results: dict[str, Result] = {}
        self._pages: dict[str, Page] = {}
        self._has_failure = False
        # With several data sets, the details go to the report of each, and the terminal gets one line.
        self._screen = options.screen if study_count == 1 else Screen(quiet=True, results=False)

    def start_engine(self, study: Study) -> Engine:
        """Say what was decided and found about the data, before the first fit."""
        for note in study.notes:
            self._screen.note(note)
        self._screen.conclusion(study.diagnosis.findings, [])
        if warning := warning_of_long_work(study, self.resources.cores):
            self.options.screen.note(warning)
        return Engine(study.split_plan.splitter, study.metrics[0], self.resources)

    def add_result(self, study: Study, result: Result, title: str) -> None:
        """Show the leaderboard, and store every held-out prediction."""
        page = result_page(title, result)
        self.options.painter.begin(page.tables)
        self._screen.tables(page.tables)
        self.folder.write_frames(to_frames(result.study_fits), self._subfolder(study))
        self._results[study.name], self._pages[study.name] = result, page
        self._has_failure |= result.study_fits.has_failure
        if self.resources.budget:
            # With what was reached in place of the clock, the config gives the same numbers again.
            reached = [one.name for one in result.study_fits.candidates if one.status != "skipped"]
            repeatable = study.experiment.with_evaluation(budget=None, reached=reached)
            repeatable = with_revisions(repeatable, networks_of(study.candidates))
            self.folder.write_config(yaml_io.dump(repeatable.resolved()), 1)
        if advice := advice_to_race(study, time.monotonic() - self.options.started):
            self._screen.note(advice)

    def save_model(self, study: Study, winner: Winner | None) -> None:
        if winner and winner.model is not None:
            save_model(self.folder.path / self._subfolder(study), study, winner)

    def conclude(self, study: Study, winner: Winner | None) -> None:
        """Show the views of the winner, then the findings and the answer."""
        page = self._pages[study.name]
        if winner:
            self._add_views(page, winner)
        self.options.painter.begin(page.tables)
        for note in page.notes:
            self._screen.note(note)
        self._screen.conclusion(page.findings, page.answer)
        if self._study_count > 1:
            position = f"[{len(self._pages)}/{self._study_count}]"
            self.options.screen.note(f"{position} {study.name}: {' '.join(page.answer[:1])}")

        # The screen showed these before the first fit.
        page.findings = [*study.diagnosis.findings, *page.findings]
        page.notes = [*study.notes, *page.notes]
        page.methods = f"{study.split_plan.notes[0]} {page.methods}"
        rows = len(study.problem.dataset.parts["train"])
        complete_summary(page, command=self.command, rows=rows, scheme=study.split_plan.summary)

    def finish(self) -> Run:
        """Draw the figures, write the report, and mark the run as ended."""
        screen, resources = self.options.screen, self.resources
        if self._study_count == 1:
            (page,) = self._pages.values()
        else:
            page = page_across(self._results, self._pages)
            complete_summary(page, command=self.command)
            screen.page(page)
        self.folder.record(fits={"fitted": resources.fitted, "reused": resources.reused})
        if resources.reused:
            screen.note(f"Fits: {resources.reused:,} from the cache, {resources.fitted:,} new.")
        return publish(self.folder, page, self.options, self._status())

    def _add_views(self, page: Page, winner: Winner) -> None:
        page.question, page.plain_answer = question(winner), plain_answer(winner)
        if winner.error:
            self._has_failure = True
            page.findings.append(Finding("no-model", f"The fit on all rows failed: {winner.error}"))
        if winner.model is not None:
            page.summary["saved"] = winner.candidate.name
        if winner.model is not None and winner.candidate.name != page.summary["best"]:
            page.answer.append(why_saved(winner.candidate.name, winner.evaluation.save))
        if dominance := winner.dominance:
            page.answer.insert(1, dominance.sentence)
            page.findings.append(dominance.finding)
            page.summary["without"] = dominance.summary
        if winner.explain:
            self._screen.note(f"Working out: {', '.join(winner.explain)}.")
        views = list(winner_views(winner))
        tables = [view for view in views if isinstance(view, Table)]
        page.tables += tables
        page.findings += [view for view in views if isinstance(view, Finding)]
        self._screen.tables(tables)

    def _subfolder(self, study: Study) -> str:
        return file_name(study.name) if self._study_count > 1 else ""

    def _status(self) -> Status:
        if self.resources.interrupted:
            return "interrupted"
        return "failed" if self._has_failure else "finished"
