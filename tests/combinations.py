"""Configs drawn from the registries, on small awkward tables. A seed gives the same case every time."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from mlexp.extras import why_unavailable
from mlexp.registry.features import FEATURES
from mlexp.registry.metrics import METRICS
from mlexp.registry.models import MODELS
from mlexp.registry.steps import STEPS
from mlexp.registry.tasks import TASKS
from tests.media_files import blotches, tone
from tests.tables import houses

TYPES = {"size": "number", "age": "number", "district": "category", "agent": "category"}
TYPES |= {"sold": "date", "advert": "text", "extras": "list"}
RARER_TYPES = {"review": "text", "opens": "time_of_day", "state": "ordered", "plan": "vector"}
RARER_TYPES |= {"photo": "image", "doorbell": "sound"}
STATES = ["poor", "fair", "good"]
MEDIA_FILES = 120
STREAM_MODELS = ["sgd", "mlp", "naive_bayes", "perceptron"]
ODD_NAMES = ["a__b", "größe (m²)", "$x^2$", "model", "prediction", "row", "fold", "0", "<b>", "=1", "a: b"]
TAGGERS = ["tagger", "hmm", "most_frequent_tag"]
WEIGH_CLASSES = ["logistic_regression", "svm", "linear_svm", "decision_tree", "random_forest", "sgd", "ridge"]
EXPLANATIONS = ["permutation_importance", "partial_dependence", "regularization_path", "decision_boundary"]
QUICKER = {
    "random_forest": {"n_estimators": 5},
    "extra_trees": {"n_estimators": 5},
    "lightgbm": {"max_rounds": 10},
    "xgboost": {"max_rounds": 10},
    "catboost": {"max_rounds": 10},
    "network": {"epochs": 2},
    "genetic_program": {"population_size": 20, "generations": 2},
    "gradient_boosting": {"max_iter": 4},
    "adaboost": {"n_estimators": 4},
    "bagging": {"n_estimators": 3},
    "mlp": {"hidden_layer_sizes": [4], "max_iter": 10},
    "kmeans": {"n_init": 1},
    "autoencoder": {"max_iter": 10},
    "nmf": {"max_iter": 20},
    "rbm": {"n_components": 8, "n_iter": 2},
    "hashing": {"n_features": 64},
    "rfe": {"step": 0.3},
    "select_from_model": {"estimator": {"type": "extra_trees", "n_estimators": 5}},
    "forward_selection": {"n_features_to_select": 1},
}


def write_media(folder):
    """The files that the columns of images and sounds name."""
    for number in range(MEDIA_FILES):
        blotches(number, size=(12, 12)).save(folder / f"{number}.png")
        soundfile.write(folder / f"{number}.wav", tone(number, 200 + 5 * number, seconds=0.1), 8000)
    return folder


def installed(registry):
    """The entries that can run here, without a pretrained network."""
    return {
        name: entry
        for name, entry in registry.items()
        if entry.extra is None or (entry.extra != "deep" and not why_unavailable(entry.extra))
    }


@dataclass
class Case:
    verb: str
    config: dict
    new_rows: pd.DataFrame
    predict_options: dict
    exports: bool
    on_cluster: bool
    submitted: list
    """For `score`, the predictions."""

    def __str__(self):
        dataset = {
            key: f"{len(value)} rows of {list(value)}" if isinstance(value, pd.DataFrame) else value
            for key, value in self.config["dataset"].items()
        }
        return f"{self.verb} {self.config | {'dataset': dataset}}, then {self.predict_options}"


@dataclass
class Drawer:
    seed: int
    media: Path
    names: dict = field(default_factory=dict)
    """The input columns of `houses` that this case has, and what it calls them."""
    classes: list = field(default_factory=list)
    """The target's values, the rarest first."""

    def __post_init__(self):
        self.random, self.numbers = random.Random(self.seed), np.random.default_rng(self.seed)
        self.task = TASKS[self.pick(*list(TASKS) * 2, *["classification"] * 10, *["regression"] * 5)]
        self.verb = self.pick("analyze", "score", *["train", "train", "crossval"] * 2, *["compare"] * 8)
        if self.task.predicts == "text":
            self.verb = "score"
        self.has_one_target = self.task.predicts in ("class", "number") and not self.task.in_sequences
        self.streams = self.has_one_target and self.chance(0.08)
        self.hidden = self.pick("group", "time", *[None] * 6)
        """A structure that the rows have, and the config does not name."""

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def some(self, choices, most):
        choices = list(choices)
        return self.random.sample(choices, self.random.randint(1, min(most, len(choices))))

    def maybe(self, share, **settings):
        return settings if self.chance(share) else {}

    def case(self):
        rows = 70 if self.hidden else self.pick(8, 14, 25, 40, 40, 70, 70)
        frame, roles = self.table(rows + 24)
        train, dev, test = frame[:rows], frame[rows : rows + 12], frame[rows + 12 :]
        targets = roles.get("target", [])
        config = {"dataset": {"path": train, **roles}, "seed": self.seed}
        if self.verb == "score":
            config["evaluation"] = self.metrics() | self.costs()
        else:
            config["dataset"] |= self.maybe(0.1, dev=dev)
            config["dataset"] |= self.maybe(0.2, test=self.pick(test, test.drop(columns=targets)))
            config["evaluation"] = self.evaluation(config["dataset"], rows)
            config |= self.pipeline()
        return Case(
            verb=self.verb,
            config=config,
            new_rows=frame[rows:].drop(columns=targets),
            predict_options=self.predict_options(),
            exports=self.chance(0.3),
            on_cluster=self.verb != "score" and self.chance(0.1),
            submitted=[
                train[targets].dropna().sample(rows, replace=True, random_state=seed, ignore_index=True)
                for seed in range(2 * (self.verb == "score"))
            ],
        )

    def pipeline(self):
        sections = self.maybe(0.35, features=self.features()) | self.maybe(0.35, steps=self.steps())
        sections |= self.maybe(0.2, explain=self.some(EXPLANATIONS, 3))
        if self.chance(0.03):
            return sections
        models = [self.model() for _ in range(self.pick(1, 2, 3) if self.verb == "compare" else 1)]
        if len(models) > 1 and self.has_one_target and not self.streams and self.chance(0.4):
            models.append("ensemble")
        sections |= self.maybe(0.04 * self.task.supervised, tune=True)
        return sections | {"model": {"grid": models} if len(models) > 1 else models[0]}

    def predict_options(self):
        return {
            **self.maybe(0.6, interval=self.pick(0.5, 0.8)),
            **self.maybe(0.25, explain=2),
            **self.maybe(0.2 * (self.task.predicts == "class"), top=2),
            **self.maybe(0.15, least_sure=3),
        }

    def houses(self, rows):
        """With a column of every type, and with the hidden structure."""
        whole = houses(rows, self.seed)
        if self.hidden == "group":
            alike = ["price", "band", "size", "district"]
            whole[alike] = whole[alike].iloc[np.arange(rows) // 3].reset_index(drop=True)
            whole["size"] += self.numbers.normal(0, 1, rows).round(2)
        if self.hidden == "time":
            whole["price"] = (50_000 + 2_000 * self.numbers.normal(size=rows).cumsum()).round(2)
            whole["band"] = np.where(np.arange(rows) // 9 % 2, "dear", "cheap")
        return whole.assign(
            review=houses(rows, self.seed + 1)["advert"],
            opens=[f"{minute // 60:02}:{minute % 60:02}" for minute in self.numbers.integers(0, 1440, rows)],
            state=self.numbers.choice(STATES, rows),
            plan=self.numbers.normal(size=(rows, 4)).tolist(),
            photo=[str(self.media / f"{row}.png") for row in range(rows)],
            doorbell=[str(self.media / f"{row}.wav") for row in range(rows)],
        )

    def table(self, rows):
        whole = self.houses(rows)
        kept = self.some(TYPES, 5) + (self.some(RARER_TYPES, 2) if self.chance(0.35) else [])
        kept += ["advert"] * ("review" in kept)
        kept = list(dict.fromkeys(["district"] * self.task.in_sequences + kept))
        odd = self.random.sample(ODD_NAMES, len(kept) + 1)
        self.names = {name: odd.pop() if self.chance(0.2) else name for name in kept}
        targets = self.targets(whole, odd.pop() if self.chance(0.2) else "outcome")
        frame = self.spoiled(whole[kept].rename(columns=self.names).assign(**targets), list(targets))
        roles = {"target": list(targets)} if targets else {}
        if targets:
            self.classes = list(
                frame[roles["target"][0]][:-24].dropna().astype("str").value_counts().index[::-1]
            )
        if self.task.predicts != "text":
            roles |= self.maybe(0.3 if self.task.supervised else 1, task=self.task.family)
        if "state" in kept:
            roles["types"] = {self.names["state"]: STATES}
        frame["street"] = [f"s{number}" for number in self.numbers.integers(0, self.pick(3, 6, 15), rows)]
        frame["count"] = self.numbers.choice(self.pick([1, 2, 3], [0, 1, 2.5]), rows)
        frame["day"] = self.numbers.integers(0, rows, rows)
        frame["sentence"] = np.arange(rows) // 4
        frame["part"] = np.arange(rows) // 4 % 3
        if self.hidden == "group":
            frame["owner"] = [f"owner {row // 3}" for row in range(rows)]
        elif self.hidden == "time":
            frame["listed on"] = pd.date_range("2024-01-01", periods=rows)
        else:
            roles |= self.maybe(0.15, group="street") | self.maybe(0.1, time="day")
        roles |= self.maybe(0.2, weight="count") | self.maybe(self.task.in_sequences, sequence="sentence")
        unused = {"street", "count", "day", "sentence"} - {str(column) for column in roles.values()}
        return frame.drop(columns=sorted(unused)), roles | {"ignore": ["part"]}

    def targets(self, whole, name):
        price, band = whole["price"], whole["band"]
        grades = pd.qcut(price, 4, labels=False)
        rare = band.mask(whole.index.isin([1, 5][: self.pick(1, 2)]), "rare")
        lopsided = pd.Series(np.where(whole.index.isin([0, 3, 6]), "yes", "no"))
        tree = grades.map(dict(enumerate(["flat:small", "flat:large", "house:small", "house:large"])))
        spans = grades.map(dict(enumerate(["O", "B-LOC", "I-LOC", "B-PER"])))
        morphology = grades.map(dict(enumerate(["Case=Acc", "Case=Acc|Number=Sing", "Number=Plur", "_"])))
        classes = self.pick(band, band, band, band, band == "dear", grades, rare, lopsided, tree, tree)
        return {
            "regression": {name: self.pick(price, price - 50_000, price.clip(lower=50_000) - 50_000)},
            "multioutput": {name: price, "rent": price**0.5 + whole["size"]},
            "multilabel": self.pick({name: band == "dear", "listed": lopsided}, {name: whole["extras"]}),
            "clustering": self.pick({}, {name: classes}),
            "tagging": {name: self.pick(classes, spans, morphology)},
            "generation": {name: houses(len(whole), self.seed + 2)["advert"]},
        }.get(self.task.name, {name: classes})

    def spoiled(self, frame, targets):
        rows, first = len(frame), frame.columns[0]
        frame = frame.assign(**self.maybe(0.15, empty=np.nan), **self.maybe(0.15, constant=self.pick(1, "a")))
        if self.chance(0.15):
            frame[first] = frame[first].mask(self.numbers.random(rows) < self.pick(0.5, 0.9))
        if self.chance(0.2) and targets:
            frame[targets[0]] = frame[targets[0]].mask(self.numbers.random(rows) < 0.2)
        if self.chance(0.3) and "agent" in self.names:
            frame.loc[[2, rows - 13, rows - 1], self.names["agent"]] = ["X", "Y", "Z"]
        if self.chance(0.15):
            frame = frame.iloc[np.arange(rows) // 2].reset_index(drop=True)
        return frame

    def evaluation(self, dataset, rows):
        return {
            **self.scheme(dataset, rows),
            **self.metrics(),
            **self.costs(),
            "tuning": {"folds": 2, "trials": 3},
            "learning_curve": self.pick(*[False] * 6, [0.5], True),
            **self.maybe(0.1 * self.task.stratified, labelled=self.pick(0.3, 0.6)),
            **self.maybe(0.15, slices=self.some(self.names.values(), 2)),
            **self.maybe(0.1, ablation=True),
            **self.maybe(0.1, stratify=False),
            **self.maybe(0.2, duplicates=self.pick("together", "independent")),
            **self.maybe(0.3, race=self.pick(True, True, False)),
            **self.maybe(0.15, budget=self.pick(1, 4, 4, 100)),
            **self.maybe(0.03, timeout=100),
            **self.maybe(0.2, save=self.pick("simplest", "ensemble")),
        }

    def scheme(self, dataset, rows):
        if self.streams:
            reward = self.maybe(0.3 * self.task.stratified, feedback="reward")
            return {"scheme": "online", **reward, **self.maybe(0.5, batch_size=7, warm_up=0.3)}
        schemes = [{"folds": 3}] * 4 + [{"folds": 6}, {"folds": 2, "repeats": 2}, {"test_size": 0.3}]
        schemes += [{"scheme": "time_series", "folds": 2, **self.maybe(0.3, gap=2)}]
        schemes += [{"scheme": "predefined", "fold_column": "part"}]
        schemes += [{"scheme": "leave_one_out"}, {}] * (rows < 20 or "group" in dataset)
        schemes += [{}] * 30 * (not self.task.supervised or "dev" in dataset)
        return self.pick(*schemes)

    def metrics(self):
        names = [name for name, metric in METRICS.items() if self.task.predicts in metric.tasks]
        return self.maybe(0.3, metrics=[name.replace("@K", "@2") for name in self.some(names, 2)])

    def costs(self):
        if not self.has_one_target or self.task.predicts != "class" or len(self.classes) < 2:
            return {}
        return self.maybe(0.25, costs={self.classes[0]: {self.classes[1]: 5}})

    def component(self, name, entry):
        component = {"type": name, **QUICKER.get(name, {})}
        # Sizes that QUICKER sets are left alone.
        tunable = [parameter for parameter in entry.tune if parameter not in component]
        if tunable and self.chance(0.4):
            parameter = self.pick(*tunable)
            tuned = self.task.supervised and self.chance(0.5)
            component[parameter] = {"tune": "auto"} if tuned else self.pick(*entry.tune[parameter])
        return component

    def features(self):
        groups = {}
        for column in self.some(self.names, 3):
            usable = [
                name
                for name, entry in installed(FEATURES).items()
                if (TYPES | RARER_TYPES)[column] in entry.takes
                if self.task.in_sequences or not entry.in_sequence
                if name != "pair" or column == "review"
            ]
            name = self.pick(*usable)
            columns = [self.names[column], *([self.names["advert"]] if name == "pair" else [])]
            group = self.component(name, FEATURES[name]) | self.maybe(0.1, weight=2)
            groups[f"of {column}"] = group | {"columns": columns}
        return groups | self.maybe(0.3, rest="auto")

    def steps(self):
        names = [name for name, entry in STEPS.items() if self.task.supervised or not entry.supervised]
        if self.names.keys() & {"advert", "photo", "doorbell"}:
            # Both grow with the square of the features, and these columns give hundreds.
            names = [name for name in names if name not in ("polynomial", "forward_selection")]
        if not self.task.stratified or self.task.in_sequences:
            names = [name for name in names if name not in ("oversample", "undersample")]
        return [
            self.component(name, STEPS[name]) | self.maybe(0.4 * (name in ("pca", "svd")), n_components=5)
            for name in self.some(names, self.pick(1, 1, 2))
        ]

    def model(self, nested=False):
        entries = installed(MODELS).items()
        names = [name for name, entry in entries if getattr(entry, self.task.role) and not entry.combines]
        names = [name for name in names if name not in TAGGERS and not (nested and MODELS[name].wraps)]
        if not nested:
            names += TAGGERS * 8 * self.task.in_sequences + [name for name in names if MODELS[name].wraps]
            names += [name for name in names if name in STREAM_MODELS] * 50 * self.streams
        if "hierarchical" in names:
            is_tree = any(":" in label for label in self.classes)
            names = [name for name in names if name != "hierarchical"] + ["hierarchical"] * 8 * is_tree
        name = self.pick(*names)
        model = self.component(name, MODELS[name])
        if name in ("voting", "stacking"):
            model["estimators"] = [self.model(nested=True) for _ in range(2)]
            model |= self.maybe(0.3 * (name == "voting" and self.task.role == "classifier"), voting="soft")
        elif MODELS[name].wraps and self.chance(0.6):
            model["estimator"] = self.model(nested=True)
        return model | self.options(name) | self.maybe(0.08 * MODELS[name].can_be_sampled, max_rows=20)

    def options(self, name):
        if self.task.role == "regressor":
            return self.maybe(0.2, target_transform=self.pick("log", "standard", "none"))
        if self.task.role == "clusterer":
            return self.maybe(0.6 * (name != "dbscan"), n_clusters=self.pick(2, 3, 6))
        one_class = self.task.stratified or 0.2
        weighs = name in WEIGH_CLASSES
        return {
            **self.maybe(
                0.3 * weighs, class_weight=self.pick("balanced", dict.fromkeys(self.classes[:1], 3))
            ),
            **self.maybe(0.15 * one_class, calibrate=self.pick("sigmoid", "isotonic", "temperature")),
            **self.maybe(0.15 * one_class * (len(self.classes) == 2), threshold=self.pick("tuned", 0.3)),
        }
