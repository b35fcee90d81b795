"""Tagged sentences for tests."""

from pathlib import Path

import pandas as pd


def tokens(*sentences):
    """A frame from sentences written as `the/D dog/N`."""
    rows = [(*token.rsplit("/", 1), n) for n, sentence in enumerate(sentences) for token in sentence.split()]
    return pd.DataFrame(rows, columns=["form", "tag", "sentence"])


def synthetic(first, last):
    """Some sentences of the example corpus, with their parts of speech."""
    blocks = (Path(__file__).parents[2] / "data/tagged.conll").read_text(encoding="utf-8").split("\n\n")
    sentences = (["/".join(line.split()[:2]) for line in block.splitlines()] for block in blocks[first:last])
    return tokens(*map(" ".join, sentences))
