"""Sentences of tokens: CoNLL-U, CoNLL, and plain tokenised text to be tagged."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.header import Row, check_distinct, usual_width
from mlexp.data.source import Source
from mlexp.data.table import TOKENS, Rule, Table, blanked, on_lines, trimmed
from mlexp.errors import UserError

Token = tuple[int, int, Row]
"""Its line, the number of its sentence, and its fields."""

SENTENCE = "sentence"
CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
NOT_A_WORD = re.compile(r"\d+[-.]\d+")


def read_conllu(source: Source) -> Table:
    text = source.text()
    if source.like and "\t" not in text:
        return read_plain(text, source)
    tokens = [token for token in _tokens(text, "#") if not NOT_A_WORD.fullmatch(token[2][0])]
    table = _table(tokens, list(CONLLU), source)
    for cells in table.dense:
        # The standard lets an underscore be a word, and nowhere else a value.
        if cells.name not in ("form", "lemma"):
            table.columns[cells.name] = replace(
                cells, values=blanked(cells.values, pc.equal(cells.values, "_"))
            )
    table.rules |= {"id": Rule("id")}
    table.target = ["upos"]
    return table


def read_conll(source: Source) -> Table:
    text, like = source.text(), source.like
    tokens = list(_tokens(text, ("# ", "-DOCSTART-") if "\t" in text else "-DOCSTART-"))
    width = usual_width([row for _, _, row in tokens])
    tokens = [token for token in tokens if len(token[2]) == width or token[2][0] != "#"]
    names = source.reading.columns or ["form", *(f"c{n}" for n in range(2, width)), "tag"][:width]
    if like:
        fitting = [known for known in (like.names, like.inputs) if len(known) - 1 == width]
        is_ragged = any(len(row) != width for _, _, row in tokens)
        if (
            source.suffix not in (".conll", ".iob", ".bio")
            and "\t" not in text
            and (is_ragged or not fitting)
        ):
            return read_plain(text, source)
        names = [name for name in (fitting or [like.names])[0] if name != SENTENCE]
    elif len(names) != width:
        message = f"it names {len(names)} columns, but {source.path.name} has {width}."
        raise UserError(message, (*source.key, "columns"))
    table = _table(tokens, names, source)
    table.target = names[1:][-1:]
    return table


def read_plain(text: str, source: Source) -> Table:
    """For a model of sequences: a sentence on each line, with spaces between its tokens."""
    like = source.like
    assert like and like.sequence
    lines = [(number, line.split()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    tokens = [(line, number, [word]) for number, (line, words) in enumerate(lines, 1) for word in words]
    names = [name for name in like.inputs if name != like.sequence]
    needed = [name for name in names if name in source.named] or names
    table = _table(tokens, ["form" if "form" in names else needed[0]], source, like.sequence)
    table.remarks.append("as plain text with a sentence on each line")
    return table


def _tokens(text: str, comment: str | tuple[str, ...]) -> Iterator[Token]:
    sentence, is_open = 0, False
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.strip(" \t")):
            is_open = False
        elif not line.startswith(comment):
            sentence, is_open = sentence + (not is_open), True
            yield number, sentence, line.split("\t") if "\t" in line else line.split()


def _table(tokens: list[Token], names: list[str], source: Source, sequence: str = SENTENCE) -> Table:
    if not tokens:
        raise source.error("it has no tokens. Export it again.")
    check_distinct([sequence, *names], str(source.path))
    for line, _, row in tokens:
        if len(row) != len(names):
            raise source.error(
                f"this line has {len(row)} fields, not {len(names)}. Correct or remove it.", line
            )
    lines, sentences, rows = zip(*tokens, strict=True)
    arrays = {sequence: pa.array(sentences).cast(pa.string())}
    arrays |= {
        name: trimmed(pa.array(cells)) for name, cells in zip(names, zip(*rows, strict=True), strict=True)
    }
    table = Table.of(
        arrays, on_lines(source.path, lines), sequence=sequence, rules=dict.fromkeys(names, TOKENS)
    )
    table.remarks.append(f"{sentences[-1]:,} sentence{'s' * (sentences[-1] > 1)}")
    return table
