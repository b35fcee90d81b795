import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlexp.runs.spreadsheet import csv_bytes


def read_back(frame):
    return list(csv.reader(io.StringIO(csv_bytes(frame).decode("utf-8"), newline="")))


@pytest.mark.parametrize("dtype", ["str", "category", object])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "-1\n=A1"])
def test_formulas_are_neutralised_in_cells_and_headers(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "safe", None], dtype=dtype), "n": 1})
    assert read_back(frame) == [[f"'{text}", "n"], [f"'{text}", "1"], ["safe", "1"], ["", "1"]]


def test_numbers_and_labels_are_left_alone():
    labels = ["-1", "+1", "-0.5", "-1e-3", "+", "-", "007", "<=50K", "a=b", "True", "中文"]
    assert csv_bytes(pd.DataFrame({"-1": labels})).decode() == "\n".join(["-1", *labels, ""])


def test_every_type_of_column():
    frame = pd.DataFrame(
        {
            "number": [-0.1 - 0.2, np.nan],
            "whole": pd.array([2**60, None], dtype="Int64"),
            "flag": [True, False],
            "day": pd.to_datetime(["2020-01-31", None]),
            "mixed": [("a", "b"), -3],
            "sparse": pd.arrays.SparseArray([0.0, 1.5], fill_value=0),
        }
    )
    assert read_back(frame)[1:] == [
        ["-0.30000000000000004", str(2**60), "True", "2020-01-31", "a, b", "0"],
        ["", "", "False", "", "-3", "1.5"],
    ]
    assert read_back(frame.head(0)) == [list(frame)]


def test_a_lone_empty_cell_keeps_its_row():
    assert len(pd.read_csv(io.BytesIO(csv_bytes(pd.DataFrame({"a": [1.0, np.nan, 2.0]}))))) == 3


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("=+-@1a ,;\"'\n\r\té"), min_size=1, max_size=5))
def test_text_comes_back_with_at_most_an_apostrophe(texts):
    cells = [row[0] for row in read_back(pd.DataFrame({"text": texts, "n": 1}))[1:]]
    for text, cell in zip(texts, cells, strict=True):
        assert cell in (text, f"'{text}")
        assert not (cell.lstrip().startswith(tuple("=+-@")) and "a" in cell)
