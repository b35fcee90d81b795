"""A study's fits as frames and back, so that runs can be compared without fitting anything again."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlexp.core.fit import Fit, Split
from mlexp.core.predictions import Predictions, Truth
from mlexp.registry.metrics import get_metric
from mlexp.registry.tasks import TASKS
from mlexp.results.answers import spelled_answers
from mlexp.results.fits import CandidateFits, StudyFits

PARTS = ["cv", "dev", "test"]
OPTIONAL = ("weights", "units", "sequences")
PLAIN_FIELDS = ("scheme", "repeats", "reference", "upper_bound", "seed")


def to_frames(study_fits: StudyFits) -> dict[str, pd.DataFrame]:
    """`predictions` is for users too; the others hold what else it takes to rank again."""
    splits = [*study_fits.splits, *filter(None, [study_fits.test])]
    everyone = {candidate.name: candidate for candidate in study_fits.candidates}
    everyone.setdefault(study_fits.baseline.name, study_fits.baseline)
    fits = {name: _padded(one, len(study_fits.splits))[: len(splits)] for name, one in everyone.items()}
    description = {
        **{name: getattr(study_fits, name) for name in PLAIN_FIELDS},
        "task": study_fits.task.name,
        "names": study_fits.truth.names,
        "positive": study_fits.truth.positive,
        "costs": study_fits.truth.costs,
        "metrics": [metric.name for metric in study_fits.metrics],
        "ranking_splits": len(study_fits.splits),
        "candidates": [candidate.name for candidate in study_fits.candidates],
        "baseline": study_fits.baseline.name,
        "entries": {
            name: {"settings": one.settings, "fits": [_described(fit) for fit in fits[name]]}
            for name, one in everyone.items()
        },
    }
    return {
        "predictions": _predictions(study_fits, splits, fits),
        "truth": _truth(study_fits.truth),
        "splits": pd.DataFrame([_packed(split, len(study_fits.truth)) for split in splits]),
        "contest": pd.DataFrame({"json": [json.dumps(description, default=_as_json)]}),
    }


def _padded(candidate: CandidateFits, split_count: int) -> list[Fit]:
    """An empty Fit stands for each split that a dropped or skipped candidate did not reach."""
    return [*candidate.fits, *[Fit()] * (split_count - len(candidate.fits)), candidate.test or Fit()]


def _as_json(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)


def _described(fit: Fit) -> dict[str, Any]:
    layout = None
    if fit.held_out and not fit.error:
        layout = {"scores": _score_kind(fit.held_out), "per_row": list(fit.held_out.per_row)}
    return {"error": fit.error, "seconds": fit.seconds, "predictions": layout}


def _score_kind(predictions: Predictions) -> str | None:
    if predictions.scores is None:
        return None
    return "probability" if predictions.probabilities else "score"


def _truth(truth: Truth) -> pd.DataFrame:
    values = truth.values.reshape(len(truth), -1)
    targets = {f"value_{i}" if truth.several_targets else "value": one for i, one in enumerate(values.T)}
    extras = {name: getattr(truth, name) for name in OPTIONAL if getattr(truth, name) is not None}
    return pd.DataFrame({**targets, "known": truth.known, **extras})


def _packed(split: Split, rows: int) -> dict[str, Any]:
    """Training rows are kept as one bit for each row of the data set."""

    def bits(positions: np.ndarray) -> bytes:
        return np.packbits(np.bincount(positions, minlength=rows) > 0).tobytes()

    sets = {"train": bits(split.train), "unlabelled": bits(split.unlabelled)}
    return {"part": split.part, "held_out": split.held_out, **sets}


def _unpacked(bits: bytes) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, dtype=np.uint8)))


def _predictions(study_fits: StudyFits, splits: list[Split], fits: dict[str, list[Fit]]) -> pd.DataFrame:
    done = [
        (entry, position, fit.held_out)
        for entry, own in enumerate(fits.values())
        for position, fit in enumerate(own)
        if fit.held_out and not fit.error
    ]
    if not done:
        return pd.DataFrame(columns=["candidate", "part", "split", "row", "truth", "prediction"])
    entries, positions, held_out = zip(*done, strict=True)
    sizes = [len(predictions) for predictions in held_out]
    rows = np.concatenate([splits[position].held_out for position in positions])
    parts = np.array([PARTS.index(splits[position].part) for position in positions], dtype=np.int8)
    numbers = np.array(positions, dtype=np.int32) % len(study_fits.splits)
    columns = {
        "candidate": pd.Categorical.from_codes(np.array(entries, np.int32).repeat(sizes), list(fits)),
        "part": pd.Categorical.from_codes(np.repeat(parts, sizes), PARTS),
        "split": np.repeat(numbers, sizes),
        "row": rows,
        **spelled_answers(study_fits, rows, np.concatenate([predictions.values for predictions in held_out])),
        **_extras(study_fits.truth.names, held_out),
    }
    return pd.DataFrame(columns, copy=False)


def _extras(names: Sequence[str], held_out: Sequence[Predictions]) -> dict[str, np.ndarray]:
    """Class scores and per-row measurements, missing where a model has none of the kind."""
    columns: dict[str, np.ndarray] = {}
    start, total = 0, sum(map(len, held_out))
    for predictions in held_out:
        own = dict(predictions.per_row)
        if predictions.scores is not None:
            own |= zip(_score_columns(_score_kind(predictions), names), predictions.scores.T, strict=True)
        for name, values in own.items():
            if name not in columns:
                columns[name] = np.full(total, np.nan)
            columns[name][start : start + len(values)] = values
        start += len(predictions)
    return columns


def _score_columns(kind: str | None, names: Sequence[str]) -> list[str]:
    return [f"{kind}_{name}" for name in names]


def from_frames(frames: dict[str, pd.DataFrame], folder: Path | None = None) -> StudyFits:
    """`folder` is where the user's own metrics are imported from."""
    description = json.loads(frames["contest"]["json"].iloc[0])
    truth = _read_truth(frames["truth"], description)
    splits = [
        Split(_unpacked(row.train), np.asarray(row.held_out), row.part, unlabelled=_unpacked(row.unlabelled))
        for row in frames["splits"].itertuples()
    ]
    ranking = description["ranking_splits"]
    everyone = {
        name: _unpadded(name, fits, description["entries"][name]["settings"], ranking)
        for name, fits in _read_fits(frames["predictions"], description["entries"], truth, splits)
    }
    return StudyFits(
        task=TASKS[description["task"]],
        truth=truth,
        metrics=[get_metric(name, folder) for name in description["metrics"]],
        splits=splits[:ranking],
        candidates=[everyone[name] for name in description["candidates"]],
        baseline=everyone[description["baseline"]],
        test=next(iter(splits[ranking:]), None),
        **{name: description[name] for name in PLAIN_FIELDS},
    )


def _unpadded(name: str, fits: list[Fit], settings: dict[str, Any], split_count: int) -> CandidateFits:
    made = [fit for fit in fits[:split_count] if fit.held_out or fit.error]
    test = next((fit for fit in fits[split_count:] if fit.held_out or fit.error), None)
    return CandidateFits(name, made, settings, test, split_count=split_count)


def _read_truth(frame: pd.DataFrame, description: dict[str, Any]) -> Truth:
    values = frame["value"] if "value" in frame else frame.filter(like="value_")
    extras = {name: frame[name].to_numpy() for name in OPTIONAL if name in frame}
    names = tuple(description["names"])
    extras["costs"] = tuple(map(tuple, description.get("costs", ())))
    return Truth(values.to_numpy(), frame["known"].to_numpy(), names, description["positive"], **extras)


def _read_fits(
    frame: pd.DataFrame, entries: dict[str, Any], truth: Truth, splits: list[Split]
) -> Iterator[tuple[str, list[Fit]]]:
    """The predictions lie in the order of the entries and their fits."""
    if truth.several_targets:
        values = frame.reindex(columns=[f"prediction_{name}" for name in truth.names]).to_numpy()
    elif isinstance(frame["prediction"].dtype, pd.CategoricalDtype):
        values = frame["prediction"].cat.set_categories(truth.names).cat.codes.to_numpy(dtype=np.int32)
    else:
        values = frame["prediction"].to_numpy()
    layouts = [
        fit["predictions"] for entry in entries.values() for fit in entry["fits"] if fit["predictions"]
    ]
    kinds = {layout["scores"] for layout in layouts} - {None}
    scores = {kind: frame[_score_columns(kind, truth.names)].to_numpy() for kind in kinds}
    start = 0
    for name, entry in entries.items():
        fits = []
        for fit, split in zip(entry["fits"], splits, strict=True):
            predictions = None
            if layout := fit["predictions"]:
                rows = slice(start, start + len(split.held_out))
                start, kind = rows.stop, layout["scores"]
                per_row = {column: frame[column].to_numpy()[rows] for column in layout["per_row"]}
                own_scores = scores[kind][rows] if kind else None
                predictions = Predictions(values[rows], own_scores, kind == "probability", per_row)
            fits.append(Fit(predictions, error=fit["error"], seconds=fit["seconds"]))
        yield name, fits
