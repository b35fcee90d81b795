"""The saved model: the only file of a run that is ever unpickled."""

import importlib
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mlexp.errors import UserError
from mlexp.runs.files import read_json, whole, write_bytes, write_json

MODEL = "model.joblib"
MANIFEST = "model.json"
PLUGINS = "plugins"


def write_model(folder: Path, pipeline: Any, manifest: dict[str, Any], plugins: dict[str, bytes]) -> None:
    import cloudpickle

    for name, source in plugins.items():
        write_bytes(folder / PLUGINS / name, source)
    write_json(folder / MANIFEST, {**manifest, "scikit-learn": version("scikit-learn")})
    # cloudpickle stores a notebook's or script's classes by value, and all else as a plain pickle.
    # `joblib.load` reads that, and joblib's own writer is many times slower on a vocabulary.
    with whole(folder / MODEL) as draft, draft.open("wb") as file:
        cloudpickle.dump(pipeline, file, protocol=5)


def read_model(folder: Path, refit: str) -> tuple[Any, dict[str, Any]]:
    """The pipeline and its manifest. `refit` is the advice for a model that cannot be loaded."""
    manifest = read_json(folder / MANIFEST)
    saved, installed = manifest.pop("scikit-learn", None), version("scikit-learn")
    if saved != installed:
        message = f"the model was saved under scikit-learn {saved}, and this is {installed}. {refit}"
        raise UserError(message, place=str(folder))
    try:
        with _importable(folder / PLUGINS), (folder / MODEL).open("rb") as file:
            return pickle.load(file), manifest
    except ModuleNotFoundError as error:
        message = f"the model needs the module {error.name!r}. Install it and try again."
        raise UserError(message, place=str(folder)) from error
    except Exception as error:  # A damaged pickle can raise anything.
        raise UserError(f"the model cannot be loaded ({error}). {refit}", place=str(folder)) from error


@contextmanager
def _importable(plugins: Path) -> Iterator[None]:
    """The run's own copies of the user's modules, even where others of those names are imported already."""
    names = {path.stem for path in plugins.glob("*") if path.name != "__pycache__"}

    def take_out() -> dict[str, Any]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in names}

    others = take_out()
    sys.path.insert(0, str(plugins))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(plugins))
        take_out()
        sys.modules.update(others)
