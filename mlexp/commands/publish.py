"""The end of every command: store the page, draw it, and finish the run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mlexp.commands.run import Run
from mlexp.engine.cache import Cache
from mlexp.engine.workers import parallel_map
from mlexp.page import Page, Table
from mlexp.report import html
from mlexp.report.drawing import Drawing, draw, drawing_key, is_drawn
from mlexp.runs.files import write_bytes, write_text
from mlexp.runs.folder import CONFIG, REPORT, RunFolder, Status
from mlexp.runs.pages import write_page

if TYPE_CHECKING:
    from mlexp.commands.options import Options

FIGURES_AT_ONCE = 64
"""Progress is told after each batch."""


def prepare() -> None:
    """Import the drawing libraries. Call it while there is nothing else to do but wait for fits."""
    from mlexp.report import charts

    charts.warm_up()
    html.template()


def publish(folder: RunFolder, page: Page, options: Options, status: Status = "finished") -> Run:
    write_page(page, folder.path)
    drawings = write_figures(folder.path, page, options)
    facts = {**folder.facts, "status": status}
    config = (folder.path / CONFIG).read_text("utf-8") if (folder.path / CONFIG).is_file() else ""
    for path, part in _pages(folder.path, page):
        write_text(path / REPORT, html.render(part, drawings[path], facts, config, is_part=part is not page))
    folder.finish(status)
    options.screen.saved(folder.path)
    return Run(folder)


def write_figures(path: Path, page: Page, options: Options) -> dict[Path, dict[str, Drawing]]:
    """The figures of a page and its parts, by folder and name."""
    pages = list(_pages(path, page))
    wanted = [(folder, table) for folder, part in pages for table in part.tables if is_drawn(table)]
    drawings: dict[Path, dict[str, Drawing]] = {folder: {} for folder, _ in pages}
    for (folder, table), drawing in zip(wanted, _drawn([table for _, table in wanted], options), strict=True):
        drawings[folder][table.name] = drawing
        if drawing.png:
            write_bytes(folder / f"{table.name}.png", drawing.png)
        else:
            options.screen.note(f"{table.name}.png: {drawing.remarks[0]}")
        if drawing.vector:
            write_bytes(folder / f"{table.name}.{options.figures}", drawing.vector)
    return drawings


def _pages(path: Path, page: Page) -> Iterator[tuple[Path, Page]]:
    yield path, page
    for name, part in page.parts.items():
        yield from _pages(path / name, part)


def _drawn(tables: list[Table], options: Options) -> list[Drawing]:
    cache = Cache(options.runs_dir)
    keys = [drawing_key(table, options.figures) for table in tables]
    known = {key: cache.get(key) for key in keys} if options.cache else {}
    # The largest first, so that no core is left alone with it at the end.
    by_size = sorted(zip(keys, tables, strict=True), key=lambda pair: -pair[1].frame.size)
    missing = {key: table for key, table in by_size if not known.get(key)}
    if missing:
        for key, drawing in zip(missing, _draw_all([*missing.values()], options), strict=True):
            known[key] = drawing
            if options.cache and drawing.png:
                cache.put(key, drawing)
        cache.trim()
    return [known[key] for key in keys]


def _draw_all(tables: list[Table], options: Options) -> list[Drawing]:
    drawings: list[Drawing] = []
    with options.screen.progress("Drawing figures") as update:
        prepare()
        while batch := tables[len(drawings) : len(drawings) + FIGURES_AT_ONCE]:
            update(len(drawings), len(tables))
            drawings += parallel_map(partial(draw, vector_format=options.figures), batch, options.jobs)
    return drawings
