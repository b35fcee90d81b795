"""Delimited text. Arrow reads a regular file; Python's slower reader takes the rest and finds the faults."""

import csv
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mlexp.data.formats import Format
from mlexp.data.names import folded
from mlexp.data.pieces import text_pieces
from mlexp.data.readers import quotes
from mlexp.data.readers.dialect import STAND_IN, Dialect, sniff
from mlexp.data.readers.tokens import read_plain
from mlexp.data.regions.find import find_table
from mlexp.data.regions.rows import Body, Row, Rows
from mlexp.data.source import Source
from mlexp.data.table import RawTable, trimmed
from mlexp.data.text import Text
from mlexp.data.threads import FEWEST_ROWS, side_by_side

ROWS_PER_BATCH = 20_000
OTHER_FORMATS = {
    r"\A(?:#.*\n)*\S+(?: qid:\d+)?(?: +\d+:[-+.\deE]+){2,} *(?:#.*)?\n": "svmlight",
    r"(?im)^@attribute\s": "arff",
    r"\A(?:#.*\n)+1\t(?:[^\t\n]*\t){8}": "conllu",
    r'\A\s*\{\s*"[^"\n]*"\s*:': "jsonl",
}


def read(source: Source) -> RawTable:
    """The table in a file of delimited text."""
    # Where files were joined, each may have brought its byte-order mark.
    text = Text.of(source.text().replace("\n\ufeff", "\n"))
    if _is_plain_sentences(text, source):
        return read_plain(text.whole(), source)
    _refuse_other_formats(text.start(10_000), source)
    dialect = sniff(text, source)
    is_tidy = quotes.are_tidy(text, dialect)
    if not is_tidy:
        dialect = _settle_quotes(text, dialect, source)

    def read_body(first_line: int, width: int, header: Row) -> Body:
        across_lines = bool(dialect.quote) and not is_tidy
        regular = _read_regular(text, dialect, width, first_line, across_lines)
        return regular or _read_any(text, dialect, width, first_line, header)

    head, has_row_names = dialect.head(text, source)
    table = find_table(head, read_body, source, dialect.separator)
    if has_row_names:
        table.remarks.insert(0, "row names in the first column")
    table.remarks[:0] = dialect.remarks()
    return table


def _trimmed_columns(columns: list[pa.ChunkedArray], rows: int) -> list[pa.Array]:
    """Short columns are trimmed many at a time. `columns` is emptied on the way, to save memory."""
    size = max(1, FEWEST_ROWS // max(rows, 1))
    batches = [columns[first : first + size] for first in range(0, len(columns), size)]
    columns.clear()

    def trim(batch: list[pa.ChunkedArray]) -> list[pa.Array]:
        count = len(batch)
        cells = pa.concat_arrays([chunk for column in batch for chunk in column.chunks])
        batch.clear()
        cells = trimmed(cells)
        return [cells.slice(position * rows, rows) for position in range(count)]

    return [column for batch in side_by_side(trim, batches, rows >= FEWEST_ROWS) for column in batch]


def _is_plain_sentences(text: Text, source: Source) -> bool:
    if not (like := source.like) or not like.sequence or not source.suffix == ".txt" != like.suffix:
        return False
    start = folded(text.start(1000))
    return "\t" not in text.whole() and not all(folded(name) in start for name in like.inputs)


def _refuse_other_formats(start: str, source: Source) -> None:
    for pattern, name in OTHER_FORMATS.items():
        if source.reading.format is None and re.search(pattern, start):
            raise source.error(f"it looks like {name}. Set `format: {name}`, or else `format: csv`.")
    if re.match(r"(?i)\s*<(!doctype|html|\?xml)", start):
        raise source.error("it is a web page or XML, not a table. Download the raw file.")


def _settle_quotes(text: Text, dialect: Dialect, source: Source) -> Dialect:
    """Quotes may span lines, be escaped with a backslash, or be plain text. No row may be swallowed."""
    plain = replace(dialect, quote=None)
    may_be_text = source.reading.quote is None
    # Tab-separated files seldom quote, and two lone marks may pair up by chance.
    if (
        may_be_text
        and dialect.separator == "\t"
        and not quotes.pair_up(text, Dialect("\t"), across_lines=False)
        and _is_regular(text, plain)
    ):
        return plain
    for candidate in (dialect, replace(dialect, escape="\\")):
        if quotes.pair_up(text, candidate):
            return candidate
    if may_be_text and _is_regular(text, plain):
        return plain
    line = 1
    try:
        for first, row in dialect.rows(text, strict=True):
            line = first + 1 + sum(cell.count("\n") for cell in row)
    except csv.Error:
        message = (
            f"a cell opens with {dialect.quote} but does not end with it. The file may be cut short. "
            "Close the quote and double those inside it, or set `quote: none`."
        )
        raise source.error(message, line) from None
    return dialect


def _is_regular(text: Text, dialect: Dialect) -> bool:
    """Whether every line under the titles has the same number of separators."""
    counts = [line.count(dialect.separator) for line in text.open() if not line.isspace()]
    titles = next((index for index, count in enumerate(counts) if count), 0)
    return len(set(counts[titles:])) == 1


def _read_regular(
    text: Text, dialect: Dialect, width: int, first_line: int, across_lines: bool
) -> Body | None:
    """The body, if every row has the right length, in a dialect that Arrow reads as Python does."""
    if len(dialect.separator) > 1:
        text = Text.of(text.whole().replace(dialect.separator, STAND_IN))
        dialect = replace(dialect, separator=STAND_IN)
    if width == 1 or dialect.separator == " " or not dialect.separator.isascii() or dialect.escape:
        return None
    if across_lines and not quotes.pair_up(text, dialect, padded=False):
        return None
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.content),
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=first_line - 1,
                use_threads=len(text.content) > 2**22,
                block_size=max(2**22, 2000 * width),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote or False,
                ignore_empty_lines=False,
                newlines_in_values=across_lines,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except ValueError:
        return None
    columns, lines = table.columns, np.arange(first_line, first_line + table.num_rows)
    del table
    if across_lines:
        # Each line break inside a cell moves the later rows down a line.
        for column in columns:
            lines[1:] += pc.count_substring(column, "\n").fill_null(0).to_numpy().cumsum()[:-1]
    return Body(_trimmed_columns(columns, len(lines)), lines)


def _read_any(text: Text, dialect: Dialect, width: int, first_line: int, header: Row) -> Body:
    """The body of any file. A row may lack the cells that have no name in `header`, or have extra blanks."""
    needed = max((position for position, name in enumerate(header, 1) if name), default=width)
    batches: list[list[pa.Array]] = []
    rows: list[Row] = []
    lines: list[int] = []
    ragged: Rows = {}
    for line, row in dialect.rows(text):
        if line < first_line or not row:
            continue
        if len(row) != width:
            row = [cell.strip() for cell in row]
            if not any(row):
                continue
            if len(row) < needed or any(row[width:]):
                ragged[line] = row
                continue
            row = [*row, *[""] * width][:width]
        rows.append(row)
        lines.append(line)
        if len(rows) == ROWS_PER_BATCH:
            batches.append(_transposed(rows))
            rows = []
    batches.append(_transposed(rows) or [pa.array([], pa.string())] * width)
    columns = [pa.chunked_array(column) for column in zip(*batches, strict=True)]
    del batches
    return Body(_trimmed_columns(columns, len(lines)), np.array(lines, int), ragged)


def _transposed(rows: list[Row]) -> list[pa.Array]:
    return [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]


ENTRIES = {
    "csv": Format(
        "Delimited text, with any usual separator", read, (".csv", ".tsv", ".tab", ".psv"), pieces=text_pieces
    )
}
