"""What differs between runs: their settings, data files and versions."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mlexp.config import yaml_io
from mlexp.config.addresses import with_public_addresses
from mlexp.errors import listed
from mlexp.runs.folder import RunFolder

NOT_SET = "(not set)"
HASH_DIGITS = 12
WITHOUT_EFFECT = ("name", "plugins")


def differences(folders: Sequence[RunFolder]) -> dict[str, list[str]]:
    """For each thing that is not the same in all the runs, its value in each."""
    described = [dict(description(folder)) for folder in folders]
    keys = dict.fromkeys(key for found in described for key in found)
    values = {key: [found.get(key, NOT_SET) for found in described] for key in keys}
    return {key: found for key, found in values.items() if len(set(found)) > 1}


def differences_in_words(differing: Mapping[str, list[str]]) -> str:
    """One sentence that names what differs."""
    if not differing:
        return "The runs have the same settings, data and versions."
    return f"The runs differ in {listed(differing)}."


def description(folder: RunFolder) -> Iterator[tuple[str, str]]:
    """A run's settings, data and versions, as names and values."""
    facts = folder.facts
    yield "command", facts["command"]
    for number, path in enumerate(folder.configs, start=1):
        config = {
            key: value for key, value in yaml_io.read(path).content.items() if key not in WITHOUT_EFFECT
        }
        yield from _flattened(config, prefix="" if number == 1 else f"config-{number}.")
    yield from _flattened({key: facts[key] for key in ("files", "arguments") if key in facts}, prefix="")
    hashes: dict[str, list[str]] = {}
    for file in facts.get("data", []):
        hashes.setdefault(file.get("part", "train"), []).append(file["sha256"][:HASH_DIGITS])
    for part, digests in hashes.items():
        yield f"content of the {part} data", ", ".join(digests)
    for path in sorted(folder.path.glob("plugins/**/*.py")):
        yield f"content of {path.relative_to(folder.path).as_posix()}", _digest(path.read_bytes())
    for library, version in facts.get("versions", {}).items():
        yield f"version of {library}", version
    if commit := facts.get("git_commit"):
        yield "git commit", commit[:HASH_DIGITS]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:HASH_DIGITS]


def _flattened(section: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    """Each value as text, under its dotted key."""
    for key, value in section.items():
        if key == "model" and not prefix and isinstance(value, str):
            value = {"type": value}  # the two ways to write a model must compare as equal
        if value is None:
            continue
        if isinstance(value, Mapping) and value:
            yield from _flattened(value, f"{prefix}{key}.")
            continue
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        yield f"{prefix}{key}", with_public_addresses(text)
