"""Tables with the same columns, one under another."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.names import match_column
from mlexp.data.table import Cells, Place, RawTable
from mlexp.errors import UserError, listed


def stack(tables: list[RawTable], sequence: str | None) -> RawTable:
    """The files of a list or glob as one table."""
    if len(tables) == 1:
        return tables[0]
    if weighted := next((table for table in tables if table.weight), None):
        tables = [_with_weights(table, weighted) for table in tables]
    first = tables[0]
    names = list(first.columns)
    if first.open_ended:
        names = list(dict.fromkeys(name for table in tables for name in table.columns))
    tables = [_with_exactly(names, table) for table in tables]
    if sequence := match_column(sequence or first.sequence or "", names):
        tables = [with_own_sequences(table, sequence, str(number)) for number, table in enumerate(tables, 1)]
    starts = np.cumsum([0, *(table.rows for table in tables)])
    place = _chained([table.place for table in tables], starts)
    sparse = [name for name in names if all(isinstance(table.columns[name], int) for table in tables)]
    columns: dict[str, Cells | int] = {name: position for position, name in enumerate(sparse)}
    for name in names:
        if name not in columns:
            columns[name] = _stacked_cells([table.cells(name) for table in tables], place, starts)
    matrix = stacked_matrix(tables, sparse) if sparse else None
    documents = [table.conllu for table in tables if table.conllu]
    return replace(
        first,
        columns={name: columns[name] for name in names},
        rows=int(starts[-1]),
        place=place,
        matrix=matrix,
        conllu="\n\n".join(documents) if len(documents) == len(tables) else None,
    )


def stacked_matrix(tables: Sequence[RawTable], names: list[str]) -> Any:
    """The sparse columns `names` of all the tables, as one matrix."""
    from scipy import sparse

    blocks = [table.matrix[:, [table.columns[name] for name in names]] for table in tables]
    return sparse.vstack(blocks, format="csc", dtype=float)


def renamed_like(names: Collection[str], table: RawTable) -> RawTable:
    """`table` with its columns spelled as in `names`, where they differ only in case or spaces."""
    wanted = set(names)
    absent = [name for name in names if name not in table.columns]
    others = [name for name in table.columns if name not in wanted]
    if table.open_ended:
        return _with_zeros(table, absent)
    renames = {found: name for name in absent if (found := match_column(name, others)) is not None}
    columns = {
        renames.get(name, name): replace(cells, name=renames[name])
        if name in renames and isinstance(cells, Cells)
        else cells
        for name, cells in table.columns.items()
    }
    return replace(table, columns=columns)


def with_own_sequences(table: RawTable, name: str, prefix: str) -> RawTable:
    """Sentence 1 of one file is not sentence 1 of the next."""
    cells = table.cells(name)
    values = pc.binary_join_element_wise(prefix, cells.strings, ":")
    return replace(table, columns=table.columns | {name: replace(cells, values=values)})


def _with_weights(table: RawTable, weighted: RawTable) -> RawTable:
    """A row whose file states no weight has the weight 1."""
    name = weighted.weight
    if name is None or name in table.columns:
        return table
    ones = Cells(name, pa.array(np.ones(table.rows)), table.place)
    return replace(table, columns=table.columns | {name: ones}, weight=name, ignored=weighted.ignored)


def _with_zeros(table: RawTable, names: list[str]) -> RawTable:
    matrix = table.matrix.copy()
    matrix.resize(table.rows, matrix.shape[1] + 1)
    return replace(table, columns=table.columns | dict.fromkeys(names, matrix.shape[1] - 1), matrix=matrix)


def _with_exactly(names: list[str], table: RawTable) -> RawTable:
    table = renamed_like(names, table)
    if differing := sorted(set(names) ^ set(table.columns)):
        message = f"its columns differ from the first file's in {listed(map(repr, differing))}."
        raise UserError(
            f"{message} Files that are read together need the same columns.", place=table.place(0)
        )
    return table


def _stacked_cells(pieces: list[Cells], place: Place, starts: np.ndarray) -> Cells:
    alike = len({cells.values.type for cells in pieces}) == 1
    values = pa.concat_arrays([cells.values if alike else cells.strings for cells in pieces])
    decimals = {cells.habits.decimal for cells in pieces} - {None}
    habits = replace(
        pieces[0].habits,
        decimal=decimals.pop() if len(decimals) == 1 else None,
        na_is_missing=any(cells.habits.na_is_missing for cells in pieces),
    )
    return Cells(pieces[0].name, values, place, habits, _chained([cells.home for cells in pieces], starts))


def _chained[T](places: list[Callable[[int], T]], starts: np.ndarray) -> Callable[[int], T]:
    def place(row: int) -> T:
        table = int(np.searchsorted(starts, row, side="right")) - 1
        return places[table](row - starts[table])

    return place
