"""Finding the columns that a config names."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase

from mlexp.errors import Key, UserError, listed, no_such

WORD = re.compile(r"[^\W_]+")
LEAST_LIKENESS_OF_NAMES, LEAST_LIKENESS_OF_WORDS = 0.8, 0.65
LONG_NAME = 20


def with_plain_i(text: str) -> str:
    """Ready for lower-casing, which would turn the Turkish `İ` into an `i` with a second dot."""
    return text.replace("İ", "I").replace("I\u0307", "I").replace("i\u0307", "i")


def folded(text: str) -> str:
    """`text` without the differences that a reader does not see or mean: case, spacing, accent encoding."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def match_column(name: str, columns: Collection[str]) -> str | None:
    """The column called `name`; failing that, the only one that differs just in case or spaces."""
    if name in columns:
        return name
    wanted = _squeezed(name)
    alike = [column for column in columns if _squeezed(column) == wanted]
    return alike[0] if len(alike) == 1 else None


def find_column(name: str, columns: Collection[str], key: Key = ()) -> str:
    """As `match_column`, but no match is an error at `key`."""
    found = match_column(name, columns)
    if found is None:
        raise _no_such_column(name, columns, key)
    return found


def _no_such_column(name: str, columns: Collection[str], key: Key) -> UserError:
    """Where the headers are whole questions, people give one word of them, such as `satisfied`."""
    wanted = folded(name)
    is_misspelt = get_close_matches(wanted, map(folded, columns), n=1, cutoff=LEAST_LIKENESS_OF_NAMES)
    words = {column: WORD.findall(folded(column)) for column in columns}
    similar = get_close_matches(wanted, set().union(*words.values()), n=1, cutoff=LEAST_LIKENESS_OF_WORDS)
    part = wanted
    found = [column for column in columns if re.search(rf"(?<!\w){re.escape(part)}", folded(column))]
    if not found and similar:
        part = similar[0]
        found = [column for column in columns if part in words[column]]
    if is_misspelt or not found:
        return no_such("column", name, columns, key)
    if len(found) > 1:
        return UserError(f"there is no column {name!r}. Did you mean one of {listed(map(repr, found))}?", key)
    message = f"there is no column {name!r}. Did you mean {found[0]!r}?"
    if len(found[0]) > LONG_NAME and WORD.fullmatch(part) and match_columns(f"*{part}*", columns) == found:
        message += f' Write it in quotes, or as the pattern "*{part}*".'
    return UserError(message, key)


def match_columns(pattern: str, columns: Collection[str]) -> list[str]:
    """The columns that a name, a `first..last` range or a glob stands for. A real name wins."""
    if (found := match_column(pattern, columns)) is not None:
        return [found]
    first, _, last = (match_column(end, columns) for end in pattern.partition(".."))
    if ".." in pattern and first is not None and last is not None:
        order = list(columns)
        return order[order.index(first) : order.index(last) + 1]
    # Surveys have headers such as `Rate it [Price]`, so brackets are first taken as they are written.
    for glob in dict.fromkeys([pattern.replace("[", "[[]"), pattern]):
        matches = [column for column in columns if fnmatchcase(column, glob)]
        matches = matches or [column for column in columns if fnmatchcase(folded(column), folded(glob))]
        if matches:
            return matches
    return []


def find_columns(patterns: Iterable[str], columns: Collection[str], key: Key = ()) -> list[str]:
    """As `match_columns` for each pattern, without repeats. A pattern without a match is an error."""
    found: list[str] = []
    for pattern in patterns:
        if not (matches := match_columns(pattern, columns)):
            for end in pattern.split("..", 1):
                find_column(end, columns, key)
            raise UserError(f"{pattern!r} runs backwards. Put the earlier column first.", key)
        found += matches
    return list(dict.fromkeys(found))


def _squeezed(name: str) -> str:
    return folded(with_plain_i(name)).replace(" ", "")
