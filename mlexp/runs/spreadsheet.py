"""CSV that is safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as compute
import pyarrow.csv

from mlexp.runs.files import write_bytes

FORMULA = r"^(\s*[=+\-@]|[\t\r])"
NUMBER_OR_SIGNS = r"^\s*([+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?|[=+\-@]*)\s*$"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    write_bytes(path, csv_bytes(frame))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8, without the index. Text that a spreadsheet would run gets an apostrophe in front."""
    header = _neutralised(pa.array([str(name) for name in frame.columns], pa.string()))
    columns = [_column(values) for _, values in frame.items()]
    # Alone on its line, an empty cell needs quotes, or readers would skip its row.
    if len(columns) == 1 and frame.iloc[:, 0].astype("str").fillna("").eq("").any():
        columns, quoting = [columns[0].cast(pa.string()).fill_null("")], "needed"
    else:
        quoting = _quoting(columns)
    options = pyarrow.csv.WriteOptions(quoting_style=quoting, quoting_header=_quoting([header]))
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns, names=header.to_pylist()), sink, options)
    return sink.getvalue().to_pybytes()


def _column(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if values.dtype.kind in "iuf":
        return pa.array(values)
    if values.dtype == object:
        values = values.map(lambda cell: ", ".join(map(str, cell)) if isinstance(cell, tuple) else cell)
    return _neutralised(pa.array(values.astype("str")))


def _neutralised(text: pa.Array) -> pa.Array:
    # Labels repeat, so looking at each distinct one is far quicker than looking at every row.
    distinct = text.unique()
    suspects = distinct.filter(compute.match_substring_regex(distinct, FORMULA))
    formulas = suspects.filter(compute.invert(compute.match_substring_regex(suspects, NUMBER_OR_SIGNS)))
    if not len(formulas):
        return text
    escaped = compute.utf8_replace_slice(text, 0, 0, "'")
    return compute.if_else(compute.is_in(text, formulas), escaped, text)


def _quoting(columns: list[pa.Array]) -> str:
    """Arrow quotes all text or none. Some spreadsheets also split unquoted text at semicolons and tabs."""
    texts = (column.unique() for column in columns if column.type in (pa.string(), pa.large_string()))
    special = any(compute.any(compute.match_substring_regex(text, '[",;\t\r\n]')).as_py() for text in texts)
    return "needed" if special else "none"
