"""How often mlexp's verdicts and intervals are wrong, on generated data whose truth is known.

    python -m benchmarks.simulation [--data-sets N] [--first-seed 0] [--race]

The candidates are one learner on different sets of features. The sets carry the same signal, so the
candidates are equally good methods, and every verdict of "worse" from cross-validation is false. A dev set
compares fitted models, whose truth is measured on fresh rows. docs/reference/statistics.md has the rest.
"""

import argparse
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from types import SimpleNamespace

import numpy as np
from scipy.optimize import brentq
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.simulation_learners import LEVELS, linear, tree
from mlexp.core.fit import Fit, Split
from mlexp.core.predictions import Predictions, Truth
from mlexp.engine.racing import Race, RaceRules, checkpoints, run_races
from mlexp.registry.metrics import METRICS
from mlexp.registry.tasks import TASKS
from mlexp.results.ensembles import useful_members, with_ensembles
from mlexp.results.fits import CandidateFits, StudyFits
from mlexp.results.result import Comparison, Result, rank
from mlexp.stats.adjustment import holm
from mlexp.stats.intervals import ALPHA

type Learner = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

FEATURES = 4
FOLDS = 10
CANDIDATES = (2, 7, 20)
DEV_SET = "dev set"
DESIGNS = ("10 folds", "5 x 10 folds", DEV_SET)
RACED, WITH_ENSEMBLE = "10 folds, raced", "10 folds, raced, ensemble"
FRESH_ROWS = 50_000
SOME_SIGNAL = 0.6
"""The distance between the classes' means on each feature, in standard deviations."""
HANDICAP = 0.1
"""To measure power, one candidate's true accuracy is lowered by this much."""


@dataclass(frozen=True)
class Setting:
    """A kind of data set, and the learner that every candidate uses."""

    learner: Learner
    rows: int
    signal: float
    shared_noise: float = 0
    """The share of the features' noise that all candidates have in common, as on a grid of similar models."""
    data_sets: int = 1000


SETTINGS = [
    Setting(linear, 100, 0),
    Setting(tree, 100, SOME_SIGNAL),
    Setting(linear, 500, SOME_SIGNAL, data_sets=200),
    Setting(linear, 500, SOME_SIGNAL, shared_noise=0.9, data_sets=200),
]
RACES = [
    # An ensemble of these candidates is truly better than they are, unless there is no signal.
    (Setting(tree, 500, 0, data_sets=100), WITH_ENSEMBLE),
    (Setting(tree, 500, SOME_SIGNAL, data_sets=200), RACED),
]


def features(noise: np.ndarray, y: np.ndarray, signal: float) -> np.ndarray:
    """Normal features whose mean depends on the class, rounded to whole numbers."""
    shifted = noise + signal * (y[:, None] - 0.5)
    return np.clip(np.floor(shifted * 3 + LEVELS / 2), 0, LEVELS - 1).astype(int)


@cache
def true_accuracy(learner: Learner, rows: int, signal: float) -> float:
    """On new rows, averaged over 1,000 fresh training sets of the size that cross-validation uses."""
    if signal == 0:
        return 0.5
    random = np.random.default_rng(1)
    size, fresh = rows - rows // FOLDS, 2000
    scores = []
    for _ in range(200):
        y = random.integers(2, size=5 * size + fresh)
        X = features(random.normal(size=(len(y), FEATURES)), y, signal)
        y_pred = learner(X, y, np.arange(5 * size).reshape(5, size))
        scores.append((y_pred == y)[:, -fresh:].mean())
    return float(np.mean(scores))


@cache
def fresh_rows(signal: float) -> tuple[np.ndarray, np.ndarray]:
    """X and y of many rows that no candidate has seen."""
    random = np.random.default_rng(2)
    y = random.integers(2, size=FRESH_ROWS)
    return features(random.normal(size=(FRESH_ROWS, FEATURES)), y, signal), y


@cache
def weaker_signal(setting: Setting) -> float:
    """The signal that costs a candidate `HANDICAP` of its true accuracy."""
    wanted = true_accuracy(setting.learner, setting.rows, setting.signal) - HANDICAP

    def excess(signal: float) -> float:
        return true_accuracy(setting.learner, setting.rows, signal) - wanted

    return brentq(excess, 0, setting.signal, xtol=2e-3)


def make_splits(y: np.ndarray, rows: int, design: str, seed: int) -> list[Split]:
    """Folds of the first `rows` rows, or as many training rows as a fold has and a dev set of `rows` more."""
    if design == DEV_SET:
        return [Split(np.arange(rows - rows // FOLDS), np.arange(rows, 2 * rows))]
    repeats = 5 if design == "5 x 10 folds" else 1
    splitter = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=seed)
    return [Split(train, held_out) for train, held_out in splitter.split(y[:rows], y[:rows])]


class DataSet:
    """One generated data set with its splits, on which candidates can be fitted and ranked."""

    def __init__(self, setting: Setting, design: str, seed: int) -> None:
        self.setting, self.design, self.seed = setting, design, seed
        self.random = np.random.default_rng([setting.rows, seed])
        self.y = self.random.integers(2, size=setting.rows * (2 if design == DEV_SET else 1))
        self.common_noise = self.random.normal(size=(len(self.y), FEATURES))
        self.splits = make_splits(self.y, setting.rows, design, seed)
        self.training = np.array([split.train for split in self.splits])
        majority = self.y[self.training].mean(axis=1, keepdims=True) > 0.5
        self.X_of: dict[str, np.ndarray] = {}
        self.baseline = self._fits("baseline", majority.repeat(len(self.y), axis=1).astype(int))

    def _fits(self, name: str, y_pred: np.ndarray) -> CandidateFits:
        by_split = zip(y_pred, self.splits, strict=True)
        return CandidateFits(name, [Fit(Predictions(row[split.held_out])) for row, split in by_split])

    def candidate(self, name: str, signal: float) -> CandidateFits:
        """Fit the learner on a fresh set of features."""
        shared = self.setting.shared_noise
        own_noise = self.random.normal(size=self.common_noise.shape)
        noise = shared**0.5 * self.common_noise + (1 - shared) ** 0.5 * own_noise
        X = self.X_of[name] = features(noise, self.y, signal)
        return self._fits(name, self.setting.learner(X, self.y, self.training))

    def truth(self, name: str) -> float:
        """What a candidate's score estimates: the accuracy of its method or, on a dev set, its model."""
        setting = self.setting
        if self.design != DEV_SET or not setting.signal:
            return true_accuracy(setting.learner, setting.rows, setting.signal)
        X_fresh, y_fresh = fresh_rows(setting.signal)
        X, y = np.vstack([self.X_of[name], X_fresh]), np.concatenate([self.y, y_fresh])
        (y_pred,) = setting.learner(X, y, self.training)
        return float(np.mean(y_pred[-FRESH_ROWS:] == y_fresh))

    def rank(self, candidates: list[CandidateFits]) -> Result:
        """Rank and test the candidates as `mlexp compare` does."""
        study_fits = StudyFits(
            task=TASKS["classification"],
            truth=Truth(self.y, np.ones(len(self.y), dtype=bool), ("0", "1"), 1),
            metrics=[METRICS["accuracy"]],
            scheme="kfold" if len(self.splits) > 1 else "holdout",
            splits=self.splits,
            candidates=candidates,
            baseline=self.baseline,
            repeats=max(len(self.splits) // FOLDS, 1),
            seed=self.seed,
        )
        if self.design in (RACED, WITH_ENSEMBLE):
            study_fits = raced(study_fits, has_ensemble=self.design == WITH_ENSEMBLE)
        return rank(study_fits)


def raced(study_fits: StudyFits, has_ensemble: bool) -> StudyFits:
    """Only the fits that a race would have made, and those of the finishers' ensemble."""
    splits, candidates, truth = study_fits.splits, study_fits.candidates, study_fits.truth
    # All that an ensemble reads of a Study.
    study = SimpleNamespace(
        members={CandidateFits("ensemble", []): candidates} if has_ensemble else {},
        skipped=frozenset(),
        problem=SimpleNamespace(truth=truth, seed=study_fits.seed),
        split_plan=SimpleNamespace(splits=splits, scheme=study_fits.scheme, test=None),
    )
    stops = checkpoints(splits, jobs_per_split=len(candidates))
    rules = RaceRules(splits, truth, study_fits.metrics[0], study_fits.seed, stops)
    race = Race(candidates, rules, protected=lambda so_far: useful_members(study, so_far))
    run_races([race], lambda pairs: [candidate.fits[splits.index(split)] for candidate, split in pairs])
    kept = [
        replace(candidate, fits=fits, split_count=len(splits))
        for candidate, fits in with_ensembles(study, race.results).items()
    ]
    return replace(study_fits, candidates=kept)


def has_false_verdict(result: Result, verdicts: list[Comparison], data: DataSet) -> bool:
    """Whether the winner is called better than a rival that is as good or, without signal, the baseline."""
    if not data.setting.signal and result.against_baseline:
        verdicts = [*verdicts, result.against_baseline]
    return any(
        data.truth(verdict.first.name) <= data.truth(verdict.second.name)
        for verdict in verdicts
        if result.favours_first(verdict)
    )


def simulate(setting: Setting, design: str, seeds: range, sizes: Sequence[int] = CANDIDATES) -> Counter:
    """Count the data sets in which each event happens, by event and number of candidates."""
    counts: Counter = Counter()
    for seed in seeds:
        data = DataSet(setting, design, seed)
        equals = [data.candidate(str(number), setting.signal) for number in range(max(sizes))]
        weak = (
            data.candidate("weak", weaker_signal(setting)) if setting.signal and design in DESIGNS else None
        )
        truth = data.truth("0")
        for size in sizes:
            result = data.rank(equals[:size])
            verdicts = result.against_winner
            counts["false", size] += has_false_verdict(result, verdicts, data)
            counts["any", size] += any(map(result.favours_first, verdicts))
            p_values = [verdict.difference.p for verdict in verdicts]
            counts["false with Holm", size] += bool(holm(p_values).min() < ALPHA)
            first = next(ranked for ranked in result.ranking if ranked.name == "0").scores["accuracy"]
            counts["covered", size] += first.low <= truth <= first.high
            if weak:
                tests = data.rank([*equals[: size - 1], weak]).against_winner
                counts["power", size] += any(test.second.name == "weak" and test.differs for test in tests)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data-sets", type=int, help="for every setting, in place of its own number")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument(
        "--race", action="store_true", help="race the candidates, as the default compare does"
    )
    arguments = parser.parse_args()
    print(f"Per cent of the data sets, with {' / '.join(map(str, CANDIDATES))} candidates.\n")
    columns = "Learner | Rows | True accuracy | Splits | False verdicts | Any verdict | With Holm | Power"
    print(f"| {columns} | Coverage |")
    print("|---" * 9 + "|")
    for setting, design in RACES if arguments.race else itertools.product(SETTINGS, DESIGNS):
        first = arguments.first_seed
        seeds = range(first, first + (arguments.data_sets or setting.data_sets))
        counts = simulate(setting, design, seeds)
        percent = {key: f"{100 * count / len(seeds):.1f}" for key, count in counts.items()}
        cells = [
            setting.learner.__name__ + (", similar" if setting.shared_noise else ""),
            str(setting.rows),
            f"{true_accuracy(setting.learner, setting.rows, setting.signal):.2f}",
            design,
        ]
        for event in ("false", "any", "false with Holm", "power"):
            cells.append(" / ".join(percent[event, size] for size in CANDIDATES if (event, size) in percent))
        print("|", " | ".join([*cells, percent["covered", CANDIDATES[0]]]), "|", flush=True)


if __name__ == "__main__":
    main()
