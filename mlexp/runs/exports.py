"""Predictions as a file of the user's choosing."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as compute
import pyarrow.parquet

from mlexp.errors import UserError
from mlexp.runs.files import whole
from mlexp.runs.spreadsheet import csv_bytes

ROWS_AT_ONCE = 100_000
TABLE_SUFFIXES = (".csv", ".parquet", ".jsonl")
SENTENCE_SUFFIXES = (".conll", ".conllu")

_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def check_format(path: Path, has_sentences: bool) -> None:
    """Refuse a file that `write` cannot make."""
    suffixes = (*TABLE_SUFFIXES, *SENTENCE_SUFFIXES) if has_sentences else TABLE_SUFFIXES
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise UserError(f"give --output a file that ends in one of {', '.join(suffixes)}.", place=str(path))


def check_is_no_input(output: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse to replace one of these files, or a file in one of these folders."""
    target = output.expanduser()
    for path in map(Path, inputs if target.exists() else ()):
        if path.exists() and (target.samefile(path) or target.resolve().is_relative_to(path.resolve())):
            raise UserError("this file is one of the inputs. Choose another --output.", place=str(output))


def write(
    frames: Iterable[pd.DataFrame],
    path: Path,
    sentence_columns: list[str],
    as_conllu: Callable[[pd.DataFrame], bytes],
) -> None:
    """Write frame after frame. `sentence_columns`, those of the sentence and of the word, are for CoNLL."""
    try:
        with whole(path.resolve()) as draft, draft.open("wb") as file:
            match path.suffix.lower():
                case ".parquet":
                    _write_parquet(frames, file)
                case ".csv":
                    file.writelines(csv_pieces(frames))
                case ".jsonl":
                    file.writelines(map(_json_lines, _pieces(frames)))
                case ".conll":
                    file.writelines(_conll(frame, *sentence_columns) for frame in frames)
                case ".conllu":
                    file.writelines(map(as_conllu, frames))
    except OSError as error:
        # On Windows, a file that is open in a spreadsheet cannot be replaced.
        advice = "Choose another --output, or close this file if another program has it open."
        message = f"cannot write this file ({error.strerror}: {error.filename}). {advice}"
        raise UserError(message, place=str(path)) from error


def _pieces(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for frame in frames:
        yield from (frame.iloc[start : start + ROWS_AT_ONCE] for start in range(0, len(frame), ROWS_AT_ONCE))


def csv_pieces(frames: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    """The frames as one CSV file, with one header."""
    for position, piece in enumerate(_pieces(frames)):
        yield csv_bytes(piece).removeprefix(csv_bytes(piece.iloc[:0]) if position else b"")


def _write_parquet(frames: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    schema = pa.schema(
        [field.with_type(_widened(field.type)) for field in first.schema], first.schema.metadata
    )
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(schema))


def _widened(kind: pa.DataType) -> pa.DataType:
    """A type that also holds the later frames, which may have more levels, or lists that are not empty."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    return pa.list_(pa.string()) if kind == pa.list_(pa.null()) else kind


def _json_lines(frame: pd.DataFrame) -> bytes:
    """Column by column: pandas' own writer rounds numbers, and `json` is slow on single rows."""
    fields = [
        compute.binary_join_element_wise(_encode(str(name)), _json_values(values), ": ")
        for name, values in frame.items()
    ]
    lines = compute.binary_join_element_wise(*fields, ", ").to_pylist()
    return ("{" + "}\n{".join(lines) + "}\n").encode()


def _json_values(values: pd.Series) -> pa.Array:
    if values.dtype.kind in "iuf":
        return pa.array(values.replace([math.inf, -math.inf], math.nan)).cast(pa.string()).fill_null("null")
    codes, distinct = pd.factorize(values)
    # A missing value has the code -1, which picks the last.
    return pa.array([*map(_encode, distinct.tolist()), "null"]).take(codes % (len(distinct) + 1))


def _conll(frame: pd.DataFrame, sentence: str, word: str) -> bytes:
    lines = frame[word].astype("str").fillna("_") + "\t" + frame["prediction"] + "\n"
    is_last = frame[sentence] != frame[sentence].shift(-1)
    return "".join(lines.mask(is_last, lines + "\n")).encode()
