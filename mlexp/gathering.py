"""Registries that fill themselves, so that a new entry touches one file."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any


def gather(package: str) -> dict[str, Any]:
    """The `ENTRIES` of every module in a package, by name."""
    found = iter_modules(import_module(package).__path__)
    modules = [import_module(f"{package}.{module.name}") for module in found]
    return dict(sorted(entry for module in modules for entry in getattr(module, "ENTRIES", {}).items()))
