"""What tuning and selection chose, whether a grid should be wider, and whether the fits converged."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from mlexp import sections
from mlexp.config.names import shown
from mlexp.page import Finding, Table
from mlexp.results.wording import counted, in_words, number
from mlexp.views.grid import is_number, numeric_line, parameter, through

if TYPE_CHECKING:
    from mlexp.results.fits import CandidateFits
    from mlexp.results.result import RankedCandidate, Result
    from mlexp.results.winner import Winner

SECTION = sections.SETTINGS
MOST_PRINTED = 12

PROMISING = 0.2
"""The p-value below which an edge's lead over its neighbour is worth following."""
MOSTLY = 0.8

LEAST = dict.fromkeys(["n_clusters", "n_bins", "min_samples_split", "max_leaf_nodes"], 2)
MOST = {"percentile": 100} | dict.fromkeys(
    ["l1_ratio", "max_features", "max_samples", "max_df", "subsample", "reg_param", "shrinkage", "threshold"],
    1,
)
COUNTS = ("n_", "min_", "max_", "degree")


def views(winner: Winner) -> Iterator[Table | Finding]:
    """What was tuned or selected, and the findings on it."""
    result = winner.result
    fitted = [ranked.candidate for ranked in result.ranking if ranked.split_scores]
    yield from not_converged(fitted)
    yield from tuning(fitted)
    if result.winner:
        yield from selected(result.winner.candidate)
        yield from grid_edges(result.winner, result)
        yield from tuning_edges(result.winner.candidate)


def not_converged(candidates: Sequence[CandidateFits]) -> Iterator[Finding]:
    """A finding that names the candidates whose fits stopped early."""
    stopped = []
    for candidate in candidates:
        warned = [[w for w in fit.warnings if w.startswith("ConvergenceWarning")] for fit in candidate.fits]
        if count := sum(map(bool, warned)):
            stopped.append(f"{candidate.name} ({count} of {counted(len(warned), 'fit')})")
    if stopped:
        yield Finding(
            "not-converged",
            f"{in_words(stopped)} stopped before converging, so the scores may understate what the model can "
            "do. Raise max_iter, scale the features or regularise more strongly.",
        )


def tuning(candidates: Sequence[CandidateFits]) -> Iterator[Table]:
    """The values that tuning chose, and how often."""
    chosen = pd.DataFrame(
        {"candidate": candidate.name, "split": split, "parameter": key, "value": shown(value)}
        for candidate in candidates
        for split, fit in enumerate(candidate.fits)
        for key, value in fit.tuned.items()
    )
    if chosen.empty:
        return
    rows = []
    for (name, key), values in chosen.groupby(["candidate", "parameter"], sort=False)["value"]:
        (usual, times), *others = Counter(values).most_common()
        rest = in_words([f"{value} ({count})" for value, count in others]) if others else ""
        stability = {"most_chosen": usual, "splits": times, "share": times / len(values), "also_chosen": rest}
        rows.append({"candidate": name, "parameter": key, **stability})
    caption = (
        "Each training set made its own choice, on inner splits. A choice that changes from split to split "
        "means that the values score alike, or that there are too few rows to tell."
    )
    yield Table("tuning", "Tuned values", SECTION, pd.DataFrame(rows), caption, terminal_rows=MOST_PRINTED)
    yield Table("tuned_values", "Tuned values in each split", SECTION, chosen, "Splits count from 0.")


def selected(candidate: CandidateFits) -> Iterator[Table]:
    """How often feature selection kept each feature."""
    fits = candidate.fits
    kept = Counter((step, name) for fit in fits for step, names in fit.kept.items() for name in names)
    if kept:
        frame = pd.DataFrame(
            [(*key, count) for key, count in kept.most_common()], columns=["step", "feature", "splits"]
        )
        frame = frame.sort_values("step", kind="stable").assign(share=lambda rows: rows["splits"] / len(fits))
        caption = f"In how many of {counted(len(fits), 'split')} {candidate.name} kept each feature."
        yield Table(
            "selected_features", "Selected features", SECTION, frame, caption, terminal_rows=MOST_PRINTED
        )


def open_side(key: str, value: Any, tried: Sequence[Any]) -> str | None:
    """`lower` or `higher`, if the value ends three or more and the parameter can go further that way."""
    numbers, name = sorted({one for one in tried if is_number(one)}), parameter(key)
    if len(numbers) < 3 or not is_number(value) or name == "random_state":
        return None
    if value == numbers[0]:
        is_count = isinstance(value, int) and (name == "k" or name.startswith(COUNTS))
        least = LEAST.get(name, 1 if is_count else 0)
        return "lower" if value > least else None
    unlimited = any(one is None or one == "all" for one in tried)
    return "higher" if value == numbers[-1] and not unlimited and value != MOST.get(name) else None


def grid_edges(winner: RankedCandidate, result: Result) -> Iterator[Finding]:
    """A finding for each parameter whose best value is at an end of its grid."""
    metric = result.metric
    unscored = [ranked for ranked in result.ranking if not ranked.scores[metric.name].splits]
    for key, value in winner.candidate.settings.items():
        tried = [ranked.candidate.settings[key] for ranked in through(winner, [key], result)]
        # A value that was tried and failed, or has no score, has been ruled out too.
        tried += [ranked.candidate.settings.get(key, "") for ranked in unscored]
        line = list(numeric_line(winner, key, result).values())
        if len(line) < 2 or not (side := open_side(key, value, tried)):
            continue
        neighbour = line[1 if side == "lower" else -2]
        lead = next((one.difference for one in result.against_winner if one.second is neighbour), None)
        if lead and lead.p < PROMISING:
            yield Finding(
                "best-at-grid-edge",
                f"The best {key}, {shown(value)}, is at the end of its grid, and beats the next value by "
                f"{number(abs(lead.value))} in {metric.name}. Add {side} values.",
            )


def tuning_edges(candidate: CandidateFits) -> Iterator[Finding]:
    """A finding for each parameter that tuning mostly set to an end of its range."""
    splits = len(candidate.fits)
    for key, tried in candidate.tuning.items():
        choices = Counter(fit.tuned[key] for fit in candidate.fits if is_number(fit.tuned.get(key)))
        for value, times in choices.most_common(1):
            # Ties go to the first value, so a parameter that does nothing gets it every time.
            by_default = value == tried[0] and times == splits
            is_usual = splits > 2 and times >= MOSTLY * splits
            if is_usual and not by_default and (side := open_side(key, value, tried)):
                yield Finding(
                    "best-at-grid-edge",
                    f"Tuning chose {key} = {shown(value)}, the end of its range, in {times} of {splits} "
                    f"splits. Add {side} values.",
                )
