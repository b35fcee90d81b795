"""The model card: what an exported model predicts, from which data, how well, and within which limits."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mlexp.data.times import as_clock
from mlexp.errors import listed
from mlexp.registry.tasks import TASKS
from mlexp.report.cells import cell, visible
from mlexp.report.papers import escape_markdown
from mlexp.results.wording import number
from mlexp.runs.paths import data_name
from mlexp.runs.reasons.background import Background
from mlexp.runs.run import Run

MOST_ROWS = 200
USAGE = """\
In a new environment with Python {python}:

```
pip install -r requirements.txt
python predict.py IN.csv OUT.csv
```

`python predict.py --help` lists the options. In MLflow, `mlflow.pyfunc.load_model(FOLDER).predict(frame)`."""


def model_card(run: Run, python: str, background: Background | None) -> str:
    """The card as Markdown."""
    manifest = run.saved_model[1]
    sections = {
        "Use": [USAGE.format(python=python)],
        "Decisions": _decisions(run, manifest),
        "Data": _data(run),
        "Columns": _columns(manifest, background),
        "Score": _score(run, manifest),
        "Findings": [_bullets(f"{finding.message} ({finding.code})" for finding in run.page.findings)],
        "Limits": [_bullets(_limits(manifest))],
    }
    blocks = [
        f"# Model card: {_text(manifest['candidate'])}",
        _text(_purpose(manifest)),
        _text(run.page.plain_answer),
    ]
    for title, paragraphs in sections.items():
        if paragraphs:
            blocks += [f"## {title}", *paragraphs]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _purpose(manifest: dict[str, Any]) -> str:
    if not TASKS[manifest["task"]].supervised:
        return "This model assigns each row to a cluster."
    target = manifest["layout"]["roles"]["target"]
    purpose = f"This model predicts {listed(target, 30)} ({manifest['task']})."
    if list(manifest["names"]) in ([], target):  # numbers, or a column for each label
        return purpose
    return f"{purpose} Its classes are {listed(manifest['names'], 30)}."


def _decisions(run: Run, manifest: dict[str, Any]) -> list[str]:
    """Why a prediction may not be the likeliest class."""
    paragraphs = [_text(table.caption) for table in run.page.tables if table.name == "decision_threshold"]
    if costs := manifest.get("costs"):
        names = manifest["names"]
        rows = [
            (true, predicted, f"{cost:g}")
            for true, of_true in zip(names, costs, strict=True)
            for predicted, cost in zip(names, of_true, strict=True)
            if cost != (true != predicted)
        ]
        paragraphs += [
            "Some mistakes cost more than others, so a prediction may not be the likeliest class. "
            "A mistake costs 1 and a right answer 0, except for these:",
            _table(("True class", "Predicted class", "Cost"), rows[:MOST_ROWS]),
        ]
    return paragraphs


def _data(run: Run) -> list[str]:
    facts = run.folder.facts
    files = [(data_name(file["path"]), file["part"], file["sha256"]) for file in facts.get("data", [])]
    origin = (
        f"The training data has {run.metrics['rows']:,} rows. "
        f"The model comes from the run {run.folder.path.name} of {facts['started'][:10]}, "
        f"made by mlexp {facts['versions']['mlexp']}."
    )
    return [_text(origin), _text(facts.get("note") or ""), _table(("File", "Part", "SHA-256"), files)]


def _columns(manifest: dict[str, Any], background: Background | None) -> list[str]:
    names, rules = manifest["columns"], manifest["layout"]["rules"]
    rows = [(name, rules[name]["type"], _usual(name, rules[name], background)) for name in names[:MOST_ROWS]]
    more = f"model/model.json lists all {len(names):,}." if len(names) > MOST_ROWS else ""
    introduction = "New rows need these columns, in any order, written as in the training file."
    return [introduction, _table(("Column", "Type", "Usual values"), rows), more]


def _usual(name: str, rule: dict[str, Any], background: Background | None) -> str:
    values = background.columns.get(name, {}).get("values", []) if background else rule.get("levels", [])
    values = [value for value in values if value is not None]
    if not values or isinstance(values[0], str):
        return listed(values)
    ends = min(values), max(values)
    if rule["type"] == "date":
        return " to ".join(f"{pd.Timestamp(int(end), unit='us'):%Y-%m-%d}" for end in ends)
    if rule["type"] == "time_of_day":
        return " to ".join(map(as_clock, ends))
    return " to ".join(map(cell, ends))


def _score(run: Run, manifest: dict[str, Any]) -> list[str]:
    summary = run.metrics
    winner = next(entry for entry in summary["candidates"] if entry["name"] == manifest["candidate"])
    baseline = (summary.get("baseline") or {}).get("scores", {})
    rows = [
        (name, _estimate(score), _estimate(baseline.get(name))) for name, score in winner["scores"].items()
    ]
    paragraphs = [_text(" ".join(run.page.answer))]
    if corrected := summary.get("best_corrected"):
        paragraphs.append(
            f"On new rows like these, expect {_text(summary['metric'])} {_estimate(corrected)}. "
            "That allows for the luck in picking the best of several models, and the table does not."
        )
    table = _table(("Metric", "Score (95% interval)", "Baseline"), rows)
    return [*paragraphs, table, _text(run.page.methods)]


def _estimate(score: dict[str, Any] | None) -> str:
    if not score or score.get("mean") is None:
        return ""
    if score.get("low") is None or score.get("high") is None:
        return number(score["mean"])
    return f"{number(score['mean'])} ({number(score['low'])} to {number(score['high'])})"


def _limits(manifest: dict[str, Any]) -> Iterator[str]:
    yield "The score holds for rows like the training rows. Check it again when their source changes."
    yield "The model knows nothing of a level, word or range of numbers that its training rows lacked."
    yield "It shows associations, not causes, and repeats any bias in its data. Scores can differ by group."
    if "refitted" in manifest:
        yield f"This is not the model that was scored. {manifest['refitted']}"
    if manifest["layout"]["join"]:
        yield "The training rows were joined with other files. New rows must bring those columns with them."
    for network in manifest.get("networks", []):
        yield f"It builds on the pretrained network {network['name']}, which it may download on first use."
    yield "The model is a pickle: loading it runs code, and it needs the versions in requirements.txt."
    yield "The folder can hold parts of the training data, such as levels, words or a model's stored rows."


def _text(words: object) -> str:
    """Users' text stays text in Markdown."""
    return escape_markdown(visible(" ".join(str(words).split())))


def _bullets(sentences: Iterator[str]) -> str:
    return "\n".join(f"- {_text(sentence)}" for sentence in sentences) or "None."


def _table(header: tuple[str, ...], rows: list[tuple[str, str, str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_text, line))} |" for line in lines)
