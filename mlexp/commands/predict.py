"""`mlexp predict`: a saved model applied to raw rows."""

import sys
from collections import deque
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mlexp.page import Table
from mlexp.report.terminal import Screen
from mlexp.results.wording import number
from mlexp.runs import exports
from mlexp.runs.models import PLUGINS
from mlexp.runs.predicting import PredictOptions, Predictor
from mlexp.runs.run import Run, load_run
from mlexp.runs.saved_model import SavedModel

ROWS_SHOWN = 20


def predict_command(
    name: str, source: str, output: Path | None, options: PredictOptions, runs_dir: Path, screen: Screen
) -> dict[str, Any]:
    """Print or write the predictions, and return the object for `--json`."""
    run = load_run(name, runs_dir.expanduser(), with_model=True)
    saved = SavedModel(*run.saved_model)
    if output:
        options = options.for_file(output, saved)
    predictor = Predictor(saved, run.path, source, options, run.background)
    if output:
        _check_is_no_input(output, [*predictor.batches.files, *run.folder.facts.get("data", [])], run)
    for note in (f"Model: {saved.manifest['candidate']}, from {run.path}.", *predictor.batches.notes):
        screen.note(note)

    rows = min(predictor.batches.rows, options.least_sure or predictor.batches.rows)
    summary: dict[str, Any] = {"run": str(run.path), "command": "predict", "rows": rows}
    if output:
        with screen.progress("Predicting") as update:
            predictor.write(output.expanduser(), update)
        screen.conclusion([], [f"Wrote {rows:,} predictions to {output}."])
        summary["output"] = str(output)
    elif not screen.results:
        summary["predictions"] = predictor.table().to_dict("records")
    else:
        screen = _print_rows(predictor, rows, screen)

    for note in (
        *predictor.notes,
        *predictor.warnings,
        *run.interval_caveats(options),
        *predictor.finding_notes(),
    ):
        screen.note(note)
    scores, reasons = predictor.scores.scores(run.path / PLUGINS)
    _print_scores(scores, reasons, predictor.scores.labelled, screen)
    summary["scores"] = scores
    summary["findings"] = [asdict(finding) for finding in predictor.unseen_levels.findings()]
    if "refitted" in saved.manifest:
        summary["refitted"] = saved.manifest["refitted"]
    return summary


def _check_is_no_input(output: Path, files: list[dict[str, str]], run: Run) -> None:
    tables = [run.path / f"{name}{output.suffix}" for name in ("predictions", *run.tables)]
    exports.check_is_no_input(output, [*(file["path"] for file in files), *tables])


def _print_rows(predictor: Predictor, rows: int, screen: Screen) -> Screen:
    """Returns the screen for what follows: in a pipe, nothing may be printed among the rows."""
    if not sys.stdout.isatty():
        for piece in exports.csv_pieces(predictor.frames()):
            screen.verbatim(piece.decode())
        return Screen(screen.quiet, results=False)
    with screen.progress("Predicting") as update:
        frames = predictor.frames(update)
        first = next(frames)
        deque(frames, maxlen=0)  # the other rows count for the scores
    screen.tables([Table("", "Predictions", "", first, terminal_rows=ROWS_SHOWN)])
    if rows > ROWS_SHOWN:
        screen.note(f"To keep all {rows:,} rows, add --output FILE.csv.")
    return screen


def _print_scores(scores: dict[str, float | None], reasons: list[str], rows: int, screen: Screen) -> None:
    for reason in reasons:
        screen.note(reason)
    if known := [f"{name} {number(value)}" for name, value in scores.items() if value is not None]:
        sentence = f"On the {rows:,} rows with a known target: {', '.join(known)}."
        if screen.results:
            screen.conclusion([], [sentence])
        else:
            screen.note(sentence)
