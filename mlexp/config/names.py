"""Short names for candidates and data sets, made of what tells them apart."""

import ntpath
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from mlexp.config.choices import Axis, AxisChoice, Variant, marker_of, options_of
from mlexp.config.values import IN_SESSION, is_frame
from mlexp.errors import Key

LONGEST_FOLDER_NAME = 60
LONGEST_FILE_NAME = 48

_MODEL_KEYS = (("model",), ("model", "type"))


@dataclass(frozen=True)
class Setting:
    """What one variant has at a key where others differ."""

    key: Key
    value: Any
    label: str | None = None
    """Replaces `key=value` in a name. The empty label is for a setting that another's label covers."""


def settings_of(choices: Iterable[AxisChoice]) -> list[Setting]:
    """The settings that tell a variant with these choices from the other variants."""
    return [setting for choice in choices for setting in _settings_by_option(choice.axis)[choice.position]]


def by_dotted_key(settings: Iterable[Setting]) -> dict[str, Any]:
    """The settings as a dict with keys such as `model.C`."""
    return {
        "model" if setting.key in _MODEL_KEYS else ".".join(map(str, setting.key)): setting.value
        for setting in settings
    }


@lru_cache(maxsize=256)
def _settings_by_option(axis: Axis) -> list[list[Setting]]:
    """A component is known by its type and, among others of that type, by the parameters that differ."""
    headings = [_heading(option, axis.key) for _, option in axis.options]
    leaves = [dict(_leaves(option, axis.key)) for _, option in axis.options]
    alike = Counter(map(repr, headings))
    shared = Counter(
        (repr(heading), key, repr(value))
        for heading, found in zip(headings, leaves, strict=True)
        for key, value in found.items()
    )
    settings = []
    for (name, option), heading, found in zip(axis.options, headings, leaves, strict=True):
        label = name if isinstance(name, str) else None
        keeps_value = label is None or axis.key in _MODEL_KEYS or _is_plain(option)
        own = [Setting(axis.key, heading if keeps_value else label, label or _step_label(axis, heading))]
        if label is None and len(alike) == 1 and isinstance(option, dict) and axis.key not in _MODEL_KEYS:
            own = [replace(own[0], label="")]  # all the options have this type, so the name leaves it out
        if marker_of(option, axis.key) and label is None:
            own = []
        elif keeps_value:
            own += [
                Setting(key, value, "" if label else None)
                for key, value in found.items()
                if key not in (axis.key, (*axis.key, "type"))
                and shared[repr(heading), key, repr(value)] < alike[repr(heading)]
            ]
        settings.append(own)
    return settings


def _step_label(axis: Axis, heading: Any) -> str | None:
    """`pca` and `no pca` read better than `steps.0=pca` and `steps.0=none`."""
    match axis.key:
        case ("steps",) | ("steps", int()) if heading is not None:
            return str(heading)
        case ("steps",) | ("steps", int()):
            others = {_heading(option, axis.key) for _, option in axis.options} - {None}
            return f"no {others.pop() if len(others) == 1 else 'step'}"
    return None


def _is_plain(value: Any) -> bool:
    """Whether the value holds no mapping, at any depth."""
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return not isinstance(value, dict)


def _heading(value: Any, key: Key) -> Any:
    """A value in brief: a component's type, or the names of some groups or steps."""
    if marker := marker_of(value, key):
        return "tuned" if marker == "tune" else "grid"
    if isinstance(value, dict) and "type" in value:
        return _heading(value["type"], key)
    if isinstance(value, dict) and key[0] == "dataset" and "path" in value:
        return stem(value["path"])
    if isinstance(value, dict):
        return "+".join(name for name, item in value.items() if item is not None) or None
    if isinstance(value, list) and (key == ("steps",) or not _is_plain(value)):
        return "+".join(str(_heading(item, (*key, 0))) for item in value if item is not None) or None
    if isinstance(value, str):
        return value.removeprefix(IN_SESSION)
    return stem(value) if is_frame(value) else value


def _leaves(value: Any, key: Key) -> Iterator[tuple[Key, Any]]:
    """Each plain value inside `value`, with its key. Those inside a grid belong to that grid's own axis."""
    marker = marker_of(value, key)
    if marker == "grid":
        return
    if marker == "tune":
        yield key, "tuned"
    elif not _is_plain(value):
        for name, item in options_of(value):
            yield from _leaves(item, (*key, name))
    elif not is_frame(value):
        yield key, value


def model_type(model: Any) -> str:
    """The model's type, such as `svm`, however the model was written."""
    return str(_heading(model, ("model",)))


def candidate_names(candidates: list[tuple[str, list[Setting]]]) -> list[str]:
    """`linear_svm, ngram_range=(1, 2)`, from each candidate's model and settings."""
    short = _short_keys({setting.key for _, settings in candidates for setting in settings})
    names = []
    for model, settings in candidates:
        labels = [setting.label for setting in settings if setting.key in _MODEL_KEYS and setting.label]
        if labels and any(setting.key in _MODEL_KEYS and setting.label is None for setting in settings):
            labels.append(model)
        others = [
            f"{short[setting.key]}={shown(setting.value)}" if setting.label is None else setting.label
            for setting in settings
            if setting.key not in _MODEL_KEYS
        ]
        names.append(", ".join(filter(None, [*(labels or [model]), *others])))
    return _numbered(names, " #")


def _short_keys(keys: set[Key]) -> dict[Key, str]:
    """The shortest ending of each key that no other key has."""
    paths = {key: key[:-1] if key[-1] == "type" else key for key in keys}
    endings = Counter(path[start:] for path in set(paths.values()) for start in range(len(path)))
    short = {}
    for key, path in paths.items():
        unique = (path[start:] for start in reversed(range(len(path))) if isinstance(path[start], str))
        shortest = next((end for end in unique if endings[end] == 1), path)
        short[key] = ".".join(map(str, shortest))
    return short


def shown(value: Any) -> str:
    """A value as it appears in a name."""
    if isinstance(value, list):
        return f"({', '.join(map(shown, value))})"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and not value.is_integer():
        return f"{value:.10g}"
    return str(value).removeprefix(IN_SESSION)


def stem(path: Any) -> str:
    """`adult` for `data/adult.data.gz`, `wine` for `sklearn:wine`, and the folder's name for a glob."""
    if isinstance(path, list) and path:
        return stem(path[0])
    if not isinstance(path, str):
        return "data"
    path = re.sub(r"^(sklearn|openml):", "", path.partition("?")[0] if "://" in path else path)
    plain = [part for part in PurePath(path).parts if "*" not in part]
    name = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", plain[-1] if plain else "", flags=re.IGNORECASE)
    return PurePath(name).stem or "data"


def dataset_names(variants: list[Variant], keys: Iterable[str]) -> list[str]:
    """A folder name for each data set, from the first of `keys` that tell it from the others."""
    words: list[tuple[str, ...]] = [() for _ in variants]
    for key in keys:
        for in_full in (False, True):
            more = [_dataset_words(variant, key, in_full) for variant in variants]
            longer = [tuple(dict.fromkeys((*old, *new))) for old, new in zip(words, more, strict=True)]
            if len(set(longer)) > len(set(words)):
                words = longer
    names = []
    for variant, parts in zip(variants, words, strict=True):
        text = "-".join(parts or _dataset_words(variant, "path", in_full=False))
        names.append(re.sub(r"[\s\x00-\x1f/\\:*?\"<>|.\[\]]+", "_", text).strip("_-")[:LONGEST_FOLDER_NAME])
    return _numbered([name or "data" for name in names], "-")


def _dataset_words(variant: Variant, key: str, in_full: bool) -> list[str]:
    on_key = (choice for choice in variant.choices if choice.axis.key[1:2] in ((), (key,)))
    labels = [choice.label for choice in on_key if choice.label]
    value = variant.value.get(key)
    if labels and not in_full:
        return labels
    if value is None:
        return ["all" if key == "where" else f"no_{key}"]
    if key in ("path", "dev", "test"):
        return [PurePath(value).parent.name if in_full and isinstance(value, str) else stem(value)]
    return ["_".join(_words(value))]


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for name, item in options_of(value):
            if isinstance(name, str):
                yield name
            yield from _words(item)
    else:
        yield shown(value)


def _numbered(names: list[str], separator: str) -> list[str]:
    """Add a number to each repeated name. Case is ignored, as some file systems ignore it."""
    taken = {name.casefold() for name in names}
    seen: dict[str, int] = defaultdict(int)
    unique = []
    for name in names:
        folded = name.casefold()
        seen[folded] += 1
        while seen[folded] > 1 and f"{folded}{separator}{seen[folded]}" in taken:
            seen[folded] += 1
        unique.append(name if seen[folded] == 1 else f"{name}{separator}{seen[folded]}")
    return unique


def file_name(text: str) -> str:
    """As much of the text as is safe in a file's name and in a shell."""
    encoding = sys.getfilesystemencoding()
    text = text.encode(encoding, "replace").decode(encoding)
    name = re.sub(r"[^\w.]+", "-", text)[:LONGEST_FILE_NAME].strip("-.") or "run"
    return f"_{name}" if ntpath.isreserved(name) else name  # Windows keeps `con` and `aux` for devices
