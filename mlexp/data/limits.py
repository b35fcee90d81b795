"""Bounds far above real use, so that a runaway file is refused before it fills the memory."""

import os
from pathlib import Path

from mlexp.errors import UserError

MOST_BYTES = 8 * 2**30
MOST_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 256 * 2**20
MOST_COLUMNS = 500_000
CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


def check_size(size: int, path: Path) -> None:
    """Refuse `size` bytes as the content of `path`, decompressed."""
    if size <= ALWAYS_ALLOWED_BYTES:
        return
    if size > MOST_BYTES:
        message = f"it holds more than {MOST_BYTES // 2**30} GiB, the most that is read. Use a sample of it."
        raise UserError(message, place=str(path))
    if path.is_file() and size > MOST_EXPANSION * path.stat().st_size:
        message = f"it expands to over {MOST_EXPANSION} times its size. If that is right, unpack it first."
        raise UserError(message, place=str(path))


def check_columns(count: int, place: str) -> None:
    if count > MOST_COLUMNS:
        message = f"it has {count:,} columns, and at most {MOST_COLUMNS:,} are read. Keep fewer in the file."
        raise UserError(message, place=place)


def check_dense(rows: int, columns: int, what: str, remedy: str) -> None:
    """Refuse a dense matrix of floats that cannot fit in memory. `what` names the column behind it."""
    needed, memory = 8 * rows * columns, memory_size()
    if needed > memory:
        raise UserError(
            f"{what} would make a dense table of {rows:,} rows by {columns:,} columns, which takes "
            f"{needed / 2**30:,.1f} GiB; this machine has {memory / 2**30:,.1f} GiB. {remedy}"
        )


def memory_size() -> int:
    """The bytes of memory of this machine or container; 64 GiB where the system does not say."""
    if not hasattr(os, "sysconf"):
        return 64 * 2**30
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    allowed = CONTAINER_MEMORY.read_text().strip() if CONTAINER_MEMORY.exists() else ""
    return min(physical, int(allowed)) if allowed.isdigit() else physical
