"""The rows to read: the winner's worst mistakes, and where the runner-up predicts otherwise."""

import base64
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.data.frame import with_integers
from mlexp.data.lists import as_excerpt
from mlexp.data.media import MEDIA_TYPES
from mlexp.data.times import as_clock
from mlexp.page import Chart, Table
from mlexp.registry.tasks.supervised import LOWEST_SCORE
from mlexp.results.pooled import Pooled, held_out, pool

if TYPE_CHECKING:
    from mlexp.data.dataset import Dataset
    from mlexp.results.winner import Winner

SECTION = sections.ROWS
MOST_ROWS = 100
MOST_IMAGES = 24
REPORT_ROWS = 15
MOST_COLUMNS = 30
MOST_CHARACTERS = 400
CONTEXT_WORDS = 5
ROW_NUMBERS = "`row` numbers the rows of data from 0, as predictions.parquet does."


def views(winner: Winner) -> Iterator[Table]:
    """The worst mistakes, and the rows on which the two best candidates disagree."""
    family = winner.study_fits.task.family
    if family == "clustering" or winner.study_fits.truth.several_targets:
        return
    pooled, dataset = held_out(winner), winner.problem.dataset
    find_mistakes = largest_errors if family == "regression" else confident_mistakes
    for mistakes in find_mistakes(pooled, dataset):
        yield from wrong_images(mistakes, dataset)
        yield mistakes

    best, *rivals = winner.result.candidates
    if rivals and rivals[0].status in ("ok", "dropped"):
        truth, splits, runner_up = winner.study_fits.truth, winner.study_fits.splits, rivals[0]
        # A runner-up that was dropped has only the first few splits.
        first = pool(truth, splits, best.fits[: len(runner_up.fits)])
        second = pool(truth, splits, runner_up.fits)
        yield from disagreements(first, second, (best.name, runner_up.name), dataset)


def confident_mistakes(pooled: Pooled, dataset: Dataset) -> Iterator[Table]:
    """The wrongly classified rows, those of which the model was surest first."""
    truth, predicted, scores = pooled.truth.values, pooled.predictions.values, pooled.predictions.scores
    wrong = np.flatnonzero(truth != predicted)
    if not len(wrong):
        return
    counted = f"{len(wrong):,} mistakes in {pooled.source}."
    if scores is None:
        shown = _first_rows(pooled, wrong, pooled.rows[wrong])
        title, caption, certainty = "Mistakes", f"{counted} The model gives no scores to rank them by.", {}
    else:
        shown = _first_rows(pooled, wrong, scores[wrong, truth[wrong]] - scores[wrong, predicted[wrong]])
        title, caption = "Most confident mistakes", f"{counted} Check these for wrong labels first."
        kind = "probability" if pooled.predictions.probabilities else "score"
        of_true = scores[shown, truth[shown]]
        certainty = {
            f"{kind}_of_predicted": scores[shown, predicted[shown]],
            f"{kind}_of_true": np.where(of_true > LOWEST_SCORE, of_true, np.nan),
        }
    columns = {"true": _spelled(pooled, truth[shown]), "predicted": _spelled(pooled, predicted[shown])}
    yield listing("mistakes", title, caption, dataset, pooled.rows[shown], columns | certainty)


def largest_errors(pooled: Pooled, dataset: Dataset) -> Iterator[Table]:
    """The rows whose predicted number is furthest off."""
    actual, predicted = pooled.truth.values, pooled.predictions.values
    residuals = actual - predicted
    wrong = np.flatnonzero(residuals)
    if not len(wrong):
        return
    shown = _first_rows(pooled, wrong, -np.abs(residuals[wrong]))
    columns = {"actual": actual[shown], "predicted": predicted[shown], "residual": residuals[shown]}
    caption = f"From {pooled.source}. Check these for wrong values first."
    yield listing("mistakes", "Largest errors", caption, dataset, pooled.rows[shown], columns)


def wrong_images(mistakes: Table, dataset: Dataset) -> Iterator[Table]:
    """The images of the first mistakes, if the rows have any."""
    column = next((name for name in dataset.inputs if dataset.types[name] == "image"), None)
    if column is None:
        return
    frame = mistakes.frame.iloc[:, :3]  # the row, its true value and the prediction
    frame = frame.assign(file=dataset.frame[column].to_numpy()[frame["row"]]).dropna().head(MOST_IMAGES)
    frame["png"] = [base64.b64encode(file.excerpt()).decode() for file in frame["file"]]
    frame["file"] = frame["file"].map(str)
    chart = Chart("gallery", x=frame.columns[1], y="predicted", series="png")
    caption = "Under each image is the truth, and after the arrow the prediction."
    yield Table("wrong_images", "Images predicted wrongly", SECTION, frame, caption, chart, report_rows=0)


def disagreements(best: Pooled, second: Pooled, names: tuple[str, str], dataset: Dataset) -> Iterator[Table]:
    """The rows that the winner and the runner-up predict differently."""
    truth, y_best, y_second = best.truth.values, best.predictions.values, second.predictions.values
    differ = np.flatnonzero(y_best != y_second)
    if not len(differ):
        return
    caption = f"The winner is {names[0]}; the runner-up is {names[1]}. "
    if best.truth.names:
        shown = _first_rows(best, differ, best.rows[differ])
        wins, losses = (np.count_nonzero(side[differ] == truth[differ]) for side in (y_best, y_second))
        caption += (
            f"They differ on {len(differ):,} of the {best.source}: "
            f"the winner is right on {wins:,}, and the runner-up on {losses:,}."
        )
    else:
        shown = _first_rows(best, differ, -np.abs(y_best[differ] - y_second[differ]))
        closer = np.mean(np.abs(y_best - truth) < np.abs(y_second - truth))
        caption += (
            f"The winner is closer on {closer:.0%} of the {best.source}. The largest differences come first."
        )
    sides = {"true" if best.truth.names else "actual": truth, "winner": y_best, "runner_up": y_second}
    columns = {name: _spelled(best, values[shown]) for name, values in sides.items()}
    title = "Where the two best candidates disagree"
    yield listing("disagreements", title, caption, dataset, best.rows[shown], columns)


def _first_rows(pooled: Pooled, among: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The positions that come first by `order`, with each row once however often it was held out."""
    ranked = among[np.argsort(order, kind="stable")]
    return ranked[~pd.Index(pooled.rows[ranked]).duplicated()][:MOST_ROWS]


def _spelled(pooled: Pooled, values: np.ndarray) -> Any:
    return [pooled.truth.names[code] for code in values] if pooled.truth.names else values


def listing(
    name: str, title: str, caption: str, dataset: Dataset, rows: np.ndarray, columns: dict[str, Any]
) -> Table:
    """`columns`, followed by each row's values in the file."""
    listed = {"row": rows, **columns}
    if dataset.sequence and (words := dataset.word_column):
        listed["context"] = [_in_context(dataset, words, row) for row in rows]
    identifiers = [column for column, kind in dataset.types.items() if kind == "id"]
    raw = list(dict.fromkeys([*dataset.ids, *identifiers, *dataset.inputs]))
    for column in raw[:MOST_COLUMNS]:
        heading = f"{column} (data)" if column in listed else column
        listed[heading] = _readable(dataset.frame[column].iloc[rows], dataset.types[column])
    if len(raw) > MOST_COLUMNS:
        caption += f" The first {MOST_COLUMNS} of {len(raw):,} columns are shown."
    return Table(
        name, title, SECTION, pd.DataFrame(listed), f"{caption} {ROW_NUMBERS}", report_rows=REPORT_ROWS
    )


def _in_context(dataset: Dataset, column: str, row: int) -> str:
    """The word in brackets, between its neighbours in the sequence."""
    around = slice(max(row - CONTEXT_WORDS, 0), row + CONTEXT_WORDS + 1)
    words, sequences = (dataset.frame[name].iloc[around] for name in (column, dataset.sequence))
    words = words[sequences == sequences.loc[row]]
    return " ".join(f"[{word}]" if place == row else str(word) for place, word in words.items())


def _readable(cells: pd.Series, kind: str) -> Any:
    if kind == "number":
        return with_integers(cells).array
    if kind == "time_of_day":
        cells = cells.map(as_clock, na_action="ignore")
    if kind == "vector":
        cells = cells.map(as_excerpt, na_action="ignore")
    if kind in MEDIA_TYPES:
        cells = cells.map(str, na_action="ignore")
    if kind == "list":
        cells = cells.map(", ".join).astype(str)
    if kind in ("text", "list"):
        cells = cells.mask(cells.str.len() > MOST_CHARACTERS, cells.str[:MOST_CHARACTERS] + "…")
    return cells.to_numpy()
