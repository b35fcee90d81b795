"""A run's model as a folder that predicts without mlexp, laid out as an MLflow model."""

import hashlib
import platform
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import yaml

import mlexp
from mlexp.config.imports import imported_names
from mlexp.errors import UserError, listed
from mlexp.runs.files import read_json, write_bytes, write_json, write_text
from mlexp.runs.handover.dependencies import ROOT, follow_imports, pickled_modules, requirements
from mlexp.runs.handover.model_card import model_card
from mlexp.runs.intervals import HeldOutErrors
from mlexp.runs.models import MANIFEST, MODEL, PLUGINS, write_model
from mlexp.runs.reasons.background import MOST_COLUMNS
from mlexp.runs.run import Run
from mlexp.runs.saved_model import SavedModel

CONTENTS = "export.json"
"""The hash of each file that was written, by which an untouched export is known."""
MADE_BY_USE = ("__pycache__/*.pyc", ".DS_Store")
"""Files that appear when the model runs, or when macOS shows the folder."""
LOADER = "mlexp.runs.handover.standalone"
SCRIPT = f'''\
"""Predict from raw rows: python predict.py IN.csv OUT.csv"""

import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path.insert(0, str(folder / "code"))
    from {LOADER} import main

    sys.exit(main(folder / "model"))
'''


def export(run: Run, destination: Path) -> None:
    """Write the folder. It replaces nothing but an earlier, untouched export."""
    destination = destination.expanduser().resolve()
    saved = SavedModel(*run.saved_model)
    try:
        _check_is_free(destination)
        with _scratch_folder(destination.parent) as scratch:
            draft = scratch / "new"
            _write(run, saved, draft)
            # The folder itself stays, as it may be somebody's working directory.
            destination.mkdir(exist_ok=True)
            _check_is_free(destination)
            for old in list(destination.iterdir()):
                old.move_into(scratch)
            for new in list(draft.iterdir()):
                new.move_into(destination)
    except OSError as error:
        message = f"cannot write this folder ({error.strerror}). Choose another."
        raise UserError(message, place=str(destination)) from error


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Not one of `tempfile`'s: on Windows, files that leave those stay readable by their owner alone."""
    scratch = parent / f".export-{uuid.uuid4().hex[:8]}"
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)


def _check_is_free(destination: Path) -> None:
    if not destination.exists():
        return
    if not destination.is_dir():
        raise UserError("this is a file. Name a new folder.", place=str(destination))
    record = destination / CONTENTS
    if not record.is_file():
        others = sorted(path.name for path in destination.iterdir() if not _is_made_by_use(path))
    else:
        known = _recorded_hashes(record)
        others = [name for name, digest in _hashes(destination).items() if known.get(name) != digest]
        others = others if known else [CONTENTS]
    if others:
        message = (
            f"this folder holds {listed(others, most=3)}, which would be lost. Name a new or empty folder."
        )
        raise UserError(message, place=str(destination))


def _is_made_by_use(path: Path) -> bool:
    return any(map(path.match, MADE_BY_USE))


def _recorded_hashes(record: Path) -> dict[str, str]:
    try:
        return dict(read_json(record)["sha256"])
    except ValueError, KeyError, TypeError:  # it is another file of that name
        return {}


def _hashes(folder: Path) -> dict[str, str]:
    """Of everything in a folder, but for the record itself and the files that using it leaves."""
    hashes = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            hashes[name] = "not a plain file"
        elif path.is_file() and name != CONTENTS and not _is_made_by_use(path):
            with path.open("rb") as file:
                hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def _write(run: Run, saved: SavedModel, folder: Path) -> None:
    model = folder / "model"
    _write_model(run, model)
    HeldOutErrors.of(saved, run.path).write(model)
    background = run.background() if len(saved.manifest["columns"]) <= MOST_COLUMNS else None
    if background:
        background.write(model)

    named = pickled_modules(model)
    for plugin in (model / PLUGINS).rglob("*.py"):
        package = list(plugin.parent.relative_to(model / PLUGINS).parts)
        named.update(imported_names(plugin.read_bytes(), package))
    files_of_model, of_model = follow_imports(named)
    files_of_reading, of_reading = follow_imports([LOADER])
    for file in files_of_model | files_of_reading:
        write_bytes(folder / "code" / file.relative_to(ROOT), file.read_bytes())
    summary = '"""The modules of mlexp that this model needs."""'
    write_text(folder / "code/mlexp/__init__.py", f'{summary}\n\n__version__ = "{mlexp.__version__}"\n')

    python = platform.python_version()
    # The model's first step leads to all the file readers, whose extras it does not need.
    pinned = requirements(of_model - follow_imports(["mlexp.data.load"])[1], of_reading)
    write_text(folder / "requirements.txt", "".join(f"{line}\n" for line in pinned))
    write_text(folder / "predict.py", SCRIPT)
    write_text(folder / "MODEL_CARD.md", model_card(run, python.rpartition(".")[0], background))
    _write_mlflow_files(folder, python)
    write_json(folder / CONTENTS, {"run": run.folder.path.name, "sha256": _hashes(folder)})


def _write_model(run: Run, folder: Path) -> None:
    pipeline, manifest = run.saved_model
    sources = run.path / PLUGINS
    plugins = {path.relative_to(sources).as_posix(): path.read_bytes() for path in sources.rglob("*.py")}
    is_as_saved = "refitted" not in manifest
    if is_as_saved and read_json(run.path / MANIFEST).get("scikit-learn") == version("scikit-learn"):
        # Pickled again, a plug-in's classes would be stored as bytecode.
        for name, source in plugins.items():
            write_bytes(folder / PLUGINS / name, source)
        write_json(folder / MANIFEST, manifest)
        shutil.copyfile(run.path / MODEL, folder / MODEL)
    else:
        write_model(folder, pipeline, manifest, plugins)


def _write_mlflow_files(folder: Path, python: str) -> None:
    flavor = {
        "loader_module": LOADER,
        "code": "code",
        "data": "model",
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
        "python_version": python,
    }
    packages = ["mlflow", "-r requirements.txt"]
    files = {
        "MLmodel": {"flavors": {"python_function": flavor}},
        "python_env.yaml": {"python": python, "build_dependencies": ["pip"], "dependencies": packages},
        "conda.yaml": {
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": packages}],
        },
    }
    for name, content in files.items():
        write_text(folder / name, yaml.safe_dump(content, sort_keys=False))
