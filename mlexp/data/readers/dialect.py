"""The separator and quote mark of delimited text."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from mlexp.data.names import match_column
from mlexp.data.regions.kinds import are_values
from mlexp.data.regions.rows import ROWS_SAMPLED, Row, Rows, usual_width
from mlexp.data.regions.start import has_words_over_values, lacks_first_name, without_lone_notes
from mlexp.data.source import Source
from mlexp.data.text import Text
from mlexp.errors import UserError

NO_SEPARATOR = "\x1f"
STAND_IN = "\x1e"
"""The parsers take a separator of one character, so this one replaces a longer one."""
SEPARATORS = {"\t": "tab", "::": "double-colon", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
"""Of those that fit equally well, the first wins: commas turn up in cells more often than tabs do."""
SPELLED_SEPARATORS = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t", "whitespace": " "}
CHARACTERS_SAMPLED = 300_000
SPACED_NUMBERS = re.compile(r"\d +-?[.\d]")
"""Where tabs fit every row, only such numbers suggest that spaces separate cells too."""
QUOTES_AS_TEXT = "quote marks read as text"


@dataclass(frozen=True)
class Dialect:
    """How a file writes its rows."""

    separator: str
    quote: str | None = '"'
    escape: str | None = None

    def __str__(self) -> str:
        if self.separator == NO_SEPARATOR:
            return "a cell to a line"
        return f"{SEPARATORS.get(self.separator, repr(self.separator))}-separated"

    def remarks(self) -> list[str]:
        """What the user is told about it."""
        if self.quote == "'":
            return [str(self), "single quotes"]
        if self.quote is None and len(self.separator) == 1:
            return [str(self), QUOTES_AS_TEXT]
        return [str(self)]

    def rows(self, text: Text, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row, with the line on which it starts."""
        csv.field_size_limit(2**31 - 1)
        lines: Iterable[str] = text.open()
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        delimiter = self.separator
        if len(delimiter) > 1:
            lines, delimiter = (line.replace(self.separator, STAND_IN) for line in lines), STAND_IN
        reader = csv.reader(
            lines,
            delimiter=delimiter,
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

    def head(self, text: Text, source: Source) -> tuple[Rows, bool]:
        """The first rows, trimmed, and whether the header was given the blank that R leaves out of it."""
        skipped = source.reading.skip_rows or 0
        extra_rows = skipped + (source.reading.header_rows or 0)
        head: Rows = {}
        size = 0
        for line, row in islice(self.rows(text), ROWS_SAMPLED + extra_rows):
            head[line] = [cell.strip() for cell in row]
            size += sum(map(len, row))
            if size > CHARACTERS_SAMPLED and len(head) > 10 + extra_rows:
                break
        rows = [row for row in list(head.values())[skipped:] if any(row) and not row[0].startswith("# ")]
        # Among unquoted commas, a row that is too long more likely has a comma in a cell.
        is_quoted = text.start(1) == '"'
        may_be_from_r = source.reading.header is not False and (is_quoted or self.separator in " \t")
        if self.separator == " " and "\t" in text.open().readline():
            may_be_from_r = False  # The extra cell is more likely a space in a tab-separated row.
        has_row_names = may_be_from_r and lacks_first_name(without_lone_notes(rows), is_quoted)
        if has_row_names:
            rows[0].insert(0, "")
        return head, has_row_names


def sniff(text: Text, source: Source) -> Dialect:
    """The dialect under which the first rows are most alike in length."""
    quote, separator = given_mark(source, "quote"), given_mark(source, "separator")
    sample = text.start(max(10 * CHARACTERS_SAMPLED, 3 * len(text.open().readline())))
    if declared := re.match(r'"?sep=(.)"?\n', sample):
        separator = separator or declared[1]
    # The separator that was set for the training file need not hold for a later one.
    if source.like and separator and separator not in sample:
        separator = None
    marks = [separator] if separator else [mark for mark in SEPARATORS if mark in sample]
    candidates = [Dialect(mark, _quote_mark(sample, mark, quote)) for mark in marks]
    if separator:
        return candidates[0]
    lines = Text.of(sample)
    fits = {dialect: _fit(dialect, lines, source) for dialect in candidates}
    tabs_fit = any(dialect.separator == "\t" and fit[0] == 1 for dialect, fit in fits.items())
    if tabs_fit and not SPACED_NUMBERS.search(sample):
        fits = {dialect: fit for dialect, fit in fits.items() if dialect.separator != " "}
    best = max(fits, key=fits.__getitem__, default=None)
    regularity = fits[best][0] if best else 0
    if source.like and _is_one_column(sample, source, regularity):
        return Dialect(NO_SEPARATOR)
    return best if best and regularity else Dialect(",")


def given_mark(source: Source, name: str) -> str | None:
    """The `separator` or `quote` that the config sets. The quote is "" if there is to be none."""
    mark = getattr(source.reading, name)
    if name == "quote" and mark in ("none", "false"):
        return ""
    mark = SPELLED_SEPARATORS.get(mark, mark)
    if not mark:
        return mark
    if name == "quote" and (len(mark) > 1 or mark in "\r\n"):
        message = f'{mark!r} is no quote mark. Write one character, such as "\'", or none.'
        raise UserError(message, (*source.key, name))
    if "\n" in mark or "\r" in mark or (len(mark) > 1 and any(map(str.isalnum, mark))):
        message = f"{mark!r} is no separator. Write, for example, ';', '::', tab or space."
        raise UserError(message, (*source.key, name))
    return mark


def _quote_mark(sample: str, separator: str, given: str | None) -> str | None:
    """The mark that encloses most cells. A long separator is chosen so that no cell needs quotes."""
    if len(separator) > 1:
        return None
    if given is not None:
        return given or None
    sample, edge = sample[:CHARACTERS_SAMPLED], re.escape(separator)
    padding = "" if separator == " " else " *"

    if "'" not in sample:
        return '"'
    # One pass for both marks, so that the items of "['a', 'b', 'c']" are not counted as cells.
    cell = r"""(?:"(?:[^"\n]|"")*"|(')[^'\n]*')"""
    marks = re.findall(rf"(?m)(?:^|{edge}){padding}{cell}{padding}(?={edge}|$)", sample)
    return "'" if marks.count("'") > len(marks) / 2 else '"'


def _fit(dialect: Dialect, sample: Text, source: Source) -> tuple[float, float]:
    """The share of rows that have the usual length; then, for ties, of cells that are numbers or dates."""
    readings = [dialect, replace(dialect, quote=None)] if dialect.separator == "\t" else [dialect]
    regularity, values = max(_shares(reading, sample, source) for reading in readings)
    if regularity <= 0.3 and dialect.separator != ",":
        return 0, values
    return regularity, values


def _shares(dialect: Dialect, sample: Text, source: Source) -> tuple[float, float]:
    head, _ = dialect.head(sample, source)
    rows = list(head.values())[source.reading.skip_rows or 0 :]
    rows = without_lone_notes([row for row in rows if any(row) and not row[0].startswith("#")] or rows)
    if not (width := usual_width([row for row in rows if len(row) > 1])):
        return 0, 0
    # Empty cells at the end of a row do not make it longer.
    alike = [row for row in rows if len(row) >= width and not any(row[width:])]
    cells = [cell for row in alike[-5:] for cell in row[:100] if cell]
    regularity, values = len(alike) / len(rows), float(are_values(cells or [""]).mean())
    if dialect.separator != " ":
        return regularity, values
    # Spaces are in every sentence. They need many numbers to beat another mark, and a perfect fit or
    # a clear header to count at all.
    if regularity == 1:
        return (1 if values > 0.5 else 0.9), values
    if regularity > 0.5 and values > 0.3 and has_words_over_values(alike):
        return 0.9 * regularity, values
    return 0, values


def _is_one_column(sample: str, source: Source, regularity: float) -> bool:
    """Whether a later file holds just the one input of the training file, commas and all."""
    assert source.like
    if match_column(sample.partition("\n")[0].strip('" '), source.like.names):
        return True
    if len(source.like.inputs) > 1:
        return False
    tabbed = "\t" in sample.partition("\n")[0]
    return not tabbed and (regularity < 0.9 or (source.suffix == ".txt" != source.like.suffix))
