"""A recipe's feature groups, as the first step of its pipeline."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import joblib
from sklearn.base import clone

from mlexp.config.candidate import Component
from mlexp.core.problem import Problem
from mlexp.data.names import find_columns, match_column
from mlexp.errors import UserError, listed
from mlexp.estimators.groups import FeatureGroups, Group
from mlexp.pipelines.automatic_features import TYPICAL_TERMS_IN_A_TEXT, Choice, Needs, choose
from mlexp.pipelines.estimator_factory import Maker, signature
from mlexp.registry.entries import Call, Context, Feature, Output
from mlexp.registry.features import FEATURES
from mlexp.registry.lookup import find_entry, is_import_path

GROUP_OPTIONS = ("columns", "weight")


@dataclass
class Grouping:
    """Builds the groups, and keeps what later steps need to know of them."""

    problem: Problem
    maker: Maker
    needs: Needs
    skipped: tuple[str, ...] = ()
    """Columns that the features go without, to see what they are worth."""
    groups: list[tuple[str, Group]] = field(default_factory=list)
    outputs: set[Output] = field(default_factory=set)
    chosen: list[Choice] = field(default_factory=list)
    indicators: dict[str, int] = field(default_factory=dict)
    """The number of features from each one-hot column."""
    texts: list[str] = field(default_factory=list)
    wide_groups: list[Group] = field(default_factory=list)
    """Those of `texts`."""
    supervised: bool = False

    def build(self, components: dict[str, Component] | None) -> FeatureGroups:
        components = components or {"auto": Component("auto", key=("features",))}
        named = {column for component in components.values() for column in self.listed_columns(component)}
        for name, component in components.items():
            entry = find_entry("features", component)
            if entry is FEATURES["auto"]:
                self.add_automatic(component, named)
            else:
                self.add(Choice(name, component, self.columns_for(component, entry)), entry)
        # scikit-learn reserves a double underscore in names.
        return FeatureGroups([(name.replace("__", "_"), group) for name, group in self.groups])

    def add_automatic(self, component: Component, named: set[str]) -> None:
        for name in component.parameters.keys() - GROUP_OPTIONS:
            raise UserError("auto takes only `columns` and `weight`.", (*component.key, name))
        for choice in self.automatic_choices(component, named):
            weight = component.parameters.get("weight", 1) * choice.component.parameters.get("weight", 1)
            inner = replace(choice.component, parameters=choice.component.parameters | {"weight": weight})
            self.add(replace(choice, component=inner), find_entry("features", inner))
            self.chosen.append(choice)

    def automatic_choices(self, component: Component, named: set[str]) -> Iterator[Choice]:
        problem = self.problem
        if problem.task.features and not self.listed_columns(component):
            for name, inner in problem.task.features(problem.dataset).items():
                yield Choice(name, inner, self.columns_for(inner, find_entry("features", inner)), inner.type)
            return
        barred = {*named, *self.skipped}
        columns = self.listed_columns(component) or [name for name in problem.columns if name not in barred]
        self.check_types(columns, component, FEATURES["auto"])
        if not columns and not named:
            reasons = "".join(f" {name!r} {reason}." for name, reason in problem.left_out.items())
            raise UserError(f"no column is left to make features from.{reasons}", component.key)
        yield from choose(problem, columns, self.needs)

    def listed_columns(self, component: Component) -> list[str]:
        dataset, key = self.problem.dataset, (*component.key, "columns")
        patterns = column_patterns(component)
        columns = find_columns(patterns, dataset.types, key)
        named = {match_column(pattern, dataset.types) for pattern in patterns}
        if targets := named.intersection(dataset.target):
            raise UserError(f"{targets.pop()!r} is the target, and cannot be a feature.", key)
        # A range or a glob passes over the columns that have a role.
        allowed = named.union(dataset.inputs)
        if columns and not allowed.intersection(columns):
            raise UserError("these columns all have a role, such as the target's, or are ignored.", key)
        return [name for name in columns if name in allowed]

    def columns_for(self, component: Component, entry: Feature) -> list[str]:
        if columns := self.listed_columns(component):
            self.check_types(columns, component, entry)
            return columns
        types = self.problem.dataset.types
        if self.problem.task.features:
            # The other columns of a tagged corpus are gold annotation.
            defaults = self.problem.task.features(self.problem.dataset).values()
            return list(dict.fromkeys(name for group in defaults for name in self.listed_columns(group)))
        usual = entry.takes if is_import_path(component.type) else entry.usually_takes or entry.takes[:1]
        if usual in [("ordered",), ("category",)]:
            usual = ("category", "ordered")
        if not (columns := [name for name in self.problem.columns if types[name] in usual]):
            message = f"there is no {usual[0]} column for {component.type}. Name its `columns`."
            raise UserError(message, component.key)
        return columns

    def check_types(self, columns: list[str], component: Component, entry: Feature) -> None:
        types = self.problem.dataset.types
        for name in columns:
            if types[name] not in entry.takes:
                raise UserError(
                    f"{component.type} reads {entry.takes[0]} columns, and {name!r} is {types[name]}. "
                    "Use another feature type, or set the column's type under dataset.types.",
                    (*component.key, "columns"),
                )

    def add(self, choice: Choice, entry: Feature) -> None:
        choice = replace(choice, columns=[name for name in choice.columns if name not in self.skipped])
        if self.skipped and not choice.columns:
            return
        component = choice.component
        weight = component.parameters.get("weight", 1)
        if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 < weight < float("inf"):
            raise UserError(f"a weight is a number above 0, not {weight!r}.", (*component.key, "weight"))
        kind = self.maker.load(entry.transformer, component.key)
        per_column = entry.per_column or hasattr(kind, "build_analyzer")
        earlier = len(self.groups)
        for columns in [[name] for name in choice.columns] if per_column else [choice.columns]:
            transformer = self.transformer(choice, entry, kind, columns)
            name = f"{choice.name} {columns[0]}" if per_column and len(choice.columns) > 1 else choice.name
            while name in dict(self.groups) or name in signature(FeatureGroups):
                name += "'"
            in_sequence = entry.in_sequence or getattr(transformer, "in_sequence", False)
            read = [*columns, self.sequence(component)] if in_sequence else columns
            prefix = f"{columns[0]}: " if per_column else ""
            self.groups.append((name, Group(transformer, read, weight, prefix)))
        self.note(choice, entry, kind, [group for _, group in self.groups[earlier:]])

    def transformer(self, choice: Choice, entry: Feature, kind: type, columns: list[str]) -> Any:
        key = choice.component.key
        call = Call(entry.transformer, {**entry.defaults, **choice.component.parameters})
        call = call.without(*GROUP_OPTIONS)
        if self.needs.symbols and "symbols" in signature(kind):
            call = call.with_defaults(symbols=True)
        if entry.adapt:
            context = Context(self.problem, key, columns=tuple(columns), folder=self.maker.folder)
            call = entry.adapt(call, context)
        transformer = self.maker.make(call, key, (*entry.options, *GROUP_OPTIONS))
        if not choice.wrapper:
            return transformer
        return self.maker.make(
            Call(choice.wrapper, {"transformer": transformer, **choice.wrapper_parameters}), key
        )

    def sequence(self, component: Component) -> str:
        if (sequence := self.problem.dataset.sequence) is None:
            raise UserError(
                f"{component.type} needs `dataset.sequence`, the column of sentences.", component.key
            )
        return sequence

    def note(self, choice: Choice, entry: Feature, kind: type, groups: list[Group]) -> None:
        self.supervised |= entry.supervised
        vectoriser = hasattr(kind, "build_analyzer")
        if choice.wrapper:
            self.outputs.add("counts" if choice.how == "binned" else "continuous")
            return
        sparse = choice.columns[0] in self.problem.sparse_columns
        self.outputs.add("counts" if vectoriser else entry.output)
        if entry.output == "counts" or vectoriser or sparse:
            self.texts += choice.columns
            self.wide_groups += groups
        elif entry is FEATURES["one_hot"]:
            most = choice.component.parameters.get("max_categories") or len(self.problem.truth)
            self.indicators |= {name: min(most, self.problem.variety(name)) for name in choice.columns}

    @property
    def output(self) -> Output:
        if "continuous" in self.outputs:
            return "continuous"
        if "counts" in self.outputs or (self.chosen and self.needs.prefers_counts):
            return "counts"
        return "binary"

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for _, group in self.groups for name in group.columns))

    @property
    def width(self) -> int:
        """Roughly how many values a row has."""
        texts = min(len(self.texts), 3) * TYPICAL_TERMS_IN_A_TEXT
        values = sum(map(self.problem.dataset.width, self.columns)) - len(self.texts)
        return values + texts + sum(min(levels, 100) for levels in self.indicators.values())

    def count(self) -> int:
        """How many features the training file gives. Nothing that is learned here reaches a model."""
        plain = [name for name in self.columns if name not in self.texts and name not in self.indicators]
        values = sum(map(self.problem.dataset.width, plain))
        return values + sum(self.indicators.values()) + sum(map(self.count_of, self.wide_groups))

    def count_of(self, group: Group) -> int:
        problem, key = self.problem, (*group.columns, joblib.hash(group.transformer))
        if group.columns[0] in problem.sparse_columns:
            return len(group.columns)
        if key not in problem.feature_counts:
            rows = problem.dataset.parts["train"]
            rows = rows[problem.truth.known[rows]] if problem.task.supervised else rows
            frame, y = problem.dataset.frame[group.columns].iloc[rows], problem.truth.values[rows]
            try:
                with warnings.catch_warnings(action="ignore"):
                    problem.feature_counts[key] = clone(group).fit_transform(frame, y).shape[1]
            except Exception:
                # Each fit then meets the error itself, and reports it.
                logging.getLogger(__name__).debug("Counting features failed.", exc_info=True)
                problem.feature_counts[key] = 0
        return problem.feature_counts[key]

    @property
    def widest(self) -> str:
        """The columns that make the matrix wide, for messages."""
        names = self.texts or sorted(self.indicators, key=self.indicators.__getitem__)[-1:] or self.columns
        return f"the features of {listed(map(repr, dict.fromkeys(names)), 3)}"


def column_patterns(component: Component) -> list[str]:
    """The names, ranges and globs under the component's `columns`."""
    written = component.parameters.get("columns")
    if written is None:
        return []
    return [str(name) for name in written] if isinstance(written, list) else [str(written)]
