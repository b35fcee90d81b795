"""An ensemble's fits, made from those of its members. No row is scored by weights that it helped choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.pipeline import Pipeline

from mlexp.core.fit import Fit, Split
from mlexp.core.predictions import Predictions
from mlexp.pipelines.build import Blueprint
from mlexp.pipelines.candidate import Candidate
from mlexp.plan.study import Study
from mlexp.registry.schemes import SCHEMES
from mlexp.results.mixtures import Mixture, choose_mixture
from mlexp.results.pooled import joined

CROSS_FITTING_FOLDS = 5
RESAMPLES_IN_A_RACE = 4
"""A member that any resample favours may stay, as the later splits may favour it too."""
ROWS_TO_DROP_A_MEMBER, SHARE_TO_DROP_A_MEMBER = 1000, 0.4
"""A few rows say little of what a member adds, so all stay until so many, or this share, are held out."""
NO_MEMBERS = Fit(error="none of its members was fitted on every split")


@dataclass(frozen=True)
class Combination:
    """Chooses the weights of one ensemble, from its members' fits on the first splits or on all of them."""

    study: Study
    fits: Mapping[Candidate, Sequence[Fit]]

    @classmethod
    def of(cls, ensemble: Candidate, study: Study, fits: Mapping[Candidate, Sequence[Fit]]) -> Combination:
        """With those of the ensemble's members that were neither dropped nor skipped, and did not fail."""
        count = len(study.split_plan.splits)
        finished = {
            member: fits[member][:count]
            for member in study.members[ensemble]
            if len(fits.get(member, ())) >= count and not any(fit.error for fit in fits[member][:count])
        }
        return cls(study, finished)

    @cached_property
    def final(self) -> Mixture:
        """For the saved model and the test file: chosen on all the held-out rows, but never on that file."""
        return self._choose(np.full(len(self._rows), self._splits[0].part != "test"))

    @property
    def members(self) -> list[Candidate]:
        """Those in the saved model, the heaviest first."""
        weights = self.final.weights
        return sorted((one for one in self.fits if one.name in weights), key=lambda one: -weights[one.name])

    def still_useful(self) -> list[Candidate]:
        """In a race: the members that add to the ensemble on the rows so far."""
        share_done = len(self._splits) / len(self.study.split_plan.splits)
        if len(self._rows) < ROWS_TO_DROP_A_MEMBER and share_done < SHARE_TO_DROP_A_MEMBER:
            return list(self.fits)
        weights = self._choose(np.ones(len(self._rows), dtype=bool), RESAMPLES_IN_A_RACE).weights
        return [member for member in self.fits if member.name in weights]

    def members_on(self, position: int) -> list[Candidate]:
        """The members that have a weight on one of the splits."""
        names = {name for _, mixture in self._mixtures[position] for name in mixture.weights}
        return [member for member in self.fits if member.name in names]

    def on_splits(self) -> list[Fit]:
        """The ensemble's fit on each split."""
        return [
            self.on_split(position, {member: fits[position] for member, fits in self.fits.items()})
            for position in range(len(self._splits))
        ]

    def on_split(self, position: int, fits: Mapping[Candidate, Fit]) -> Fit:
        """Combine fits that predict one split's held-out rows, with the weights that belong to that split."""
        return self._combine(self._mixtures[position], {one: fits[one] for one in self.members_on(position)})

    def on_test_file(self, fits: Mapping[Candidate, Fit]) -> Fit:
        """Combine the members' fits for the test file."""
        assert self.study.split_plan.test
        rows = np.arange(len(self.study.split_plan.test.held_out))
        return self._combine([(rows, self.final)], {member: fits[member] for member in self.members})

    def blueprint(self, ensemble: Candidate, members: Sequence[Blueprint]) -> Blueprint:
        """The ensemble as one unfitted pipeline, given a blueprint for each of `members`."""
        (empty,), mixture = ensemble.blueprints, self.final
        names = [member.name for member in self.members]
        model = type(empty.pipeline[-1])(
            members=[(name, one.pipeline) for name, one in zip(names, members, strict=True)],
            weights=[mixture.weights[name] for name in names],
            columns=[one.columns for one in members],
            temperatures=[mixture.temperatures.get(name) for name in names],
            power=mixture.power,
        )
        return replace(
            empty,
            pipeline=Pipeline([("model", model)]),
            columns=list(dict.fromkeys(column for one in members for column in one.columns)),
            foreign=[kind for one in members for kind in one.foreign],
        )

    @cached_property
    def _splits(self) -> list[Split]:
        return self.study.split_plan.splits[: min(map(len, self.fits.values()))]

    @cached_property
    def _rows(self) -> np.ndarray:
        """The held-out rows of one split after another."""
        return np.concatenate([split.held_out for split in self._splits])

    @cached_property
    def _predictions(self) -> dict[str, Predictions]:
        return {
            member.name: joined([fit.held_out for fit in fits if fit.held_out is not None])
            for member, fits in self.fits.items()
        }

    def _choose(self, is_used: np.ndarray, fewest_resamples: int = 1) -> Mixture:
        problem, used = self.study.problem, np.flatnonzero(is_used)
        predictions = {name: own[used] for name, own in self._predictions.items()}
        return choose_mixture(predictions, problem.truth[self._rows[used]], problem.seed, fewest_resamples)

    @cached_property
    def _mixtures(self) -> list[list[tuple[np.ndarray, Mixture]]]:
        """For each split: positions among its held-out rows, and the mixture that predicts those."""
        if self._splits[0].part == "test":
            return [[(np.arange(len(self._rows)), self.final)]]
        if len(self._splits) > 1 and not SCHEMES[self.study.split_plan.scheme].pooled:
            # The other splits' rows that this one trained on. In time order, those are the earlier ones.
            return [
                [(np.arange(len(split.held_out)), self._choose(np.isin(self._rows, split.train)))]
                for split in self._splits
            ]
        folds = self._cross_fitting_folds()
        mixtures = {
            fold: self._choose(folds != fold if self.study.problem.truth.times is None else folds < fold)
            for fold in np.unique(folds)
        }
        ends = np.cumsum([len(split.held_out) for split in self._splits])
        return [
            [(np.flatnonzero(own == fold), mixtures[fold]) for fold in np.unique(own)]
            for own in np.split(folds, ends[:-1])
        ]

    def _cross_fitting_folds(self) -> np.ndarray:
        """A fold for each held-out row: stretches of time, or else whole units at random."""
        problem = self.study.problem
        truth = problem.truth[self._rows]
        blocks = next(one for one in (truth.times, truth.units, self._rows) if one is not None)
        distinct, places = np.unique(blocks, return_inverse=True)
        if truth.times is None:
            places = np.random.default_rng(problem.seed).permutation(len(distinct))[places]
        return places * CROSS_FITTING_FOLDS // len(distinct)

    def _combine(self, mixtures: list[tuple[np.ndarray, Mixture]], fits: Mapping[Candidate, Fit]) -> Fit:
        if failed := failure_among(fits):
            return failed
        truth = self.study.problem.truth
        held_out = {member.name: fit.held_out for member, fit in fits.items() if fit.held_out is not None}
        parts = [
            mixture.mix({name: held_out[name][rows] for name in mixture.weights}, truth)
            for rows, mixture in mixtures
        ]
        order = np.argsort(np.concatenate([rows for rows, _ in mixtures]))
        training = {member.name: fit.training for member, fit in fits.items() if fit.training is not None}
        return Fit(
            held_out=joined(parts)[order],
            training=mixtures[-1][1].mix(training, truth) if len(training) == len(fits) else None,
            seconds=sum(fit.seconds for fit in fits.values()),
        )


def failure_among(fits: Mapping[Candidate, Fit]) -> Fit | None:
    """A failed fit for the ensemble, if one of its members has failed."""
    for member, fit in fits.items():
        if fit.error:
            return Fit(error=f"its member {member.name} failed: {fit.error}")
    return None


def with_ensembles(study: Study, fits: dict[Candidate, list[Fit]]) -> dict[Candidate, list[Fit]]:
    """These fits, and those of each ensemble: one for each split, and then one for the test file."""
    fits = dict(fits)
    for ensemble in study.members.keys() - study.skipped:
        combination = Combination.of(ensemble, study, fits)
        if not combination.fits:
            fits[ensemble] = [NO_MEMBERS] * len(study.split_plan.splits)
            continue
        fits[ensemble] = combination.on_splits()
        if study.split_plan.test:
            fits[ensemble].append(combination.on_test_file({one: fits[one][-1] for one in combination.fits}))
    return fits


def useful_members(study: Study, fits: Mapping[Candidate, Sequence[Fit]]) -> set[Candidate]:
    """The candidates that a race must keep for the sake of an ensemble, given their fits so far."""
    useful = set()
    for members in study.members.values():
        if running := {member: fits[member] for member in members if member in fits}:
            useful.update(Combination(study, running).still_useful())
    return useful
