"""The separator and quote mark of delimited text."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from mlexp.data.header import ROWS_SAMPLED, Row, are_values, usual_width
from mlexp.data.names import match_column
from mlexp.data.source import Source
from mlexp.data.text import Text
from mlexp.errors import UserError

NO_SEPARATOR = "\x1f"
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
"""Of those that fit equally well, the first wins: commas turn up in cells more often than tabs do."""
SPELLED_SEPARATORS = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t", "whitespace": " "}
CHARACTERS_SAMPLED = 300_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None

    def __str__(self) -> str:
        if self.separator == NO_SEPARATOR:
            return "a cell to a line"
        return f"{SEPARATORS.get(self.separator, repr(self.separator))}-separated"

    def rows(self, text: Text, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row, with the line on which it starts."""
        csv.field_size_limit(2**31 - 1)
        lines: Iterable[str] = text.open()
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )
        line = 1
        for row in reader:
            yield line, row
            line = reader.line_num + 1

    def head(self, text: Text, extra_rows: int = 0) -> list[tuple[int, Row]]:
        """The first rows, trimmed; fewer where they are long."""
        head, size = [], 0
        for line, row in islice(self.rows(text), ROWS_SAMPLED + extra_rows):
            head.append((line, [cell.strip() for cell in row]))
            size += sum(map(len, row))
            if size > CHARACTERS_SAMPLED and len(head) > 10 + extra_rows:
                break
        return head


def sniff(text: Text, source: Source) -> Dialect:
    """The dialect under which the first rows are most alike in length."""
    quote, separator = given_mark(source, "quote"), given_mark(source, "separator")
    sample = text.start(max(10 * CHARACTERS_SAMPLED, 3 * len(text.open().readline())))
    if declared := re.match(r'"?sep=(.)"?\n', sample):
        separator = separator or declared[1]
    # The separator that was set for the training file need not hold for a later one.
    if source.like and separator and separator not in sample:
        separator = None
    candidates = [
        Dialect(mark, _likely_quote(sample, mark) if quote is None else quote or None)
        for mark in ([separator] if separator else SEPARATORS)
        if separator or mark in sample
    ]
    if separator:
        return candidates[0]
    lines = Text.of(sample)
    fits = {dialect: _fit(dialect, lines, source) for dialect in candidates}
    best = max(fits, key=fits.__getitem__, default=None)
    regularity = fits[best][0] if best else 0
    if source.like and _is_one_column(sample, source, regularity):
        return Dialect(NO_SEPARATOR)
    return best if best and regularity else Dialect(",")


def given_mark(source: Source, name: str) -> str | None:
    mark = getattr(source.reading, name)
    mark = "" if name == "quote" and mark in ("none", "false") else SPELLED_SEPARATORS.get(mark, mark)
    if mark and (len(mark) > 1 or mark in "\r\n"):
        example = "';' or tab" if name == "separator" else '"\'", or none'
        raise UserError(f"{mark!r} is not one character. Write, for example, {example}.", (*source.key, name))
    return mark


def _likely_quote(sample: str, separator: str) -> str:
    sample, edge = sample[:CHARACTERS_SAMPLED], re.escape(separator)
    padding = "" if separator == " " else " *"

    def cells_in(mark: str) -> int:
        pattern = rf"(?m)(?:^|{edge}){padding}{mark}[^{mark}\n]*{mark}{padding}(?={edge}|$)"
        return len(re.findall(pattern, sample)) if mark in sample else 0

    single = cells_in("'")
    return "'" if single and single > cells_in('"') else '"'


def _fit(dialect: Dialect, sample: Text, source: Source) -> tuple[float, float]:
    """The share of rows that have the usual length; then, for ties, of cells that are numbers or dates."""
    readings = [dialect, replace(dialect, quote=None)] if dialect.separator == "\t" else [dialect]
    regularity, values = max(_shares(reading, sample, source) for reading in readings)
    if dialect.separator == " ":
        # Spaces are in every sentence, so they need a perfect fit, and many numbers to beat another mark.
        regularity = 0 if regularity < 1 else 1 if values > 0.5 else 0.9
    return (regularity if regularity > 0.3 or dialect.separator == "," else 0), values


def _shares(dialect: Dialect, sample: Text, source: Source) -> tuple[float, float]:
    rows = [row for _, row in dialect.head(sample)][source.reading.skip_rows or 0 :]
    rows = [row for row in rows if any(row) and not row[0].startswith("#")] or rows
    if not (width := usual_width([row for row in rows if len(row) > 1])):
        return 0, 0
    # Empty cells at the end of a row do not make it longer.
    alike = [row for row in rows if len(row) >= width and not any(row[width:])]
    cells = [cell for row in alike[-5:] for cell in row[:100] if cell]
    return len(alike) / len(rows), float(are_values(cells or [""]).mean())


def _is_one_column(sample: str, source: Source, regularity: float) -> bool:
    """Whether a later file holds just the one input of the training file, commas and all."""
    assert source.like
    if match_column(sample.partition("\n")[0].strip('" '), source.like.names):
        return True
    if len(source.like.inputs) > 1:
        return False
    tabbed = "\t" in sample.partition("\n")[0]
    return not tabbed and (regularity < 0.9 or (source.suffix == ".txt" != source.like.suffix))
