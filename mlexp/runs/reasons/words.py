"""The effects of words: those of a text, and a tagged word's neighbours."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlexp.data.dataset import Dataset
from mlexp.estimators.groups import FeatureGroups
from mlexp.estimators.text import Counts
from mlexp.estimators.tokens import strings_of, token_finder
from mlexp.runs.reasons.outputs import Outputs

type Effects = dict[str, float]

MOST_WORDS = 30
"""How many words of a long text are tried."""
CHARACTERS_AT_ONCE = 2_000_000
CELLS_AT_ONCE = 2_000_000
WINDOW = 5
UNKNOWN_WORD = "\N{REPLACEMENT CHARACTER}"

_find_words = token_finder(punctuation=True, split_unspaced=True)


def word_effects(outputs: Outputs, rows: pd.DataFrame, name: str, chosen: np.ndarray) -> list[Effects]:
    """For each row, what each word of its text `name` adds to the `chosen` output."""
    first = next(iter(outputs.saved.transformers), None)
    if outputs.is_linear and isinstance(first, FeatureGroups):
        readers = [group.transformer for group in first.groups if name in group.columns]
        if all(isinstance(reader, Counts) for reader in readers):
            return _by_weight(outputs, first, rows, name, chosen)
    return _by_deletion(outputs, rows, name, chosen)


def shared_out(total: float, effects: Effects) -> Effects:
    """The words' effects, adjusted in proportion to their sizes so that they add up to their text's."""
    size, shortfall = sum(map(abs, effects.values())), total - sum(effects.values())
    return {word: effect + shortfall * abs(effect) / size for word, effect in effects.items() if effect}


def _by_weight(
    outputs: Outputs, groups: FeatureGroups, rows: pd.DataFrame, name: str, chosen: np.ndarray
) -> list[Effects]:
    """In a linear model, a term's effect is its value times its weight."""
    terms: list[str | None] = []
    are_characters: list[bool] = []
    for group in groups.groups:
        if name in group.columns:
            terms += list(group.transformer.get_feature_names_out())
        else:
            terms += [None] * group.transform(rows.iloc[:1]).shape[1]
        analyzer = getattr(group.transformer, "analyzer", "word")
        are_characters += [analyzer != "word"] * (len(terms) - len(are_characters))
    features = sparse.coo_matrix(groups.transform(rows))
    is_term = pd.notna(np.array(terms, dtype=object))[features.col]
    owners, positions, values = features.row[is_term], features.col[is_term], features.data[is_term]

    def outputs_of(matrix: Any) -> np.ndarray:
        matrix = matrix if groups.sparse_output_ else matrix.toarray()
        for transformer in outputs.saved.transformers[1:]:
            matrix = transformer.transform(matrix)
        return outputs.of_features(matrix)

    intercept = outputs_of(sparse.csr_matrix((1, len(terms))))[0]
    used, inverse = np.unique(positions, return_inverse=True)
    # Later steps may make the matrix dense.
    is_sparse = groups.sparse_output_ and len(outputs.saved.transformers) == 1
    size = len(terms) if is_sparse else max(1, CELLS_AT_ONCE // len(terms))
    step = 0.01 if outputs.is_clipped else 1.0  # a whole unit could reach the bound
    units = step * sparse.identity(len(terms), format="csr")[used]
    weights = np.zeros((len(used), len(intercept)))
    for start in range(0, len(used), size):
        weights[start : start + size] = (outputs_of(units[start : start + size]) - intercept) / step
    effects: list[Effects] = [defaultdict(float) for _ in range(len(rows))]
    of_characters: list[Effects] = [defaultdict(float) for _ in range(len(rows))]
    amounts = values * weights[inverse, chosen[owners]]
    for row, position, amount in zip(owners.tolist(), positions.tolist(), amounts.tolist(), strict=True):
        (of_characters if are_characters[position] else effects)[row][str(terms[position])] += amount
    for text, of_words, of_runs in zip(strings_of(rows[name]), effects, of_characters, strict=True):
        for word, amount in _credited_to_words(of_runs, text):
            of_words[word] += amount
    return effects


def _credited_to_words(effects: Effects, text: str) -> Iterator[tuple[str, float]]:
    """The effect of each run of characters, shared among the words in which it lies."""
    if not effects:
        return
    text = f" {' '.join(text.split())} "
    word_at = [word for word, piece in _in_pieces(text) for _ in piece]
    lowered = "".join(character.lower()[0] for character in text)  # keeps each character's position
    for run, effect in effects.items():
        searched = text if run != run.lower() else lowered
        middle = len(run) - len(run.lstrip()) + (len(run.strip()) - 1) // 2
        words, start = [], -1
        while (start := searched.find(run, start + 1)) >= 0:
            words.append(word_at[start + middle] or word_at[start + middle - 1])
        words = [word for word in words if word]
        yield from ((word, effect / len(words)) for word in words)


def _by_deletion(outputs: Outputs, rows: pd.DataFrame, name: str, chosen: np.ndarray) -> list[Effects]:
    """A word's effect is what the output loses when the word is deleted wherever it occurs."""
    texts = strings_of(rows[name])
    whole = outputs.of_rows(rows, chosen)
    effects: list[Effects] = [{} for _ in texts]
    pending: list[tuple[int, str, str]] = []
    size = 0
    for row, text in enumerate(texts):
        pieces = _in_pieces(text)
        words = list(dict.fromkeys(word for word, _ in pieces if word))
        if len(words) > MOST_WORDS:
            words = _strongest(words, outputs, rows.iloc[[row]], name, chosen[row])
        for word in words:
            pending.append((row, word, "".join(piece for own, piece in pieces if own != word)))
            size += len(text) + 100
        if pending and (size > CHARACTERS_AT_ONCE or row == len(texts) - 1):
            owners = np.array([owner for owner, _, _ in pending])
            without = outputs.of_rows(
                _with_texts(rows, owners, name, [one[2] for one in pending]), chosen[owners]
            )
            for (owner, word, _), output in zip(pending, without, strict=True):
                effects[owner][word] = whole[owner] - output
            pending, size = [], 0
    return effects


def _in_pieces(text: str) -> list[tuple[str, str]]:
    """The whole text as words and the gaps between them. Each comes after its word in lower case, if any."""
    pieces, end = [], 0
    for word in _find_words(text):
        start = text.index(word, end)
        pieces += [("", text[end:start]), (word.lower(), word)]
        end = start + len(word)
    return [*pieces, ("", text[end:])]


def _strongest(words: list[str], outputs: Outputs, row: pd.DataFrame, name: str, chosen: int) -> list[str]:
    """The words that move the output most when each is the whole text."""
    alone = _with_texts(row, np.zeros(len(words) + 1, dtype=int), name, ["", *words])
    empty, *others = outputs.of_rows(alone, np.full(len(alone), chosen))
    return [words[at] for at in np.argsort(-np.abs(np.array(others) - empty), kind="stable")[:MOST_WORDS]]


def _with_texts(rows: pd.DataFrame, positions: np.ndarray, name: str, texts: list[str]) -> pd.DataFrame:
    return rows.iloc[positions].reset_index(drop=True).assign(**{name: pd.array(texts, dtype="str")})


def neighbour_effects(
    outputs: Outputs, dataset: Dataset, chosen: np.ndarray
) -> tuple[np.ndarray, list[Effects]]:
    """For a tagger, each token's base value, and the effects of the token and of the two on either side.

    Every fifth token is hidden at once, so a few passes over the sentences explain all their tokens.
    """
    assert dataset.sequence and dataset.word_column
    rows = dataset.frame.drop(columns=dataset.target)
    sentences = rows.groupby(dataset.sequence, observed=True)
    phases = sentences.cumcount().to_numpy() % WINDOW
    inputs = [name for name in outputs.saved.manifest["columns"] if name != dataset.sequence]

    def with_only(shown: range) -> np.ndarray:
        hidden = ~np.isin(phases, shown)
        columns = {name: _hiding(rows[name], hidden) for name in inputs}
        return outputs.of_rows(rows.assign(**columns), chosen)

    base = with_only(range(0))
    forward = np.diff([base] + [with_only(range(n + 1)) for n in range(WINDOW)], axis=0)
    backward = -np.diff([with_only(range(n, WINDOW)) for n in range(WINDOW)] + [base], axis=0)
    by_phase = (forward + backward) / 2
    effects: list[Effects] = [{} for _ in range(len(rows))]
    for offset in range(-(WINDOW // 2), WINDOW // 2 + 1):
        amounts = by_phase[(phases + offset) % WINDOW, np.arange(len(rows))]
        for row, word in enumerate(sentences[dataset.word_column].shift(-offset)):
            if isinstance(word, str):
                effects[row][f"{word} [{offset:+}]" if offset else word] = amounts[row]
    return base, effects


def _hiding(column: pd.Series, hidden: np.ndarray) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("str").mask(hidden, UNKNOWN_WORD).astype("category")
    return column if column.dtype == object else column.mask(hidden)
