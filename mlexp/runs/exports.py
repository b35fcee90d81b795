"""Predictions as a file of the user's choosing."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as compute

from mlexp.errors import UserError
from mlexp.runs.files import whole
from mlexp.runs.spreadsheet import csv_bytes

ROWS_AT_ONCE = 100_000
TABLE_SUFFIXES = (".csv", ".parquet", ".jsonl")

_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def check_format(path: Path, has_sentences: bool) -> None:
    suffixes = (*TABLE_SUFFIXES, ".conll") if has_sentences else TABLE_SUFFIXES
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise UserError(f"give --output a file that ends in one of {', '.join(suffixes)}.", place=str(path))


def write(frame: pd.DataFrame, path: Path, sentence_columns: list[str]) -> None:
    """`sentence_columns`, those of the sentence and of the word, are for CoNLL."""
    try:
        with whole(path.resolve()) as draft, draft.open("wb") as file:
            match path.suffix.lower():
                case ".parquet":
                    frame.to_parquet(file, index=False)
                case ".csv":
                    file.writelines(csv_pieces(frame))
                case ".jsonl":
                    file.writelines(map(_json_lines, _pieces(frame)))
                case ".conll":
                    file.write(_conll(frame, *sentence_columns))
    except OSError as error:
        message = f"cannot write this file ({error.strerror}: {error.filename}). Choose another --output."
        raise UserError(message, place=str(path)) from error


def _pieces(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (frame.iloc[start : start + ROWS_AT_ONCE] for start in range(0, len(frame), ROWS_AT_ONCE))


def csv_pieces(frame: pd.DataFrame) -> Iterator[bytes]:
    header = csv_bytes(frame.iloc[:0])
    yield header
    yield from (csv_bytes(piece).removeprefix(header) for piece in _pieces(frame))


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
