"""What every reader returns: columns of cells that have no type yet."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.dataset import ColumnType

type Place = Callable[[int], str]
"""From the position of a row to where the user finds it, such as `train.csv:17`."""
type Home = Path | Mapping[str, bytes]
"""Where the paths in a table lead: a folder, or the files of an archive by name."""
type Say = Callable[[str], None]
"""Takes a note for the user."""

NO_STRING = pa.scalar(None, pa.string())
EMPTY_STRING = pa.scalar("")
NO_BREAK_BYTE, FIRST_COMBINING_BYTE = 0xC2, 0xCC
"""In UTF-8, how the no-break space and the first combining accent begin. All below it is in normal form."""


@dataclass(frozen=True)
class Rule:
    """How a column's cells become values. It is found on the training rows and applied to all."""

    type: ColumnType
    levels: Sequence[str] = ()
    """The known spellings, to which others are matched."""
    keeps_order: bool = False
    """The levels are in an order that was given."""
    is_scale: bool = False
    """The levels were recognised as a rating scale. Later rows may have other answers too."""
    keeps_case: bool = False
    verbatim: bool = False
    """No word stands for a missing value."""
    na_is_missing: bool = False
    decimal: str | None = None
    day_first: bool | None = None
    separator: str = ","
    """Between the items of a list."""
    unit: str | None = None
    """`duration` for numbers that are written as lengths of time; for a time of day, what a number counts."""
    percent_as_fraction: bool = False
    """`12%` is 0.12, and not 12."""
    last_year: int = 2068
    """The latest year that two digits can stand for."""
    length: int = 0
    """How many numbers a vector has."""
    missing_codes: Sequence[float] = ()
    """Numbers that stand for a missing value."""
    version: int = 2
    """A stored run reads new rows as its own were read. Version 2 added quoted list items and `İ`."""


TOKENS = Rule("category", keeps_case=True, verbatim=True)


@dataclass(frozen=True)
class Habits:
    """How one file writes its values."""

    separator: str | None = None
    decimal: str | None = None
    na_is_missing: bool = False
    date_format: str | None = None
    missing: Sequence[str] = ()
    """The values that the config lists as missing."""


def working_folder(row: int) -> Home:
    """Where the paths of a table in memory lead."""
    return Path()


@dataclass(frozen=True)
class Cells:
    """One column: strings, or the numbers or lists of a format that has them. A blank is null."""

    name: str
    values: pa.Array
    place: Place
    habits: Habits = Habits()
    home: Callable[[int], Home] = working_folder
    """For a row, where the file that it names is found."""

    @property
    def is_numeric(self) -> bool:
        """Whether the file stored the cells as numbers."""
        return pa.types.is_floating(self.values.type) or pa.types.is_integer(self.values.type)

    @property
    def is_list(self) -> bool:
        """Whether the file stored the cells as lists."""
        return pa.types.is_list(self.values.type)

    @property
    def strings(self) -> pa.Array:
        """The cells as strings, whatever the file stored."""
        if self.is_list:
            return pc.binary_join(self.values.cast(pa.list_(pa.string())), ",")
        return self.values.cast(pa.string()) if self.is_numeric else self.values

    def take(self, rows: np.ndarray) -> Cells:
        """The cells at `rows`, with a null for each -1."""
        values, place, home = self.values.take(pa.array(rows, mask=rows < 0)), self.place, self.home
        return Cells(
            self.name, values, lambda row: place(rows[row]), self.habits, lambda row: home(rows[row])
        )


@dataclass
class RawTable:
    """The columns of a file, with what its format says about them."""

    columns: dict[str, Cells | int]
    """A number stands for that column of `matrix`."""
    rows: int
    place: Place
    matrix: Any = None
    """The columns of a sparse file, as a SciPy matrix."""
    rules: dict[str, Rule] = field(default_factory=dict)
    """The types that the format itself states."""
    target: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    group: str | None = None
    weight: str | None = None
    sequence: str | None = None
    header: bool = True
    separator: str | None = None
    remarks: list[str] = field(default_factory=list)
    """What the reader decided, in a few words each."""
    open_ended: bool = False
    """A column that the file does not mention is zero throughout."""
    conllu: str | None = None
    """Sentences to be tagged, with their comments, spacing and other annotation, for the output to keep."""

    @classmethod
    def of(cls, arrays: dict[str, pa.Array], place: Place, **facts: Any) -> RawTable:
        """A table of `arrays`. `facts` are any other fields."""
        columns: dict[str, Cells | int] = {name: Cells(name, cells, place) for name, cells in arrays.items()}
        return cls(columns, len(next(iter(arrays.values()), ())), place, **facts)

    @property
    def dense(self) -> list[Cells]:
        """The columns that are not in `matrix`."""
        return [cells for cells in self.columns.values() if isinstance(cells, Cells)]

    def cells(self, name: str) -> Cells:
        """One column, also of a sparse file."""
        column = self.columns[name]
        if isinstance(column, Cells):
            return column
        return Cells(name, pa.array(self.matrix[:, [column]].toarray().ravel(), from_pandas=True), self.place)

    def take(self, rows: np.ndarray) -> RawTable:
        """The table of the rows at these positions."""
        place = self.place
        return replace(
            self,
            columns=self.columns | {cells.name: cells.take(rows) for cells in self.dense},
            rows=len(rows),
            place=lambda row: place(rows[row]),
            matrix=None if self.matrix is None else self.matrix[rows],
        )


def silently(note: str) -> None:
    """A `Say` for work whose notes come from elsewhere."""


def on_lines(path: object, lines: Sequence[int] | np.ndarray) -> Place:
    """Places such as `train.csv:17`, given the line of each row."""
    return lambda row: f"{path}:{lines[row]}"


def on_rows(name: object) -> Place:
    """Places such as `train.parquet, row 17`, for a file that has no lines."""
    return lambda row: f"{name}, row {row + 1}"


def trimmed(strings: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Without the spaces around each cell, with null for a blank, and with one form of each accent."""
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.chunk(0) if strings.num_chunks == 1 else strings.combine_chunks()
    if (highest := characters(strings).max(initial=0)) >= FIRST_COMBINING_BYTE:
        strings = pc.utf8_normalize(strings, "NFC")
    if highest >= FIRST_COMBINING_BYTE or (highest > 127 and has_byte(strings, NO_BREAK_BYTE)):
        strings = pc.replace_substring(strings, "\xa0", " ")
    elif _filled_without_padding(strings) == len(strings) - strings.null_count:
        return strings
    strings = pc.utf8_trim_whitespace(strings)
    return blanked(strings, pc.equal(strings, EMPTY_STRING))


def _filled_without_padding(strings: pa.Array) -> int:
    """How many cells are neither empty nor padded. If all are so, the column need not be copied."""
    if characters(strings).min(initial=127) > 32:
        offsets = _offsets(strings)
        return int(np.count_nonzero(offsets[1:] != offsets[:-1]))
    first, last, lengths = edges(strings)
    return int(np.count_nonzero((first > 32) & (last > 32) & (lengths > 0)))


def characters(strings: pa.Array) -> np.ndarray:
    """The bytes of all the cells, end to end. A look at them often spares a pass over the cells."""
    offsets = _offsets(strings)
    return np.frombuffer(strings.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def has_byte(strings: pa.Array, byte: int) -> bool:
    """A piece at a time, so that a long column is never copied whole."""
    content, step = characters(strings), 2**18
    return any(byte in content[start : start + step].tobytes() for start in range(0, len(content), step))


def edges(strings: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first byte, the last byte and the length of each cell. An empty cell's bytes mean nothing."""
    offsets, content = _offsets(strings), np.frombuffer(strings.buffers()[2] or b"\0", np.uint8)
    return (
        content.take(offsets[:-1], mode="clip"),
        content.take(offsets[1:] - 1, mode="clip"),
        np.diff(offsets),
    )


def _offsets(strings: pa.Array) -> np.ndarray:
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, 4 * strings.offset)


def blanked(strings: pa.Array, mask: pa.Array) -> pa.Array:
    """With a null wherever `mask` is true."""
    return pc.if_else(mask, NO_STRING, strings) if mask.true_count else strings


def distinct(strings: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct values in order of appearance, and each row's position among them; -1 for a null."""
    encoded = strings.dictionary_encode()
    positions = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return encoded.dictionary, positions.to_numpy()


def spread(strings: pa.Array, size: int) -> pa.Array:
    """At most `size` of the values that are there, from all over the column."""
    if len(strings) <= size:
        return strings.drop_null() if strings.null_count else strings
    rows = np.flatnonzero(present(strings)) if strings.null_count else range(len(strings))
    chosen = np.random.default_rng(0).choice(len(rows), min(size, len(rows)), replace=False)
    return strings.take(rows[chosen] if isinstance(rows, np.ndarray) else chosen)


def present(values: pa.Array) -> np.ndarray:
    """Which values are not null."""
    return values.is_valid().to_numpy(zero_copy_only=False)


def matches(strings: pa.Array, pattern: str) -> np.ndarray:
    """Which values are `pattern` from start to end."""
    found = pc.match_substring_regex(strings, f"^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def array_of(values: Sequence[Any]) -> pa.Array:
    """Python values as cells: numbers if all are, lists if any is, and otherwise strings."""
    values = [None if isinstance(value, str) and not value.strip() else value for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float} and all(abs(value) < 2**53 for value in values if type(value) is int):
        return pa.array(values, pa.float64() if float in kinds else pa.int64(), from_pandas=True)
    if kinds & {list, tuple, set, np.ndarray}:
        return pa.array(map(_items, values), pa.list_(pa.string()))
    return trimmed(pa.array(map(spelled, values), pa.string()))


def spelled(value: Any) -> str:
    """A value as a text file would hold it."""
    if isinstance(value, str):
        # JSON can hold half an emoji, as in a post that was cut short, and UTF-8 cannot.
        return value.encode(errors="replace").decode()
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _items(value: Any) -> list[str]:
    if isinstance(value, set):
        value = sorted(value, key=str)
    items = value if isinstance(value, list | tuple | np.ndarray) else [value]
    return [word for item in items if (word := spelled(item).strip())]
