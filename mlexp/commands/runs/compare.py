"""`compare RUN RUN`: rank and test stored predictions, with no fit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from mlexp.errors import UserError, no_such
from mlexp.page import Page, Table
from mlexp.registry.metrics import check_metric, get_metric
from mlexp.results.fits import StudyFits
from mlexp.results.leaderboard import MOST_PRINTED
from mlexp.results.result import Result, rank
from mlexp.runs.differences import differences, differences_in_words
from mlexp.runs.folder import RunFolder
from mlexp.runs.merging import merge
from mlexp.runs.options import Options
from mlexp.runs.publish import publish
from mlexp.runs.run import Run
from mlexp.runs.stored_fits import from_frames, to_frames
from mlexp.views.page import complete_summary, page_across, result_page


def compare_runs(
    folders: list[RunFolder], options: Options, reference: str | None = None, metrics: Sequence[str] = ()
) -> Run:
    """Rank and test the candidates of several runs together, and save that as a new run."""
    by_dataset: dict[str, dict[str, StudyFits]] = {}
    for folder in folders:
        for part, study_fits in _stored_fits(folder).items():
            by_dataset.setdefault(part, {})[folder.path.name] = study_fits
    if "" in by_dataset and len(by_dataset) > 1:
        raise UserError("a run over several data sets can only be compared with another such run.")
    differing = differences(folders)
    try:
        merged = {part: merge(runs) for part, runs in by_dataset.items()}
    except UserError as error:
        raise UserError(f"{error.message} {differences_in_words(differing)}") from error
    all_fits = {part: _revised(study_fits, reference, metrics) for part, study_fits in merged.items()}
    results = {part: rank(study_fits) for part, study_fits in all_fits.items()}
    pages = {part: _page(part or "stored runs", result) for part, result in results.items()}
    page = pages[""] if "" in pages else page_across(results, pages)
    complete_summary(page, command="compare")
    page.notes.insert(
        0, f"From the stored predictions of {', '.join(folder.path.name for folder in folders)}."
    )
    if len(folders) > 1:
        _add_differences(page, differing, [folder.path.name for folder in folders])
    options.screen.page(page)

    with RunFolder.start(options.runs_dir, "compare", "runs", options.note) as new_folder:
        new_folder.record(
            runs=[str(folder.path.absolute()) for folder in folders], data=folders[0].facts.get("data", [])
        )
        for part, study_fits in all_fits.items():
            new_folder.write_frames(to_frames(study_fits), part)
        return publish(new_folder, page, options)


def _add_differences(page: Page, differing: dict[str, list[str]], runs: list[str]) -> None:
    page.answer.append(differences_in_words(differing))
    page.summary["differences"] = {
        key: dict(zip(runs, found, strict=True)) for key, found in differing.items()
    }
    if differing:
        rows = [
            (key, run, value)
            for key, found in page.summary["differences"].items()
            for run, value in found.items()
        ]
        frame = pd.DataFrame(rows, columns=["key", "run", "value"])
        table = Table(
            "run_differences", "What differs between the runs", "Runs", frame, terminal_rows=MOST_PRINTED
        )
        page.tables.append(table)


def _stored_fits(folder: RunFolder) -> dict[str, StudyFits]:
    """A run's fits, by the subfolder of their data set. With one data set, that name is empty."""
    found = sorted(folder.path.glob("contest.parquet")) or sorted(folder.path.glob("*/contest.parquet"))
    if not found:
        raise UserError("this run holds no predictions to compare.", place=str(folder.path))
    parts = ["" if path.parent == folder.path else path.parent.name for path in found]
    plugins = Path(folder.facts.get("config_folder", "."))
    return {part: from_frames(folder.read_frames(part), plugins) for part in parts}


def _revised(study_fits: StudyFits, reference: str | None, names: Sequence[str]) -> StudyFits:
    metrics = [get_metric(name, Path.cwd()) for name in names]
    for metric in metrics:
        check_metric(metric, study_fits.task, study_fits.truth)
    candidates = [candidate.name for candidate in [*study_fits.candidates, study_fits.baseline]]
    if reference not in (None, *candidates):
        raise no_such("candidate", reference, candidates, ("evaluation", "reference"))
    return replace(study_fits, metrics=metrics or study_fits.metrics, reference=reference)


def _page(name: str, result: Result) -> Page:
    study_fits = result.study_fits
    test_rows = len(study_fits.test.held_out) if study_fits.test else 0
    page = result_page(f"Comparison of {name}", result)
    complete_summary(page, command="compare", rows=len(study_fits.truth) - test_rows)
    return page
