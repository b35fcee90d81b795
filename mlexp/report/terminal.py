"""The terminal: results on standard output, progress and notes on standard error."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlexp.page import Finding, Page, Table

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

WIDEST_PROSE = 100


class Screen:
    """`quiet` silences notes and progress; `results=False` leaves standard output to the caller."""

    def __init__(self, quiet: bool = False, results: bool = True) -> None:
        self.quiet, self.results = quiet, results
        self._bar: Progress | None = None

    def note(self, text: str) -> None:
        if not self.quiet:
            _paragraph(self._errors, text, "dim")

    @contextmanager
    def progress(self, description: str) -> Iterator[Callable[[int, int], None]]:
        """Yields `update(done, total)`. Only that call draws: a thread would not survive a fork."""
        from mlexp.report import progress
        from mlexp.report.console import printable

        if self.quiet or not self._errors.is_interactive:
            yield progress.occasional_lines(description, self.note)
            return
        self._bar = progress.bar(self._errors)
        try:
            with self._bar:
                yield progress.updater(self._bar, printable(description, self._errors))
        finally:
            self._bar = None

    def tables(self, tables: Iterable[Table]) -> None:
        from mlexp.report.console import printable, tabulate

        with self._printing() as console:
            for table in tables:
                if table.terminal_rows and len(table.frame):
                    grid, notes = tabulate(table, console)
                    console.print()
                    console.print(printable(table.title, console), style="bold")
                    console.print(grid)
                    for note in notes:
                        _paragraph(console, note, "dim")

    def conclusion(self, findings: Iterable[Finding], answer: Iterable[str]) -> None:
        with self._printing() as console:
            for position, finding in enumerate(findings):
                if not position:
                    console.print()
                _paragraph(console, f"! {finding.message} [{finding.code}]", "yellow", indent="  ")
            for position, sentence in enumerate(answer):
                if not position:
                    console.print()
                _paragraph(console, sentence, "" if position else "bold")

    def page(self, page: Page) -> None:
        self.tables(page.tables)
        self.conclusion(page.findings, page.answer)

    def saved(self, path: Path) -> None:
        from mlexp.report.console import printable

        with self._printing() as console:
            console.print(f"\nSaved in {printable(str(path), console)}", soft_wrap=True)
            if (report := Path(path) / "report.html").is_file():
                console.print(f"Report:  {printable(str(report), console)}", soft_wrap=True)

    def runs(self, rows: list[dict[str, Any]]) -> None:
        from mlexp.report.console import tabulate_runs

        with self._printing() as console:
            console.print(tabulate_runs(rows, console), crop=False)

    def verbatim(self, text: str) -> None:
        """The content of a file, so UTF-8 whatever the locale."""
        if self.results:
            sys.stdout.flush()
            sys.stdout.buffer.write(text.encode())
            sys.stdout.buffer.flush()

    @contextmanager
    def _printing(self) -> Iterator[Console]:
        """Standard output, with the progress bar out of the way."""
        if self._bar:
            self._bar.stop()
        yield self._output
        if self._bar:
            self._bar.start()

    @cached_property
    def _output(self) -> Console:
        return _console(stderr=False, quiet=not self.results)

    @cached_property
    def _errors(self) -> Console:
        return _console(stderr=True, quiet=False)


def _console(stderr: bool, quiet: bool) -> Console:
    from rich.console import Console

    return Console(
        stderr=stderr, quiet=quiet, markup=False, emoji=False, highlight=False, force_jupyter=False
    )


def _paragraph(console: Console, text: str, style: str, indent: str = "") -> None:
    """Wrapped for a reader; in a pipe, one line that a search can match."""
    from mlexp.report.console import printable

    text = printable(text, console)
    if console.is_terminal:
        width = min(console.width, WIDEST_PROSE)
        text = textwrap.fill(
            text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
    console.print(text, style=style, soft_wrap=True)
