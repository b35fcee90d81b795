"""A config's files as a Dataset, and new rows read as they were."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mlexp.config.schema import DatasetConfig, Reading
from mlexp.data.checks import check_roles, check_target, without_foreign_labels
from mlexp.data.dataset import Dataset, Part
from mlexp.data.files import Files
from mlexp.data.frame import FrameBuilder
from mlexp.data.hidden_labels import without_placeholder_labels
from mlexp.data.media_columns import content_hashes
from mlexp.data.missing_codes import without_missing_codes
from mlexp.data.names import match_column, match_columns
from mlexp.data.numbered_classes import target_holds_classes
from mlexp.data.parts import PART_KEYS, joined_as_in_training, read_parts
from mlexp.data.roles import Roles, Typing, declared_rules
from mlexp.data.sampling import sampled
from mlexp.data.scales import describe_scales
from mlexp.data.shaping import relabelled, selected
from mlexp.data.source import Like
from mlexp.data.stacking import renamed_like, with_own_sequences
from mlexp.data.table import RawTable, Rule, Say
from mlexp.errors import UserError, listed
from mlexp.page import Finding


def load(
    config: DatasetConfig, used: Collection[str] | None = None, *, to_learn: bool = True, seed: int = 0
) -> Dataset:
    """Read, join, relabel, filter, sample and type the rows.

    A faulty value stops the run only in the columns that have a role or are `used`; None means all that are
    not ignored. Without `to_learn`, a target with a single value is let through.
    """
    files = Files(config, named=_mentioned(config), target=config.target, sequence=config.sequence)
    say, tables = files.notes.append, read_parts(config, files)
    roles = Roles.find(config, tables["train"])
    declared = declared_rules(config, tables["train"])
    typing = Typing(roles, declared, tables["train"].rules, config.task)

    _relabel(list(tables.values()), roles.target, config.relabel, say)
    if "test" in tables:
        tables["test"] = without_placeholder_labels(tables["test"], tables["train"], roles.target, say)
    tables = {part: _filtered(table, part, config, typing, say) for part, table in tables.items()}
    names = list(tables["train"].columns)
    strict = roles.needed | _used_columns(names, used, roles)
    for part in list(tables)[1:]:
        needed = strict - {roles.weight, *(roles.target if part == "test" else ())}
        _require(tables[part], [name for name in names if name in needed], tables["train"].columns)
    tables = {part: _with_sequences(table, roles.sequence, part) for part, table in tables.items()}
    if config.sample is not None:
        tables["train"] = sampled(tables["train"], config.sample, roles.group or roles.sequence, seed, say)

    frame, rules, findings = _typed(
        list(tables.values()), typing, strict, say, finds_codes=config.missing != [], to_learn=to_learn
    )
    layout = _layout(config, files, roles, rules)
    dataset = _dataset(config.path, frame, rules, tables, roles, files, layout)
    _record_media(dataset)
    if scales := describe_scales(rules):
        say(scales)
    say(_describe_types(rules))
    files.show_notes()
    check_target(dataset, must_vary=to_learn and config.task != "clustering")
    check_roles(dataset, tables["train"].place)
    return replace(dataset, declared=frozenset(declared), findings=findings)


def load_like(source: Any, layout: dict[str, Any], columns: Collection[str]) -> Dataset:
    """New rows, typed by the `layout` of a Dataset. They must have `columns`; ids and labels are kept."""
    table, files = read_like(source, layout, columns)
    return type_like(source, table, files, layout, columns)[0]


def read_like(source: Any, layout: dict[str, Any], columns: Collection[str]) -> tuple[RawTable, Files]:
    """The cells of new rows, read and joined as the training rows were, and the record of that reading."""
    rules, roles = layout["rules"], Roles.from_layout(layout["roles"])
    reading = Reading(path="", **layout["reading"])
    files = Files(reading, named=list(columns), sequence=roles.sequence, like=Like(**layout["like"]))
    table = renamed_like(rules, files.read(source, "train", ()))
    for number, join in enumerate(layout["join"]):
        if any(name not in table.columns for name in columns):
            table = joined_as_in_training(table, join, number, files)
    _require(table, columns, rules)
    return table, files


def type_like(
    source: Any, table: RawTable, files: Files, layout: dict[str, Any], columns: Collection[str]
) -> tuple[Dataset, dict[str, Rule]]:
    """What `read_like` gave as a Dataset, and the rules with what these cells have added to them."""
    version = layout.get("version", 1)
    rules = {name: Rule(**rule, version=version) for name, rule in layout["rules"].items()}
    roles, say = Roles.from_layout(layout["roles"]), files.notes.append
    wanted = {
        *columns,
        *roles.ids,
        *roles.needed,
        *(name for name, rule in rules.items() if rule.type == "id"),
    }
    names = [name for name in rules if name in wanted and name in table.columns]
    roles = roles.among(names)
    _relabel([table], roles.target, layout["relabel"], None)
    table = _with_sequences(table, roles.sequence, "train")
    strict = {*columns, *roles.target}
    builder = FrameBuilder(
        [table], lambda cells, _: rules[cells.name], strict.__contains__, say, learns=False
    )
    dense = {*roles.needed, *(name for name in names if rules[name].type != "number")}
    frame, found = builder.build(names, dense)
    dataset = _dataset(source, frame, found, {"train": table}, roles, files, layout)
    return without_foreign_labels(dataset, rules), found


def _typed(
    tables: list[RawTable], typing: Typing, strict: set[str], say: Say, *, finds_codes: bool, to_learn: bool
) -> tuple[pd.DataFrame, dict[str, Rule], list[Finding]]:
    """The tables as one frame, each column's rule, and the findings. The first table decides them all."""
    roles, training = typing.roles, tables[0]
    targets = typing.target_rules([training.cells(name) for name in roles.target], say)
    # Building the frame empties the tables, and the target may have to be read once more.
    target_tables = [_only(roles.target, table) for table in tables]
    builder = FrameBuilder(
        tables,
        lambda cells, say: targets.get(cells.name) or typing.rule(cells, say),
        strict.__contains__,
        say,
    )
    frame, rules = builder.build(list(training.columns), dense={*roles.needed, *roles.ids, *typing.declared})

    findings: list[Finding] = []
    if finds_codes:
        frame, rules, findings = without_missing_codes(frame, rules, typing, training.rows, to_learn)
    if target_holds_classes(frame, rules, typing, training.rows, say):
        (name,) = roles.target
        as_classes = Rule("category", missing_codes=rules[name].missing_codes)
        builder = replace(builder, tables=target_tables, rule_of=lambda cells, say: as_classes)
        classes, class_rules = builder.build([name], dense=[name])
        frame[name], rules[name] = classes[name], class_rules[name]
    return frame, rules, findings


def _record_media(dataset: Dataset) -> None:
    """Add the hash of each part's images and sounds to the record of its files."""
    hashes = content_hashes(dataset)
    for record in dataset.files:
        if record["part"] in hashes:
            record["media_sha256"] = hashes[record["part"]]


def _only(names: list[str], table: RawTable) -> RawTable:
    return replace(table, columns={name: table.columns[name] for name in names if name in table.columns})


def _mentioned(config: DatasetConfig) -> list[str]:
    """The columns that the config names, which help a reader to find the header."""
    roles = (config.group, *config.time, config.weight, config.sequence)
    keys = (name for join in config.join for name in join.on)
    return [
        *config.target,
        *config.ignore,
        *config.id,
        *config.types,
        *config.where,
        *keys,
        *filter(None, roles),
    ]


def _relabel(tables: list[RawTable], target: list[str], mapping: dict[str, str], say: Say | None) -> None:
    if not mapping:
        return
    if not target and say:
        raise UserError("there is no target to relabel. Set `target`.", ("dataset", "relabel"))
    unmet = set(mapping)
    for table in tables:
        for name in set(target) & set(table.columns):
            table.columns[name], met = relabelled(table.cells(name), mapping)
            table.rules.pop(name, None)
            unmet -= met
    if unmet and say:
        say(f"`relabel` names {listed(map(repr, sorted(unmet)))}, which no row has.")


def _filtered(table: RawTable, part: Part, config: DatasetConfig, typing: Typing, say: Say) -> RawTable:
    # An unlabelled test file cannot be filtered by its labels.
    unlabelled = [name for name in typing.roles.target if name not in table.columns]
    where = {name: test for name, test in config.where.items() if not match_column(name, unlabelled)}
    if not where:
        return table
    rows = selected(table, where, typing.rule, check=part == "train")
    if not len(rows):
        raise UserError(
            f"none of the {table.rows:,} rows of `{PART_KEYS[part]}` meets it.", ("dataset", "where")
        )
    say(f"`where` keeps {len(rows):,} of the {table.rows:,} rows of `{PART_KEYS[part]}`.")
    return table.take(rows)


def _used_columns(names: list[str], used: Collection[str] | None, roles: Roles) -> set[str]:
    if used is None:
        return set(names) - {*roles.ignored, *roles.ids}
    known = dict.fromkeys(names)
    return {name for pattern in used for name in match_columns(pattern, known)}


def _require(table: RawTable, names: Collection[str], known: Collection[str]) -> None:
    """Stop unless a later file has the columns `names`."""
    if absent := [name for name in names if name not in table.columns]:
        others = [name for name in table.columns if name not in known]
        hint = f" Its other columns are {listed(map(repr, others))}." if others else ""
        message = (
            f"it lacks the column{'s' * (len(absent) > 1)} {listed(map(repr, absent))} of the training rows."
        )
        raise UserError(message + hint, place=re.sub(r"(:|, row )\d+$", "", table.place(0)))


def _with_sequences(table: RawTable, name: str | None, part: Part) -> RawTable:
    """Some token tables name a sequence only on its first row."""
    if name is None:
        return table
    cells = table.cells(name)
    table.columns[name] = replace(cells, values=pc.fill_null_forward(cells.strings).fill_null("0"))
    return table if part == "train" else with_own_sequences(table, name, part)


def _layout(config: DatasetConfig, files: Files, roles: Roles, rules: dict[str, Rule]) -> dict[str, Any]:
    """What `load_like` needs to know, as JSON. A rule is stored without its defaults."""
    assert files.like
    plain = vars(Rule("id")) | {"type": None}
    return {
        "version": Rule.version,
        "reading": {
            key: getattr(config, key) for key in Reading.model_fields if key not in ("path", "types")
        },
        "like": vars(files.like),
        "join": [dict(join) | {"path": _as_json(join.path)} for join in config.join if join.on],
        "relabel": config.relabel,
        "roles": asdict(roles),
        "rules": {
            name: {key: value for key, value in vars(rule).items() if value != plain[key]}
            for name, rule in rules.items()
        },
    }


def _as_json(path: Any) -> Any:
    paths = path if isinstance(path, list) else [path]
    return [str(entry) for entry in paths] if all(isinstance(entry, str | Path) for entry in paths) else None


def _dataset(
    path: Any,
    frame: pd.DataFrame,
    rules: dict[str, Rule],
    tables: dict[Part, RawTable],
    roles: Roles,
    files: Files,
    layout: dict[str, Any],
) -> Dataset:
    ends = np.cumsum([table.rows for table in tables.values()])
    parts = {
        part: np.arange(end - table.rows, end)
        for (part, table), end in zip(tables.items(), ends, strict=True)
    }
    first = files.records[0].get("copy", files.records[0]["path"]).removeprefix("sklearn:")
    name = "data" if isinstance(path, pd.DataFrame) else Path(first).name.partition(".")[0] or "data"
    types = {column: rule.type for column, rule in rules.items()}
    return Dataset(
        name, frame, types, parts, **vars(roles), files=files.records, layout=layout, notes=files.notes
    )


def _describe_types(rules: dict[str, Rule]) -> str:
    columns = defaultdict(list)
    for name, rule in rules.items():
        # Without quotes, it would be unclear where one of a survey's questions ends.
        columns[rule.type].append(repr(name) if " " in name else name)
    return "Types: " + "; ".join(f"{kind} ({listed(names)})" for kind, names in columns.items()) + "."
