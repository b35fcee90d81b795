"""The files that `score` was given, and the name of each."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlexp.config.addresses import is_address, public_address
from mlexp.config.names import stem
from mlexp.config.values import IN_MEMORY
from mlexp.data.detection import BY_SUFFIX
from mlexp.data.files import expand
from mlexp.errors import UserError

BASELINE = "baseline"


def named_sources(sources: Any) -> dict[str, Any]:
    """Each file, address or DataFrame, under a name of its own. A dict gives the names itself."""
    if isinstance(sources, Mapping):
        if BASELINE in sources:
            raise UserError(f"{BASELINE!r} is the name of mlexp's own baseline. Choose another name.")
        return {str(name): _checked(source) for name, source in sources.items()}
    found = [one for source in sources for one in expand(_checked(source), ())]
    paths = [
        f"predictions_{number}" if isinstance(source, pd.DataFrame) else str(source)
        for number, source in enumerate(found, start=1)
    ]
    if repeated := [path for path, count in Counter(paths).items() if count > 1]:
        raise UserError("this file is given twice. Give each file once.", place=repeated[0])
    return dict(zip(_short_names(paths), found, strict=True))


def _checked(source: Any) -> Any:
    """A path, an address without its credentials, or a DataFrame."""
    if isinstance(source, pd.Series):
        source = source.to_numpy()
    if isinstance(source, np.ndarray | list | tuple):
        if np.ndim(source) != 1:
            raise UserError("give several columns of predictions as a DataFrame, with a name for each.")
        return pd.DataFrame({"prediction": source})
    return public_address(source) if is_address(source) else source


def _short_names(paths: list[str]) -> list[str]:
    """The files' stems. Where those are not distinct, their names, or else their paths."""
    stems = [stem(Path(path).name) for path in paths]
    names = [Path(path).name for path in paths]
    stems = [name if short == BASELINE else short for short, name in zip(stems, names, strict=True)]
    # The folders that all the paths share say nothing. On Windows, they need not even share a drive.
    parts = [Path(path).absolute().parts for path in paths]
    while len({own[0] for own in parts}) == 1 and min(map(len, parts)) > 1:
        parts = [own[1:] for own in parts]
    relative = [Path(*own).as_posix() for own in parts]
    for choice in (stems, names, relative):
        if len(set(choice)) == len(paths) and BASELINE not in choice:
            return choice
    return [f"./{path}" for path in paths]


def as_recorded(source: Any) -> str:
    """A source as `run.json` holds it."""
    if isinstance(source, pd.DataFrame):
        return IN_MEMORY
    return source if is_address(source) else str(Path(source).expanduser().absolute())


def has_no_known_suffix(source: Any) -> bool:
    """Whether a file's name says nothing about its format, as `system.txt` and `test.de` do not."""
    if not isinstance(source, str | Path) or not Path(source).expanduser().is_file():
        return False
    return not any(suffix.lower() in BY_SUFFIX for suffix in Path(source).suffixes)
