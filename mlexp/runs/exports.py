"""Predictions as a file of the user's choosing."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mlexp.errors import UserError
from mlexp.runs.files import whole
from mlexp.runs.spreadsheet import csv_bytes

ROWS_AT_ONCE = 100_000
TABLE_SUFFIXES = (".csv", ".parquet", ".jsonl")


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
        raise UserError(f"cannot write this file: {error.strerror}.", place=str(path)) from error


def _pieces(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (frame.iloc[start : start + ROWS_AT_ONCE] for start in range(0, len(frame), ROWS_AT_ONCE))


def csv_pieces(frame: pd.DataFrame) -> Iterator[bytes]:
    header = csv_bytes(frame.iloc[:0])
    yield header
    yield from (csv_bytes(piece).removeprefix(header) for piece in _pieces(frame))


def _json_lines(frame: pd.DataFrame) -> bytes:
    """pandas' own writer rounds numbers."""
    cells = frame.astype(object).where(frame.notna(), None)
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    names = list(frame.columns)
    return "".join(
        encode(dict(zip(names, row, strict=True))) + "\n" for row in cells.to_numpy().tolist()
    ).encode()


def _conll(frame: pd.DataFrame, sentence: str, word: str) -> bytes:
    lines = frame[word].astype("str").fillna("_") + "\t" + frame["prediction"] + "\n"
    is_last = frame[sentence] != frame[sentence].shift(-1)
    return "".join(lines.mask(is_last, lines + "\n")).encode()
