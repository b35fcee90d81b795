"""Frames as Parquet files."""

import json
from pathlib import Path

import pandas as pd

from mlexp.runs.files import damaged, whole


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    # Looking for repeats among floats doubles the time, and seldom finds any.
    repetitive = [name for name, kind in frame.dtypes.items() if kind.kind != "f"]
    with whole(path) as draft:
        frame.to_parquet(draft, index=False, use_dictionary=repetitive)


def read_frame(path: Path, filters: list[tuple[str, str, str]] | None = None) -> pd.DataFrame:
    try:
        with path.open("rb") as file:
            return pd.read_parquet(file, filters=filters)
    except (OSError, ValueError) as error:
        raise damaged(path, error) from error


def stored_scheme(folder: Path) -> str:
    """The name of the scheme that made the splits of the fits that are stored in this folder."""
    return json.loads(read_frame(folder / "contest.parquet")["json"].iloc[0])["scheme"]
