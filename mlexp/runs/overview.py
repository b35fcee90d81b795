"""A run in one row: what was run on which data, and its best score."""

from typing import Any

from mlexp.errors import UserError, listed
from mlexp.runs.folder import RunFolder
from mlexp.runs.paths import data_name
from mlexp.runs.run import Run

FIELDS = ("run", "status", "best", "metric", "score", "command", "dataset", "scheme", "note", "started")
MEAN_RANK = "mean rank"


def overview(folder: RunFolder) -> dict[str, Any]:
    """A value or None for each of `FIELDS`. A damaged run has the status `unreadable`."""
    row = dict.fromkeys(FIELDS) | {"run": folder.path.name}
    try:
        facts = folder.facts
        summary = Run(folder).metrics if folder.has_results else {}
        return row | {
            # From outside, a run that was killed looks like one that is still going.
            "status": "unfinished" if folder.status == "running" else folder.status,
            **_best(summary),
            "command": facts["command"],
            "dataset": _dataset(facts, summary),
            "scheme": _scheme(folder, summary),
            "note": facts.get("note"),
            "started": facts["started"],
        }
    except UserError, KeyError, TypeError, AttributeError:  # JSON of another shape
        return row | {"status": "unreadable"}


def _best(summary: dict[str, Any]) -> dict[str, Any]:
    if ranks := (summary.get("ranks") or {}).get("mean"):
        best = min(ranks, key=ranks.get)
        return {"best": best, "metric": MEAN_RANK, "score": ranks[best]}
    if "agreement" in summary:
        return {"metric": "krippendorff_alpha", "score": summary["agreement"]["krippendorff_alpha"]["value"]}
    best, metric = summary.get("best"), summary.get("metric")
    scores = {entry["name"]: entry["scores"] for entry in summary.get("candidates", [])}
    return {"best": best, "metric": metric, "score": scores.get(best, {}).get(metric, {}).get("mean")}


def _dataset(facts: dict[str, Any], summary: dict[str, Any]) -> str | None:
    """The name of the first data file, or the names of several data sets."""
    if "datasets" in summary:
        return listed((dataset["name"] for dataset in summary["datasets"]), most=3)
    if not facts.get("data"):
        return None
    return data_name(facts["data"][0]["path"])


def _scheme(folder: RunFolder, summary: dict[str, Any]) -> str | None:
    names = [part["scheme"]["name"] for part in summary.get("datasets", [summary]) if "scheme" in part]
    if summary and not names:  # the stored fits name it too
        from mlexp.runs.frames import stored_scheme

        paths = [*folder.path.glob("contest.parquet"), *folder.path.glob("*/contest.parquet")]
        names = [stored_scheme(path.parent) for path in paths]
    return ", ".join(dict.fromkeys(names)) or None
