"""What a run was made with."""

import platform
import subprocess
from importlib.metadata import version
from pathlib import Path

import mlexp

LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")


def library_versions() -> dict[str, str]:
    """The versions of everything that can change a number."""
    libraries = {name: version(name) for name in LIBRARIES}
    return {"mlexp": mlexp.__version__, "python": platform.python_version(), **libraries}


def git_commit() -> str | None:
    """The commit that is checked out in the working directory, if that is in a repository."""
    # On a Mac without the developer tools, calling git opens a window that offers to install them.
    if not any((folder / ".git").exists() for folder in (Path.cwd(), *Path.cwd().parents)):
        return None
    try:
        answer = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, check=True)
    except OSError, subprocess.CalledProcessError:
        return None
    return answer.stdout.decode().strip()
