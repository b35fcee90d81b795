"""`pandas.read_csv` takes a level such as `NA` or `None` for a gap, and mlexp's reader keeps it.

So a model that was trained through one reader can be asked about rows that came through the other.
"""

from dataclasses import replace
from typing import Any

from mlexp.data.dataset import Dataset
from mlexp.errors import listed
from mlexp.estimators.categories import MISSING, Levels

GAPS = (MISSING, "NA", "None", "N/A", "n/a", "NULL", "null", "NaN", "nan")


def with_gaps_as_trained(dataset: Dataset, features: Any) -> Dataset:
    """A way of writing a gap that the model never saw becomes the one that it did see."""
    encoders = [group.transformer for group in getattr(features, "groups", [])]
    trained = {
        name: levels for one in encoders if isinstance(one, Levels) for name, levels in one.levels_.items()
    }
    respelled = {}
    for name, levels in trained.items():
        known = [gap for gap in GAPS if gap in levels]
        if not known or dataset.types[name] != "category":
            continue
        cells = dataset.frame[name].astype("str").fillna(MISSING)
        if (unseen := cells.isin(set(GAPS).difference(known))).any():
            cells = cells.mask(unseen, known[0])
            respelled[name] = cells.mask(cells == MISSING).astype("category")
    if not respelled:
        return dataset
    note = f"In {listed(respelled)}, gaps and words such as NA are read as they were in training."
    return replace(dataset, frame=dataset.frame.assign(**respelled), notes=[*dataset.notes, note])
