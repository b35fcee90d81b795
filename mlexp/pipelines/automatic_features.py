"""The feature groups that `auto` stands for: what each column type becomes, given what the model needs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from mlexp.config.candidate import Component
from mlexp.core.problem import Problem
from mlexp.extras import why_unavailable
from mlexp.registry.features import text
from mlexp.registry.features.pair import automatic_pairs

MOST_NATIVE_LEVELS = 250
MOST_DENSE_LEVELS = 100
"""Beyond this many levels, a column is target-encoded for all but linear models."""
MOST_DENSE_CELLS = 50_000_000
MOST_DENSE_ITEMS = 300
MOST_PLAIN_WORDS = 500
"""For a model that is meant to be read, whose tests must be on words and not on their mixtures."""
TYPICAL_TERMS_IN_A_TEXT = 200
PLAIN_MEDIA_FEATURES = {"image": "pixels", "sound": "spectrum"}
UNSCALED_WORDING = {"date": "split into date parts", "time_of_day": "as an hour, sines and cosines"}


@dataclass(frozen=True)
class Needs:
    """What the steps and the model ask of their features."""

    scaling: bool = False
    non_negative: bool = False
    dense: bool = False
    prefers_sparse: bool = False
    prefers_counts: bool = False
    native_categories: bool = False
    native_missing: bool = False
    prefers_text_scores: bool = False
    prefers_splines: bool = False
    symbols: bool = False
    plain_words: bool = False
    unlabelled: bool = False

    @property
    def scale(self) -> str:
        """How dense numbers are scaled."""
        if self.non_negative:
            return "minmax"
        return "standard" if self.scaling else "none"


@dataclass(frozen=True)
class Choice:
    """A feature group that was chosen for some columns."""

    name: str
    component: Component
    columns: list[str] = field(default_factory=list)
    how: str = ""
    """In words, for the note on what was chosen."""
    wrapper: str | None = None
    """A class that goes round the transformer."""
    wrapper_parameters: dict[str, Any] = field(default_factory=dict)


def choose(problem: Problem, columns: list[str], needs: Needs) -> list[Choice]:
    """The feature groups for `columns`: one or more for each type that occurs among them."""
    by_type: dict[str, list[str]] = defaultdict(list)
    for name in columns:
        by_type["sparse" if name in problem.sparse_columns else problem.dataset.types[name]].append(name)
    # A model of counts takes numbers as they are only where there is nothing else.
    binned = needs.prefers_counts and len(by_type["number"]) + len(by_type["vector"]) < len(columns)
    if binned:
        by_type["category"] += by_type.pop("ordered", [])
    # A code such as 999 often has a meaning, such as "never", which filling in the median would lose.
    coded = [name for name in by_type["number"] if problem.dataset.missing_codes(name)]
    indicators = Component("mlexp.estimators.numbers.MissingIndicators", {"scale": "none"})
    sparse = Component("numeric", {"scale": "maxabs" if needs.scaling else "none"})
    ranks = Component("ordinal", {"scale": needs.scale, "fill": "median"})
    multi_hot = Component("multi_hot", {"max_categories": None if needs.prefers_sparse else MOST_DENSE_ITEMS})
    choices = [
        _numbers(by_type["number"], needs, binned),
        Choice("missing", indicators, coded, "with an indicator for missing"),
        Choice("sparse", sparse, by_type["sparse"], "sparse"),
        *_categories(problem, by_type["category"], needs),
        Choice("ordered", ranks, by_type["ordered"], "ranked"),
        _amounts("dates", "date", by_type["date"], needs, binned),
        _amounts("times", "time_of_day", by_type["time_of_day"], needs, binned),
        _amounts("vectors", "vector", by_type["vector"], needs, binned),
        Choice("lists", multi_hot, by_type["list"], "multi-hot"),
    ]
    for name in by_type["text"]:
        choices += _text(problem, name, needs)
    choices += [_pair(pair, needs) for pair in automatic_pairs(by_type["text"])]
    for kind, plain in PLAIN_MEDIA_FEATURES.items():
        choices += [_media(name, plain, needs) for name in by_type[kind]]
    return [choice for choice in choices if choice.columns]


def _numbers(columns: list[str], needs: Needs, binned: bool) -> Choice:
    if needs.prefers_splines:
        return Choice("numbers", Component("splines"), columns, "as splines")
    if needs.native_missing:
        unfilled = Component("mlexp.estimators.numbers.UnfilledNumbers", {"scale": "none"})
        return Choice("numbers", unfilled, columns, "as numbers")
    return _amounts("numbers", "numeric", columns, needs, binned)


def _amounts(name: str, feature: str, columns: list[str], needs: Needs, binned: bool) -> Choice:
    """The group for a feature type that gives dense numbers."""
    if binned:
        unscaled = Component(feature, {"scale": "none"})
        return Choice(name, unscaled, columns, "binned", wrapper="mlexp.estimators.numbers.Bins")
    how = UNSCALED_WORDING.get(feature, "as numbers") if needs.scale == "none" else "scaled"
    return Choice(name, Component(feature, {"scale": needs.scale}), columns, how)


def _pair(columns: list[str], needs: Needs) -> Choice:
    choice = _amounts(" & ".join(columns), "pair", columns, needs, binned=needs.prefers_counts)
    return choice if choice.wrapper else replace(choice, how="compared with each other")


def _media(column: str, plain: str, needs: Needs) -> Choice:
    """Plain features are so weak on images and sounds that a network is used wherever one can be run."""
    feature = plain if why_unavailable("deep") else "embeddings"
    component = Component(feature, {"scale": needs.scale}, key=("features",))
    return Choice(f"{column} {feature}", component, [column], f"as {feature}")


def _categories(problem: Problem, columns: list[str], needs: Needs) -> Iterator[Choice]:
    if needs.symbols:
        yield Choice("categories", Component("mlexp.estimators.categories.Levels"), columns, "as symbols")
        return
    most = MOST_NATIVE_LEVELS if needs.native_categories else MOST_DENSE_LEVELS
    many = [name for name in columns if problem.variety(name) > most and not needs.prefers_sparse]
    few = [name for name in columns if name not in many]
    if needs.native_categories:
        yield Choice(
            "categories", Component("mlexp.estimators.categories.NativeCategories"), few, "as categories"
        )
    else:
        cells = len(problem.truth) * sum(problem.variety(name) for name in few)
        sparse = needs.prefers_sparse or cells > MOST_DENSE_CELLS
        yield Choice("categories", Component("one_hot", {"sparse_output": sparse}), few, "one-hot")
    one_target = problem.task.supervised and not problem.truth.several_targets
    if one_target and not needs.unlabelled:
        yield Choice("keys", Component("target_encoding", {"scale": needs.scale}), many, "target-encoded")
    else:
        capped = Component("one_hot", {"max_categories": MOST_DENSE_LEVELS})
        yield Choice("keys", capped, many, f"one-hot over the commonest {MOST_DENSE_LEVELS} levels")


def _text(problem: Problem, column: str, needs: Needs) -> Iterator[Choice]:
    if needs.plain_words:
        words = Component("counts", {"binary": True, "max_features": MOST_PLAIN_WORDS})
        yield Choice(
            f"{column} words", words, [column], f"which of the commonest {MOST_PLAIN_WORDS} words occur"
        )
        return
    rows = len(problem.dataset.parts["train"])
    if needs.prefers_text_scores and not problem.truth.several_targets:
        (words,) = text.automatic(True, problem.characters[column], rows).values()
        wrapper, classes = "mlexp.estimators.text_scores.TextScores", problem.task.role == "classifier"
        how = "as the held-out scores of a linear model on its words"
        yield Choice(f"{column} words", words, [column], how, wrapper, {"classes": classes})
        return
    reduced = needs.dense and not needs.non_negative
    for name, component in text.automatic(
        needs.dense or needs.non_negative, problem.characters[column], rows
    ).items():
        how = f"tf-idf of {name}" + (", reduced by SVD" if reduced else "")
        reducer = "mlexp.estimators.matrices.Reduced" if reduced else None
        yield Choice(f"{column} {name}", component, [column], how, reducer)
