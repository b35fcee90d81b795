"""From the `path` of a config to one Table: finding the files, choosing their readers, stacking them."""

import glob
import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.config.addresses import is_address
from mlexp.config.schema import Reading
from mlexp.data.dates import is_date_format
from mlexp.data.detection import BY_SUFFIX, format_of
from mlexp.data.early_notes import LARGE_FILE_BYTES, early_note
from mlexp.data.file_names import add_name_columns
from mlexp.data.levels import NOT_AVAILABLE
from mlexp.data.names import match_column, match_columns
from mlexp.data.numbers import ANY_NUMBER, DECIMAL_NAMES, evident_decimal, without_marks
from mlexp.data.pieces import Piece
from mlexp.data.readers import FORMATS
from mlexp.data.readers.frames import read_bundled, read_frame
from mlexp.data.remote.cache import Download, fetch
from mlexp.data.source import Like, Source
from mlexp.data.stacking import stack
from mlexp.data.table import (
    Cells,
    Habits,
    Home,
    RawTable,
    Rule,
    has_byte,
    matches,
    present,
    spread,
    working_folder,
)
from mlexp.data.threads import FEWEST_ROWS, side_by_side
from mlexp.errors import Key, UserError
from mlexp.extras import require_extra

CELLS_SAMPLED = 20_000
FORM_OF_ONE_FILE = dict.fromkeys(
    ("format", "separator", "quote", "encoding", "sheet", "skip_rows", "header", "header_rows", "skip_footer")
)
"""The reading keys that say nothing about a later file of another kind."""
HASHED_FIELDS = (
    *("type", "levels", "keeps_order", "keeps_case", "verbatim"),
    *("na_is_missing", "decimal", "day_first", "separator"),
)
"""The fields of a Rule that go into a table's hash. Stored runs hold such hashes, so this list is fixed."""


@dataclass
class Files:
    """Reads the files of one table, such as `path`, `dev` and `test`, each in the light of the first."""

    reading: Reading
    key: Key = ("dataset",)
    named: list[str] = field(default_factory=list)
    target: list[str] = field(default_factory=list)
    sequence: str | None = None
    like: Like | None = None
    notes: list[str] = field(default_factory=list)
    records: list[dict[str, str]] = field(default_factory=list)
    """The `part`, `path` and `sha256` of each. A download has its address as `path`, and a local `copy`."""
    has_large_file: bool = False

    def show_notes(self) -> None:
        """Show the notes so far, if there is a large file that will keep the user waiting."""
        if self.has_large_file:
            for note in self.notes:
                early_note.get()(note)

    def read(self, paths: Any, part: str, key: Key) -> RawTable:
        """All that `paths` stands for, as one table."""
        tables = []
        for path in expand(paths, key):
            if is_address(path):
                downloads = fetch(path, part, key, self.notes.append)
                tables += [self._read_file(download.path, part, download) for download in downloads]
            elif isinstance(path, Piece):
                tables.append(self._read_file(path.path, part, piece=path.content))
            elif isinstance(path, Path):
                tables.append(self._read_file(path, part))
            else:
                tables.append(self._read_from_memory(path, part, key))
        return stack(tables, self.sequence)

    def _read_file(
        self, path: Path, part: str, download: Download | None = None, piece: bytes | None = None
    ) -> RawTable:
        if piece is None and path.is_file() and (size := path.stat().st_size) >= LARGE_FILE_BYTES:
            self.has_large_file = True
            early_note.get()(f"Reading {path.name} ({size / 10**6:,.0f} MB).")
        with ThreadPoolExecutor(1) as background:
            source = Source(
                path,
                self.reading,
                background,
                key=self.key,
                named=self.named,
                like=self.like,
                target=self.target,
                piece=piece,
            )
            if self.like and source.suffix != self.like.suffix and source.suffix in BY_SUFFIX:
                source.reading = self.reading.model_copy(update=FORM_OF_ONE_FILE)
            format_name = format_of(source)
            table = _read_as(format_name, source)
            record = {"part": part, "path": str(path), "sha256": source.sha256()}
        # A table from the web may not name this machine's files.
        _set_home(table, {} if download else path.parent)
        if download:
            download.describe(table)
            record |= {"path": download.address, "copy": str(path)}
        self._accept(table, str(path), record)
        self.like = self.like or self._like(table, format_name, source.suffix)
        return table

    def _read_from_memory(self, data: pd.DataFrame | str, part: str, key: Key) -> RawTable:
        if isinstance(data, str):
            name, table = data, read_bundled(data.removeprefix("sklearn:"), key)
        else:
            name, table = "DataFrame", read_frame(data, "DataFrame")
        self._accept(table, name, {"part": part, "path": name, "sha256": _digest(table)})
        self.like = self.like or self._like(table, format_name="", suffix="")
        return table

    def _accept(self, table: RawTable, name: str, record: dict[str, str]) -> None:
        """Apply the reading keys that every format shares, and say what was read."""
        if not table.rows or not table.columns:
            raise UserError("it has no rows of data. Export it again.", place=name)
        _apply_habits(table, self.reading, self.key)
        if pattern := self.reading.file_pattern:
            add_name_columns(table, pattern, (*self.key, "file_pattern"), must_match=self.like is None)
        self.records.append(record)
        size = f"{_counted(table.rows, 'row')}, {_counted(len(table.columns), 'column')}"
        remarks = f" ({', '.join(table.remarks)})" if table.remarks else ""
        self.notes.append(f"Read {Path(name).name}: {size}{remarks}.")

    def _like(self, table: RawTable, format_name: str, suffix: str) -> Like:
        target = [name for pattern in self.target for name in match_columns(pattern, table.columns)]
        return Like(
            format=format_name,
            suffix=suffix,
            names=list(table.columns),
            target=target or table.target,
            header=table.header,
            sequence=match_column(self.sequence, table.columns) if self.sequence else table.sequence,
            categories=[name for name, rule in table.rules.items() if rule.type in ("category", "ordered")],
        )


def expand(paths: Any, key: Key) -> list[Any]:
    """The files that a path, a glob or a list stands for. Whatever is no file stays as it is."""
    if isinstance(paths, list | tuple) and paths:
        return [path for entry in paths for path in expand(entry, key)]
    if (
        isinstance(paths, pd.DataFrame | Piece)
        or is_address(paths)
        or (isinstance(paths, str) and paths.startswith("sklearn:"))
    ):
        return [paths]
    if not isinstance(paths, str | Path):
        raise UserError(f"expected a file, a list of files or a DataFrame, not {type(paths).__name__}.", key)
    path = Path(paths).expanduser()
    if path.exists():
        return [path]
    # The folders that exist are taken as written, brackets and all.
    root = next((parent for parent in path.parents if parent.exists()), path.parent)
    found = sorted(glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True))  # noqa: PTH207
    if not found:
        raise UserError(f"there is no file {str(path)!r}. {_hint_for_absent(path)}", key)
    return [root / name for name in found]


def _hint_for_absent(path: Path) -> str:
    """The file in the same folder that may have been meant."""
    nearby = sorted(entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else []
    for name in nearby:
        if name.startswith(f"{path.name} "):
            return f"Did you mean {name!r}? Put quotes around a name that has spaces."
    by_folded_name = {name.casefold(): name for name in nearby}
    if nearest := get_close_matches(path.name.casefold(), by_folded_name, n=1):
        return f"Did you mean {by_folded_name[nearest[0]]!r}?"
    return "Check the path."


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _read_as(format_name: str, source: Source) -> RawTable:
    entry = FORMATS[format_name]
    if entry.extra:
        require_extra(entry.extra, f"reading {source.path.name}")
    table = entry.read(source)
    table.remarks[:0] = sorted(source.encodings)
    if format_name != "csv":
        table.remarks.insert(0, format_name)
    return table


def _set_home(table: RawTable, home: Home) -> None:
    """Say where the table's paths lead, unless its reader has."""
    for cells in table.dense:
        if cells.home is working_folder:
            table.columns[cells.name] = replace(cells, home=lambda row: home)


def _apply_habits(table: RawTable, reading: Reading, key: Key) -> None:
    """Blank the `missing` marks, and tell each column what the whole file says about decimals and NA."""
    if reading.date_format and not is_date_format(reading.date_format):
        message = f"{reading.date_format!r} is no date format. Write it like '%d/%m/%Y'."
        raise UserError(message, (*key, "date_format"))
    columns = [_without(cells, reading.missing) for cells in table.dense] if reading.missing else table.dense
    strings = [cells.values for cells in columns if pa.types.is_string(cells.values.type)]
    habits = Habits(
        table.separator, reading.decimal, date_format=reading.date_format, missing=reading.missing or ()
    )
    if strings and table.sequence is None:
        decimal = reading.decimal or _decimal_of_file(strings)
        with_na = side_by_side(_is_numbers_with_na, strings, table.rows >= FEWEST_ROWS)
        habits = replace(habits, decimal=decimal, na_is_missing=any(with_na))
    if habits.decimal == ",":
        table.remarks.append(DECIMAL_NAMES[","])
    if habits.na_is_missing:
        table.remarks.append("NA is read as a missing value")
    table.columns |= {cells.name: replace(cells, habits=habits) for cells in columns}


def _without(cells: Cells, marks: list[str] | None) -> Cells:
    if cells.is_list:
        return cells
    spellings = [mark.strip() + zeros for mark in marks or () for zeros in ("", ".0", ".00", ",0", ",00")]
    mask = pc.is_in(cells.strings, pa.array(spellings, pa.string()))
    return replace(cells, values=pc.if_else(mask, None, cells.values))


def _decimal_of_file(columns: list[pa.Array]) -> str | None:
    """Only columns of numbers have a say: `10.100.200.250` or a list `1,2` may look like one too."""
    rows = max(5, CELLS_SAMPLED // len(columns))
    sample = without_marks(pa.concat_arrays([strings[:rows] for strings in columns]))
    numbers = (matches(sample, ANY_NUMBER) | ~present(sample)).reshape(len(columns), -1)
    return evident_decimal(sample.filter(np.repeat(numbers.mean(axis=1) > 0.95, numbers.shape[1])))


def _is_numbers_with_na(strings: pa.Array) -> bool:
    may_have_na = has_byte(strings, ord("A")) or has_byte(strings, ord("/"))
    if not may_have_na or not pc.is_in(strings, pa.array(NOT_AVAILABLE)).true_count:
        return False
    others = spread(without_marks(strings), 200)
    return len(others) > 0 and bool(matches(others, ANY_NUMBER).mean() > 0.9)


def _spelled(rule: Rule) -> str:
    return f"Rule({', '.join(f'{name}={getattr(rule, name)!r}' for name in HASHED_FIELDS)})"


def _digest(table: RawTable) -> str:
    """A hash of a table that is in no file."""
    rules = ", ".join(f"{name!r}: {_spelled(rule)}" for name, rule in table.rules.items())
    digest = hashlib.sha256(f"({list(table.columns)!r}, {{{rules}}})".encode())
    for cells in table.dense:
        values = (cells.values if cells.is_numeric else cells.strings).to_numpy(zero_copy_only=False)
        digest.update(pd.util.hash_array(values).tobytes())
    if table.matrix is not None:
        for part in (table.matrix.data, table.matrix.indices, table.matrix.indptr):
            digest.update(part.tobytes())
    return digest.hexdigest()
