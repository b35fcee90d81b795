"""The Experiment: a config that has been read, overridden and checked."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from mlexp.config import yaml_io
from mlexp.config.addresses import is_address
from mlexp.config.candidate import CandidateConfig, Recipe
from mlexp.config.choices import Space, Variant
from mlexp.config.datasets import DatasetVariant, expand_datasets
from mlexp.config.names import by_dotted_key, candidate_names, model_type, settings_of, stem
from mlexp.config.overrides import parse_override, split_key, with_value, without_markers
from mlexp.config.recipes import RecipeReader
from mlexp.config.schema import Config, DatasetConfig
from mlexp.config.tuning import TrialPlanner, Tunable, with_main_parameters
from mlexp.config.validation import validated
from mlexp.config.values import interpret, is_frame
from mlexp.errors import Key, UserError

MOST_CANDIDATES = 10_000
"""The limit on candidates, counted over all the data sets."""
MOST_RECIPES = 200_000
"""The limit on candidates times their tuning trials."""

STAND_IN_MODEL = "baseline"
"""Takes the model's place until the data has been read and the default models can be chosen."""

CONFIG_SUFFIXES = (".yaml", ".yml")
_PIPELINE_SECTIONS = ("features", "steps", "model")
_NEEDS_FOLDER = re.compile(r"'([^\W\d]\w*([.:][^\W\d]\w*)+|embeddings|transformer)'")
"""Matches what may refer to a file beside the config: an import path, or a pretrained network."""

type Places = dict[Key, str]
"""Where each key was set: `spam.yaml:9`, or an option."""


@contextmanager
def _located(places: Places) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        if error.key and not error.place:
            enclosing = (error.key[:length] for length in range(len(error.key), -1, -1))
            error.place = next((places[key] for key in enclosing if key in places), "")
        raise


class Experiment:
    """A checked config, which expands into data sets and their candidates."""

    def __init__(self, content: dict[str, Any], places: Places, folder: Path) -> None:
        self._content = content
        self._places = places
        self._config_folder = folder
        with self.located():
            if content.get("dataset") is None:
                validated(Config, content | {"dataset": {}})  # reports a misspelt `dataset` first
                raise UserError(
                    "a config needs this section, as in dataset: {path: data.csv, target: y}.", ("dataset",)
                )
            config = validated(Config, content)
            datasets = Space(config.dataset, "grid", ("dataset",), ("dataset",))
            sections = {name: content.get(name) for name in _PIPELINE_SECTIONS}
            if config.model is None:
                sections["model"] = STAND_IN_MODEL
            self._grid = Space(sections, "grid")
            size = datasets.size * self._grid.size
            if size > MOST_CANDIDATES:
                message = f"the grids make {size:,} candidates, and the limit is {MOST_CANDIDATES:,}."
                raise UserError(f"{message} List fewer values, or use `tune`.", place=places.get((), ""))
            self._dataset_variants = expand_datasets(datasets)
        self.name = config.name or next(iter(self._dataset_variants))
        self.seed = config.seed
        self.revisions = config.revisions
        self.tune = config.tune
        self.evaluation = config.evaluation
        self.analysis = config.analysis
        self.explain: list[str] = list(config.explain)
        self.has_model = config.model is not None
        self.folder = _plugin_folder(config.plugins, folder)
        self._candidates: dict[str, list[CandidateConfig]] | None = None

    def located(self) -> AbstractContextManager[None]:
        """A context in which a UserError with a key is given the place where that key was set."""
        return _located(self._places)

    def datasets(self) -> dict[str, DatasetConfig]:
        """The settings of each data set, by its name."""
        return {name: dataset_variants[0].config for name, dataset_variants in self._dataset_variants.items()}

    def with_model(self, model: Any) -> Experiment:
        """The same experiment with another `model` section."""
        return self.with_section("model", model)

    def with_evaluation(self, **keys: Any) -> Experiment:
        """The same experiment with these keys of `evaluation`. A value of None takes a key away."""
        evaluation = self.evaluation.model_dump(mode="json", exclude_unset=True) | keys
        written = {key: value for key, value in evaluation.items() if value is not None}
        return Experiment(self._content | {"evaluation": written}, self._places, self.folder)

    def with_section(self, name: str, value: Any) -> Experiment:
        """The same experiment with `value` under the top-level key `name`."""
        content = self._content | {name: interpret(value, (name,), self.folder)}
        return Experiment(content, _without(self._places, (name,)), self._config_folder)

    def candidates(self, tunable: Tunable) -> dict[str, list[CandidateConfig]]:
        """The candidates of each data set. The grids are expanded on the first call."""
        if self._candidates is None:
            self._candidates = self._expand(tunable)
        return self._candidates

    def _expand(self, tunable: Tunable) -> dict[str, list[CandidateConfig]]:
        trial_planner = TrialPlanner(tunable, self.evaluation.tuning.trials, self.seed)
        pipelines = []
        room = MOST_RECIPES // sum(map(len, self._dataset_variants.values()))
        with self.located():
            for variant in self._grid:
                # A combination that leaves out every feature group is not a candidate.
                recipes = [
                    recipe for recipe in self._recipes(variant, trial_planner) if recipe.features != {}
                ]
                if recipes:
                    pipelines.append((variant, recipes))
                room -= len(recipes)
                if room < 0:
                    message = f"the candidates have over {MOST_RECIPES:,} trials in all. Try fewer."
                    raise UserError(message, ("evaluation", "tuning", "trials"))
            if not pipelines:
                raise UserError("there is no feature group. Name one, or write `auto`.", ("features",))
        return {
            name: _candidates(dataset_variants, pipelines)
            for name, dataset_variants in self._dataset_variants.items()
        }

    def _recipes(self, variant: Variant, trial_planner: TrialPlanner) -> list[Recipe]:
        sections = variant.value
        try:
            if self.tune:
                sections = sections | {
                    "model": with_main_parameters(sections["model"], trial_planner.tunable)
                }
            trials = trial_planner.variants(sections)
        except UserError as error:
            error.key = variant.written(error.key)
            raise
        return [_recipe(variant, trial) for trial in trials]

    def resolved(self) -> dict[str, Any]:
        """The config with overrides, absolute paths and defaults, which gives the same numbers anywhere."""
        evaluation = self.evaluation.model_dump(mode="json", exclude_unset=True)
        defaults = {"duplicates": self.evaluation.duplicates, "tuning": self.evaluation.tuning.model_dump()}
        content = self._content | {"name": self.name, "evaluation": evaluation | defaults, "seed": self.seed}
        if _NEEDS_FOLDER.search(repr([self._grid.value, self.evaluation.metrics])):
            content["plugins"] = str(self.folder)
        return {key: content[key] for key in Config.model_fields if content.get(key) is not None}


def _recipe(variant: Variant, trial: Variant) -> Recipe:
    reader = RecipeReader(lambda key: variant.written(trial.written(key)))
    return reader.recipe(trial.value, by_dotted_key(settings_of(trial.choices)))


def _candidates(
    dataset_variants: list[DatasetVariant], pipelines: list[tuple[Variant, list[Recipe]]]
) -> list[CandidateConfig]:
    pairs = [(dataset, variant, recipes) for dataset in dataset_variants for variant, recipes in pipelines]
    described = [
        (model_type(variant.value["model"]), settings_of(dataset.choices + variant.choices))
        for dataset, variant, _ in pairs
    ]
    return [
        CandidateConfig(name, dataset.config, recipes, by_dotted_key(settings) | {"model": model})
        for name, (model, settings), (dataset, _, recipes) in zip(
            candidate_names(described), described, pairs, strict=True
        )
    ]


def _plugin_folder(named: str | None, beside: Path) -> Path:
    """The folder to import plug-ins from: the one they came from or, if they are gone, the run's copies."""
    if named is None:
        return beside
    copies = beside / "plugins"
    is_gone = any(not Path(named, file.relative_to(copies)).exists() for file in copies.rglob("*.py"))
    return copies if is_gone else Path(named)


def _without(places: Places, key: Key) -> Places:
    return {other: place for other, place in places.items() if other[: len(key)] != key}


def load_experiment(
    source: Any,
    target: str | Sequence[str] | None = None,
    overrides: Iterable[str] | Mapping[str, Any] = (),
    models: Sequence[Any] = (),
    tune: bool = False,
    race: bool | None = None,
    budget: float | None = None,
) -> Experiment:
    """Read a YAML file, a data file, `sklearn:NAME`, a DataFrame or a dict, and apply the options."""
    content, places, folder = _read(source)
    with _located(places):
        content = {str(name): interpret(value, (name,), folder) for name, value in content.items()}
    for place, dotted, value in _changes(target, overrides, models, tune, race, budget):
        key = split_key(dotted)
        if key[0] not in content:
            places[key[:1]] = place
        with _located({(): place}):
            content = with_value(content, key, _interpret_override(value, key))
        places = _without(places, key) | {key: place}
    return Experiment(content, places, folder)


def _interpret_override(value: Any, key: Key) -> Any:
    if len(key) > 1 and key[-1] in ("grid", "tune") and isinstance(value, list | dict):
        return interpret({key[-1]: value}, without_markers(key[:-1]), Path.cwd())[key[-1]]
    return interpret(value, without_markers(key), Path.cwd())


def _read(source: Any) -> tuple[dict[str, Any], Places, Path]:
    if isinstance(source, Mapping):
        return dict(source), {}, Path.cwd()
    if not is_frame(source) and not isinstance(source, str | os.PathLike):
        raise UserError(f"expected a config, a data file or a DataFrame, not a {type(source).__name__}.")
    if is_frame(source) or is_address(source) or Path(source).suffix.lower() not in CONFIG_SUFFIXES:
        return {"dataset": {"path": source}}, {}, Path.cwd()
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on `~name`)
    document = yaml_io.read(path)
    if not isinstance(document.content, dict):
        raise UserError(
            "a config has keys, such as `dataset:`. `mlexp init DATA` writes one.", place=str(path)
        )
    places = {key: f"{path}:{line}" for key, line in document.lines.items()} | {(): str(path)}
    return {"name": stem(path.name)} | document.content, places, path.absolute().parent


def _changes(
    target: str | Sequence[str] | None,
    overrides: Iterable[str] | Mapping[str, Any],
    models: Sequence[Any],
    tune: bool,
    race: bool | None,
    budget: float | None,
) -> Iterator[tuple[str, str, Any]]:
    """The place, dotted key and value of each option. `--set` comes last, so that it can refine `--model`."""
    if target not in (None, [], ()):
        yield "--target", "dataset.target", target
    if models:
        written = [_parse_model(model) for model in models]
        yield "--model", "model", written[0] if len(written) == 1 else {"grid": written}
    if tune:
        yield "--tune", "tune", True
    if race is not None:
        yield "--race", "evaluation.race", race
    if budget is not None:
        yield "--budget", "evaluation.budget", budget
    if isinstance(overrides, Mapping):
        yield from (("set", dotted, value) for dotted, value in overrides.items())
    else:
        yield from (("--set", *parse_override(text)) for text in overrides)


def _parse_model(model: Any) -> Any:
    return parse_override(f"model={model}")[1] if isinstance(model, str) else model
