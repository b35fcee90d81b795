"""Finding a stored run's data again, and telling whether it is the same."""

from pathlib import Path
from typing import Any

from mlexp.config.experiment import Experiment
from mlexp.runs.folder import RunFolder
from mlexp.runs.models import PLUGINS
from mlexp.runs.paths import path_parts

type FileRecords = list[dict[str, str]]


def relocated(experiment: Experiment, folder: RunFolder) -> Experiment:
    """With the data and the plug-ins where they are now."""
    places = [*folder.path.resolve().parents, Path.cwd()]
    config = experiment.resolved()
    moved = experiment.with_section("dataset", _found(config["dataset"], places))
    if "plugins" not in config or experiment.folder.is_dir():
        return moved
    copies = next(folder.path.glob(f"*/{PLUGINS}"), None)
    return moved.with_section(
        "plugins", copies.resolve() if copies else _found(config["plugins"], places, "path")
    )


def _found(value: Any, places: list[Path], key: str = "") -> Any:
    """Where the data moved along with the run, the ending of its old path lies below one of `places`."""
    if isinstance(value, dict):
        inherited = key in ("path", "dev", "test")
        return {name: _found(item, places, key if inherited else name) for name, item in value.items()}
    if isinstance(value, list):
        return [_found(item, places, key) for item in value]
    if key not in ("path", "dev", "test") or not isinstance(value, str) or not Path(value).is_absolute():
        return value
    if _exists(Path(value)):
        return value
    parts = path_parts(value)
    moved = (place.joinpath(*parts[start:]) for start in range(1, len(parts)) for place in places)
    return next((str(path) for path in moved if _exists(path)), value)


def _exists(path: Path) -> bool:
    return path.exists() or any(Path(path.anchor).glob(str(path.relative_to(path.anchor))))


def _identity(file: dict[str, str]) -> tuple[str | None, ...]:
    return file["part"], file["sha256"], file.get("media_sha256")


def changed_files(before: FileRecords, after: FileRecords, needs_all: bool = True) -> list[str]:
    """How the files that are read now differ from those that the run read, going by their hashes."""
    old, new = ({_identity(file): file["path"] for file in files} for files in (before, after))
    changed = [f"{path} is not what the run read" for key, path in new.items() if key not in old]
    if changed or not needs_all:
        return changed
    return [f"{path} is no longer read" for key, path in old.items() if key not in new]
