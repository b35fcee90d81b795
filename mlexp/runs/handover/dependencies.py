"""The code that an exported model needs: mlexp's own modules, and other people's libraries."""

import pickle
from collections.abc import Iterable
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from mlexp.config.imports import imported_names
from mlexp.extras import EXTRAS
from mlexp.runs.models import unpickle_model

PACKAGE = "mlexp"
ROOT = Path(__file__).parents[3]
"""The folder that holds the package."""
GATHERER = "mlexp.gathering.gather"
"""A package that imports this loads all its modules, without naming them."""


def pickled_modules(folder: Path) -> set[str]:
    """The modules that the model in a folder names."""
    modules = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            modules.add(module)
            return super().find_class(module, name)

    unpickle_model(folder, RecordingUnpickler)
    return modules


def follow_imports(names: Iterable[str]) -> tuple[set[Path], set[str]]:
    """The files of mlexp that these dotted names lead to, and the other packages that those import."""
    files: set[Path] = set()
    packages = set()
    wanted = list(names)
    while wanted:
        parts = wanted.pop().split(".")
        if parts[0] != PACKAGE:
            packages.add(parts[0])
            continue
        # The package's own `__init__.py` is left out, as it leads to every command.
        for stem in (ROOT.joinpath(*parts[:depth]) for depth in range(2, len(parts) + 1)):
            file = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
            if file in files or not file.is_file():
                continue
            files.add(file)
            package = list(file.parent.relative_to(ROOT).parts)
            imported = _imports_of(file)
            wanted += imported
            if GATHERER in imported:
                wanted += [".".join([*package, module.stem]) for module in stem.glob("[!_]*")]
    return files, packages


@cache
def _imports_of(file: Path) -> tuple[str, ...]:
    """Cached, as an export follows the imports from three starting points."""
    return tuple(imported_names(file.read_bytes(), list(file.parent.relative_to(ROOT).parts)))


def requirements(of_model: set[str], of_reading: set[str]) -> list[str]:
    """The installed distributions of these packages, pinned. Of the extras, only the model's own count."""
    optional = {module for extra in EXTRAS.values() for module in extra.modules}
    providers = packages_distributions()
    names = {name for package in of_model | (of_reading - optional) for name in providers.get(package, ())}
    # A local version, such as 2.9.0+cpu, is not on PyPI.
    return [f"{name}=={version(name).partition('+')[0]}" for name in sorted(names - {PACKAGE}, key=str.lower)]
