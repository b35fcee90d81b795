"""One Study, from its first fit to its page and its files."""

from contextlib import closing
from dataclasses import dataclass

from mlexp.commands.fitting import examine_winner, hold_contest
from mlexp.commands.painter import Painter
from mlexp.commands.study import Study
from mlexp.engine.engine import Engine, Resources
from mlexp.engine.tuning import Tuner
from mlexp.page import Finding, Page, Table
from mlexp.registry.build import Blueprint
from mlexp.report.terminal import Screen
from mlexp.results.evidence import Evidence
from mlexp.results.pages import ranking_page, winner_views, with_findings_in_summary
from mlexp.results.ranking import Ranking, rank
from mlexp.results.stored import to_frames
from mlexp.runs.folder import RunFolder

TITLES = {"train": "Training on {}", "crossval": "Cross-validation on {}", "compare": "Comparison on {}"}


@dataclass(frozen=True)
class Outcome:
    page: Page
    ranking: Ranking
    failed: bool


@dataclass(frozen=True)
class Venue:
    """Where a study is fitted, shown and stored."""

    resources: Resources
    screen: Screen
    painter: Painter
    folder: RunFolder
    part: str = ""
    """The subfolder, in a run over several data sets."""


def conduct(verb: str, name: str, study: Study, venue: Venue) -> Outcome:
    resources, screen = venue.resources, venue.screen
    with closing(Engine(study.design.splitter, resources)) as engine:
        tuner = Tuner(engine, study.metrics[0])
        contest = hold_contest(study, tuner)
        ranking = rank(contest)
        venue.painter.begin(ranking.tables)
        screen.tables(ranking.tables)
        venue.folder.write_frames(to_frames(contest), venue.part)
        page = ranking_page(
            TITLES[verb].format(name), verb, len(study.problem.dataset.parts["train"]), contest, ranking
        )
        page.findings[:0], page.notes[:0] = study.diagnosis.findings, study.notes
        page.methods = f"{study.design.notes[0]} {page.methods}"
        contenders = [*contest.contenders, contest.baseline]
        failed = any(one.error or (one.test and one.test.error) for one in contenders)
        if ranking.winner and not resources.interrupted:
            evidence, blueprint, final = examine_winner(study, tuner, contest, ranking)
            engine.close()
            if final.error:
                failed = True
                page.findings.append(Finding("no-model", f"The fit on all rows failed: {final.error}"))
            elif verb != "crossval":
                _save_model(study, evidence, blueprint, venue.folder, venue.part)
            _add_views(page, evidence, screen)
    venue.painter.begin(page.tables)
    for note in ranking.notes:
        screen.note(note)
    screen.conclusion(page.findings, page.answer)
    return Outcome(with_findings_in_summary(page), ranking, failed)


def _add_views(page: Page, evidence: Evidence, screen: Screen) -> None:
    if evidence.explain:
        screen.note(f"Working out: {', '.join(evidence.explain)}.")
    shown = list(winner_views(evidence))
    tables = [item for item in shown if isinstance(item, Table)]
    page.tables += tables
    page.findings += [item for item in shown if isinstance(item, Finding)]
    screen.tables(tables)


def _save_model(study: Study, evidence: Evidence, blueprint: Blueprint, folder: RunFolder, part: str) -> None:
    assert evidence.model is not None and evidence.ranking.winner
    problem, (*preparation, (name, model)) = blueprint.problem, evidence.model.steps
    pipeline = type(evidence.model)([*preparation, (name, problem.task.deliver(model, problem.truth))])
    manifest = {
        "task": problem.task.name,
        "names": problem.truth.names,
        "positive": problem.truth.positive,
        "columns": blueprint.columns,
        "identifiers": evidence.identifiers,
        "layout": problem.dataset.layout,
        "metrics": [metric.name for metric in study.metrics],
        "candidate": evidence.ranking.winner.name,
        "tuned": blueprint.recipe.tuned,
    }
    folder.write_model(pipeline, manifest, study.plugins, part)
