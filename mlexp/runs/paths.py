"""Paths as text. A run that was made on Windows may be opened on macOS or Linux, and the other way round."""

import os
import shlex
import subprocess
from pathlib import PureWindowsPath

from mlexp.config.addresses import is_address, public_address


def path_parts(recorded: str) -> tuple[str, ...]:
    """The folders and the name in a path that a run recorded, whichever slashes divide them."""
    return PureWindowsPath(recorded).parts


def data_name(recorded: str) -> str:
    """A data file's name without its folders, or an address without its credentials."""
    return public_address(recorded) if is_address(recorded) else path_parts(recorded)[-1]


def command_line(*words: object) -> str:
    """A command to paste into this system's shell. Windows' does not take single quotes."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])
