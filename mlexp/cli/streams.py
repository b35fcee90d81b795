"""Standard output and error, made safe for pipes, old locales and `--json`."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any


class _Pipe(io.FileIO):
    """A stream that ignores a closed pipe, so that `mlexp ... | head` still finishes and saves its run."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
                raise
            return len(data)


def harden_streams() -> None:
    """Keep standard output and error from failing on a closed pipe or on a character they cannot encode."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or stream is not getattr(sys, f"__{name}__"):
            continue
        if not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            encoding = "utf-8" if sys.platform == "win32" else stream.encoding
            stream = io.TextIOWrapper(pipe, encoding, line_buffering=True)
            setattr(sys, name, stream)
        stream.reconfigure(errors="backslashreplace")


@contextmanager
def output_diverted() -> Iterator[None]:
    """Sends standard output to standard error, also that of C libraries and of workers (`verbose: 1`)."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(original, 1)
        os.close(original)
