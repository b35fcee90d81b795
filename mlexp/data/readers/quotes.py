"""Whether the quote marks of delimited text enclose cells. A mark that does not would swallow rows."""

import numpy as np
import pyarrow.compute as pc

from mlexp.data.readers.dialect import Dialect
from mlexp.data.text import Text
from mlexp.data.threads import side_by_side

BYTES_PER_PIECE = 2**20


def pair_up(text: Text, dialect: Dialect, *, padded: bool = True, across_lines: bool = True) -> bool:
    """Whether each cell that opens with a quote ends with one."""
    if not dialect.quote:
        return True
    separator, quote = (rf"\x{{{ord(mark):x}}}" for mark in (dialect.separator, dialect.quote))
    padding = " *" if padded else ""
    barred = "" if across_lines else r"\r\n"
    inside = rf"[^{quote}\\]|\\." if dialect.escape else rf"[^{quote}{barred}]"
    quoted = rf"{padding}{quote}(?:{inside}|{quote}{quote})*{quote}{padding}"
    cell = rf"(?:{quoted}| *(?:[^ {quote}{separator}\r\n][^{separator}\r\n]*)?)"
    return pc.match_substring_regex(text.as_cell(), rf"(?s)^(?:{cell}[{separator}\r\n])*{cell}$")[0].as_py()


def are_tidy(text: Text, dialect: Dialect) -> bool:
    """Whether they pair up on each line, unpadded. So a file can be checked in pieces of whole lines."""

    def is_tidy(piece: Text) -> bool:
        return _only_enclose(piece, dialect) or pair_up(piece, dialect, padded=False, across_lines=False)

    pieces = text.pieces(BYTES_PER_PIECE)
    return all(side_by_side(is_tidy, pieces, len(pieces) > 2))


def _only_enclose(text: Text, dialect: Dialect) -> bool:
    """The usual case, in a third of the time: the marks open and close by turns, at the edges of cells."""
    if not dialect.quote or not (marks := f"{dialect.quote}{dialect.separator}\r\n").isascii():
        return False
    content = np.frombuffer(text.content, np.uint8)
    quotes = np.flatnonzero(content == ord(dialect.quote))
    if len(quotes) == 0 or len(quotes) % 2:
        return len(quotes) == 0
    is_edge = np.isin(np.arange(256), list(marks.encode()), kind="table")
    outside = content.take(quotes.reshape(-1, 2) + np.array([-1, 1]), mode="clip")
    lowest_inside = np.minimum.reduceat(content, quotes)[::2]
    return bool(is_edge.take(outside).all() and lowest_inside.min() > ord("\r"))
