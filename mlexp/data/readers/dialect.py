"""The separator and quote mark of delimited text."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.header import ROWS_SAMPLED, Row, are_values, usual_width
from mlexp.data.names import match_column
from mlexp.data.source import Source
from mlexp.data.threads import side_by_side
from mlexp.errors import UserError

NO_SEPARATOR = "\x1f"
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
"""Of those that fit equally well, the first wins: commas turn up in cells more often than tabs do."""
SPELLED_SEPARATORS = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t", "whitespace": " "}
CHARACTERS_SAMPLED = 300_000
BYTES_PER_PIECE = 2**23
LINE = re.compile(r".*\n|.+")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None

    def __str__(self) -> str:
        if self.separator == NO_SEPARATOR:
            return "a cell to a line"
        return f"{SEPARATORS.get(self.separator, repr(self.separator))}-separated"

    def rows(self, text: str, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row, with the line on which it starts."""
        csv.field_size_limit(2**31 - 1)
        lines = (line[0] for line in LINE.finditer(text))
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

    def head(self, text: str, extra_rows: int = 0) -> list[tuple[int, Row]]:
        """The first rows, trimmed; fewer where they are long."""
        head, size = [], 0
        for line, row in islice(self.rows(text), ROWS_SAMPLED + extra_rows):
            head.append((line, [cell.strip() for cell in row]))
            size += sum(map(len, row))
            if size > CHARACTERS_SAMPLED and len(head) > 10 + extra_rows:
                break
        return head

    def quotes_pair_up(self, content: bytes) -> bool:
        """Whether each cell that opens with a quote ends with one."""
        return self._pair_up(content, (0, len(content)), tidily=False)

    def quotes_are_tidy(self, content: bytes) -> bool:
        """Whether they pair up on each line, unpadded. So a file can be checked in pieces of whole lines."""
        cuts = (content.find(b"\n", near) + 1 for near in range(0, len(content), BYTES_PER_PIECE)[1:])
        spans = list(pairwise(sorted({0, *cuts, len(content)})))
        return all(
            side_by_side(lambda span: self._pair_up(content, span, tidily=True), spans, len(spans) > 1)
        )

    def _pair_up(self, content: bytes, span: tuple[int, int], tidily: bool) -> bool:
        if not self.quote or content.find(self.quote.encode(), *span) < 0:
            return True
        separator, quote = (rf"\x{{{ord(mark):x}}}" for mark in (self.separator, self.quote))
        padding, barred = ("", r"\n") if tidily else (" *", "")
        inside = rf"[^{quote}\\]|\\." if self.escape else rf"[^{quote}{barred}]"
        quoted = rf"{padding}{quote}(?:{inside}|{quote}{quote})*{quote}{padding}"
        cell = rf"(?:{quoted}| *(?:[^ {quote}{separator}\n][^{separator}\n]*)?)"
        offsets = np.array(span, np.int64)
        whole = pa.Array.from_buffers(
            pa.large_string(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(content)]
        )
        return pc.match_substring_regex(whole, rf"(?s)^(?:{cell}[{separator}\n])*{cell}$")[0].as_py()


def sniff(text: str, source: Source) -> Dialect:
    """The dialect under which the first rows are most alike in length."""
    quote, separator = given_mark(source, "quote"), given_mark(source, "separator")
    if declared := re.match(r'"?sep=(.)"?\n', text):
        separator = separator or declared[1]
    sample = text[: max(10 * CHARACTERS_SAMPLED, 3 * text.find("\n"))]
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
    fits = {dialect: _fit(dialect, sample, source) for dialect in candidates}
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
    single, double = (
        len(re.findall(rf"(?m)(?:^|{edge}){padding}{mark}[^{mark}\n]*{mark}{padding}(?={edge}|$)", sample))
        if mark in sample
        else 0
        for mark in "'\""
    )
    return "'" if single > double else '"'


def _fit(dialect: Dialect, sample: str, source: Source) -> tuple[float, float]:
    """The share of rows that have the usual length; then, for ties, of cells that are numbers or dates."""
    readings = [dialect, replace(dialect, quote=None)] if dialect.separator == "\t" else [dialect]
    regularity, values = max(_shares(reading, sample, source) for reading in readings)
    if dialect.separator == " ":
        # Spaces are in every sentence, so they need a perfect fit, and many numbers to beat another mark.
        regularity = 0 if regularity < 1 else 1 if values > 0.5 else 0.9
    return (regularity if regularity > 0.3 or dialect.separator == "," else 0), values


def _shares(dialect: Dialect, sample: str, source: Source) -> tuple[float, float]:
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
