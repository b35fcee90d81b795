"""F1 over labelled spans, counted as the CoNLL evaluation script counts them."""

import re

import numpy as np

from mlexp.core.predictions import Predictions, Truth
from mlexp.errors import listed
from mlexp.registry.metrics.classes import UNTAGGED, f1
from mlexp.registry.metrics.metric import ONE_CLASS_A_ROW, Blocks, Metric

SPAN_TAG = re.compile(r"O|[BIMESLU]([-_].+)?")
"""A token is outside, or it begins, is inside (I, M), ends (E, L) or is all of (S, U) a span."""


def span_keys(tags: np.ndarray, truth: Truth) -> np.ndarray:
    """At each span's first row, a number that tells its last row and its type; elsewhere -1."""
    prefixes = np.array(["O" if name == UNTAGGED else name[:1] for name in truth.names])
    kind = np.unique([name[2:] for name in truth.names], return_inverse=True)[1][tags]
    inside = (prefixes != "O")[tags]
    may_go_on = np.isin(prefixes, ["B", "I", "M"])[tags]
    may_follow = np.isin(prefixes, ["I", "M", "E", "L"])[tags]
    joined = may_go_on[:-1] & may_follow[1:] & (kind[:-1] == kind[1:])
    if truth.sequences is not None:
        joined &= truth.sequences[:-1] == truth.sequences[1:]
    first, last = inside & ~np.append(False, joined), inside & ~np.append(joined, False)
    keys = np.full(len(tags), -1)
    keys[first] = np.flatnonzero(last) * len(truth.names) + kind[first]
    return keys


def span_counts(truth: Truth, predictions: Predictions, blocks: Blocks) -> np.ndarray:
    """The numbers of correct, true and predicted spans in each block."""
    actual, predicted = span_keys(truth.values, truth), span_keys(predictions.values, truth)
    return blocks.add((actual >= 0) & (actual == predicted), actual >= 0, predicted >= 0)


def needs_span_tags(name: str, truth: Truth) -> str | None:
    """Why the metric cannot be used on these tags, if it cannot."""
    if others := [tag for tag in truth.names if not SPAN_TAG.fullmatch(tag)]:
        return f"{name} needs tags such as B-PER, I-PER and O, but there are {listed(others)}. Use accuracy."
    return None


ENTRIES = [
    Metric(
        name="span_f1",
        summary="F1 over whole spans of BIO, BIOES or BMES tags",
        tasks=ONE_CLASS_A_ROW,
        tally=span_counts,
        finish=f1,
        undefined="there are no spans, true or predicted",
        check=needs_span_tags,
    )
]
