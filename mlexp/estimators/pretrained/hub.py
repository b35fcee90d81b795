"""Finding a network's files, in a folder or on Hugging Face, at one exact revision."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from mlexp.errors import UserError

SETTINGS = ("*.json", "*.txt", "*.model", "*.jinja")
WEIGHTS = ("*model*.safetensors", "*pytorch_model*.bin")
"""In order of preference. PyTorch's own format is loaded in the mode that runs no code."""
OTHER_RUNTIMES = ("onnx/", "openvino/", "coreml/")


@dataclass(frozen=True)
class Checkpoint:
    """A name on Hugging Face with a commit, or a folder with a hash of its files."""

    name: str
    revision: str

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> Checkpoint:
        """The network at `revision`, or else as it is now. Nothing is downloaded."""
        if Path(name).is_dir():
            paths = [Path(name, file) for file in _needed(_folder_listing(Path(name)))]
            return cls(name, folder_revision(name, paths, revision))
        return cls(name, _commit(name, revision))

    @property
    def files(self) -> dict[str, int]:
        """The size of each file that is needed."""
        is_folder = Path(self.name).is_dir()
        return _needed(_folder_listing(Path(self.name)) if is_folder else _hub_listing(self))

    @property
    def has_weights(self) -> bool:
        """Whether it has weights that PyTorch can load."""
        return any(_matches(file, WEIGHTS) for file in self.files)

    @property
    def bytes_to_download(self) -> int:
        """The size of the files that are not on this machine yet."""
        from huggingface_hub import try_to_load_from_cache

        if Path(self.name).is_dir():
            return 0
        return sum(
            size
            for file, size in self.files.items()
            if not try_to_load_from_cache(self.name, file, revision=self.revision)
        )

    def fetch(self, only: str | None = None) -> Path:
        """The folder that holds its files, or at least the one named. What is lacking is downloaded."""
        from huggingface_hub import snapshot_download

        if Path(self.name).is_dir():
            return Path(self.name)
        files = [only] if only else list(self.files)
        is_cached = not self.bytes_to_download
        with asking_hub(self.name):
            return Path(
                snapshot_download(
                    self.name, revision=self.revision, allow_patterns=files, local_files_only=is_cached
                )
            )


class Pretrained:
    """An estimator that runs a network, which it names by these two parameters."""

    model: str
    revision: str | None

    @property
    def network(self) -> Checkpoint:
        """The network that the parameters name."""
        return Checkpoint.find(self.model, self.revision)

    @property
    def bytes_to_download(self) -> int:
        """The size of what it must download before it can run."""
        return self.network.bytes_to_download


@contextmanager
def asking_hub(name: str) -> Iterator[None]:
    """Keep Hugging Face's client quiet, and turn its errors into one for the user."""
    from huggingface_hub.errors import HTTPError
    from huggingface_hub.utils import disable_progress_bars, tqdm

    # Even a hidden bar would leave its monitoring thread behind, in a process that is about to fork.
    tqdm.monitor_interval = 0
    try:
        with disable_progress_bars():
            yield
    except (OSError, ValueError, HTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"{name!r} is not a folder, and Hugging Face did not give it: {reason}") from error


def folder_revision(folder: str, files: list[Path], expected: str | None) -> str:
    """One hash of a folder's files, which are read again only when they have changed."""
    found = _hash_of_unchanged(tuple((file, file.stat().st_size, file.stat().st_ctime_ns) for file in files))
    if expected not in (None, found):
        raise UserError(f"the files in {folder} are no longer those of revision {expected}. Train again.")
    return found


@cache
def _hash_of_unchanged(files_as_changed: tuple[tuple[Path, int, int], ...]) -> str:
    digest = hashlib.sha256()
    for file, *_ in files_as_changed:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


@cache
def _commit(name: str, revision: str | None) -> str:
    """Without a connection, the client answers with the commit that it saw last."""
    from huggingface_hub import resolve_revision

    with asking_hub(name):
        return str(resolve_revision(name, revision=revision).resolved)


@cache
def _hub_listing(network: Checkpoint) -> dict[str, int]:
    from huggingface_hub import RepoFile, get_cached_repo_tree, list_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    with asking_hub(network.name):
        try:
            entries: list[Any] = get_cached_repo_tree(network.name, revision=network.revision)
        except CachedRepoTreeNotFoundError:
            entries = list(list_repo_tree(network.name, revision=network.revision, recursive=True))
    return {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}


def _folder_listing(folder: Path) -> dict[str, int]:
    files = sorted(filter(Path.is_file, [*folder.glob("*"), *folder.glob("[0-9]_*/*")]))
    return {file.relative_to(folder).as_posix(): file.stat().st_size for file in files}


def _needed(listing: dict[str, int]) -> dict[str, int]:
    """The settings, and the weights in one format. A repository often has them in several."""
    files = [file for file in listing if not file.startswith(OTHER_RUNTIMES)]
    weights = [pattern for pattern in WEIGHTS if any(_matches(file, (pattern,)) for file in files)][:1]
    return {file: listing[file] for file in files if _matches(file, (*SETTINGS, *weights))}


def _matches(file: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(file, pattern) for pattern in patterns)
