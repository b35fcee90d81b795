"""The end of every command: store the page, draw it, and finish the run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mlexp.commands.run import Run
from mlexp.page import Page
from mlexp.runs.folder import RunFolder, Status
from mlexp.runs.pages import write_page

if TYPE_CHECKING:
    from mlexp.commands.options import Options


def prepare() -> None:
    """Import the drawing libraries. Call it while there is nothing else to do but wait for fits."""


def publish(folder: RunFolder, page: Page, options: Options, status: Status = "finished") -> Run:
    write_page(page, folder.path)
    folder.finish(status)
    return Run(folder)
