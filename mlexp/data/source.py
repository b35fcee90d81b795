"""One file to be read: its bytes, decompressed, and its text."""

import bz2
import gzip
import hashlib
import logging
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from mlexp.config.schema import Reading
from mlexp.data.limits import check_size, read_within_limit
from mlexp.errors import Key, UserError

OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
DAMAGE = (
    *(OSError, EOFError, RuntimeError, ValueError, LookupError, TypeError),
    *(zlib.error, lzma.LZMAError, zstd.ZstdError, tarfile.TarError, zipfile.BadZipFile, pa.ArrowException),
)
"""What libraries raise on a damaged file. A flipped bit in a name or a header gets past their own checks."""
HIDDEN = re.compile(r"\.(?!\.$)|__MACOSX")
ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)
ENCODING_NAMES = {
    "utf-8": "UTF-8",
    "utf-16le": "UTF-16",
    "utf-16be": "UTF-16",
    "windows-1252": "Windows-1252",
}
"""The encodings that are read without the `encoding` key."""
CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a]")
GARBLED_CHARACTER = re.compile("[¡-ÿ](?=[¡-ÿ]{2})")
"""Western languages seldom have three of these in a row. Misread Russian or Chinese is full of them."""
NAME_THE_ENCODING = "If it is text, name its `encoding`, such as cp1251, shift_jis or utf-16-le."
CHARACTERS_EXAMINED = 4096

# The decoder logs that it replaced the bytes which it could not read, but such a file is refused.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Like:
    """What the first training file was like, which guides the reading of every later file."""

    format: str
    suffix: str
    names: list[str]
    target: list[str]
    header: bool
    sequence: str | None
    categories: list[str] = field(default_factory=list)
    """The columns that the file itself stated to be categories."""
    tokenizer: dict[str, Any] | None = None
    """For a saved tagger, the fields of the Tokenizer that splits raw text."""

    @property
    def inputs(self) -> list[str]:
        """The names of the columns that are no target."""
        targets = set(self.target)
        return [name for name in self.names if name not in targets]


@dataclass
class Source:
    """What a reader is given: a file, and what the config says about how to read it."""

    path: Path
    reading: Reading
    background: ThreadPoolExecutor
    """Hashes the file while it is parsed."""
    key: Key = ("dataset",)
    """Where the reading keys are in the config."""
    named: list[str] = field(default_factory=list)
    """Columns that the config mentions. A row that holds one is the header."""
    like: Like | None = None
    target: list[str] = field(default_factory=list)
    """The target as the config names it."""
    encodings: set[str] = field(default_factory=set)
    """The encodings met so far. The files of a folder may differ."""
    piece: bytes | None = None
    """Where a large file is read in pieces, the one that stands for its content."""
    _hashing: Future | None = field(default=None, init=False)

    @property
    def is_archive(self) -> bool:
        """Whether the file is a zip or tar archive."""
        return self.path.is_file() and ARCHIVE.search(self.path.name) is not None

    @property
    def holds_new_rows(self) -> bool:
        """Whether the file is read for a stored run, as by `predict`, and is not named in a config."""
        return isinstance(self.reading.path, str) and not self.reading.path

    @cached_property
    def inner_name(self) -> PurePath | None:
        """The name under the compression. A folder, or an archive of several files, has none."""
        if self.path.is_dir():
            return None
        if self.is_archive:
            names = [name for name, _ in islice(self.members(), 2)]
            return names[0] if len(names) == 1 else None
        return self.path.with_suffix("") if self.path.suffix.lower() in OPENERS else self.path

    @property
    def suffix(self) -> str:
        """The extension under the compression, in lower case, such as `.csv` for `rows.CSV.gz`."""
        return self.inner_name.suffix.lower() if self.inner_name else ""

    def error(self, message: str, line: int | None = None) -> UserError:
        """An error that points to this file, or to one of its lines."""
        return UserError(message, place=f"{self.path}:{line}" if line else str(self.path))

    def content(self) -> bytes:
        """The bytes of the file, decompressed."""
        if self.inner_name is None:
            raise self.error("it holds several files. Name one of them, or match them with a glob.")
        if self.piece is not None:
            data = self.piece
            self._hashing = self.background.submit(hashlib.sha256, data)
        elif self.is_archive:
            data = next(self.members())[1]
        elif opener := OPENERS.get(self.path.suffix.lower()):
            with self.reporting_damage(), opener(self.path) as stream:
                data = read_within_limit(stream, self.path)
        else:
            with self.reporting_damage():
                check_size(self.path.stat().st_size, self.path)
                data = self.path.read_bytes()
            self._hashing = self.background.submit(hashlib.sha256, data)
        if not re.search(rb"\S", data):
            raise self.error("the file is empty. Export or download it again.")
        return data

    def text(self) -> str:
        """The content, with `\\n` for every line end."""
        return self.decode(self.content(), str(self.path))

    def decode(self, data: bytes, place: str) -> str:
        """`data` as text, with `\\n` for every line end. An error is reported at `place`."""
        if not data:  # such as an empty document in a folder
            return ""
        if encoding := self.reading.encoding or ("UTF-8" if data.isascii() else None):
            text = self._decode_as(encoding, data, place).removeprefix("\ufeff")
        else:
            from bs4 import UnicodeDammit  # slow to import, and plain ASCII does not need it

            # This follows a byte-order mark, and otherwise takes the first encoding in which `data` is valid.
            decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
            text = decoded.unicode_markup or ""
            # The library reports replaced characters for an empty document too.
            if not text or not decoded.contains_replacement_characters:
                encoding = ENCODING_NAMES.get(decoded.original_encoding or "")
        if not encoding or not _is_readable(text[:CHARACTERS_EXAMINED], encoding):
            message = f"it is binary, or not in UTF-8, UTF-16 or Windows-1252. {NAME_THE_ENCODING}"
            raise UserError(message, place=place)
        self.encodings.add(encoding)
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def members(self) -> Iterator[tuple[PurePath, bytes]]:
        """The visible files of a folder or archive. Nothing is unpacked to disk."""
        total = 0
        with self.reporting_damage():
            for name, size, read in self._entries():
                total += size
                check_size(total, self.path)
                # A name may be absolute, or in an encoding of its own.
                path = PurePath(name.lstrip("/").encode(errors="backslashreplace").decode())
                if not any(map(HIDDEN.match, path.parts)):
                    yield path, read()

    def sha256(self) -> str:
        """The hash of the file as it is stored, or of the names and contents of the files in a folder."""
        if self._hashing:
            return self._hashing.result().hexdigest()
        if self.path.is_file():
            with self.path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        digest = hashlib.sha256()
        for name, data in self.members():
            digest.update(repr((name.as_posix(), len(data))).encode() + data)
        return digest.hexdigest()

    def _entries(self) -> Iterator[tuple[str, int, Callable[[], Any]]]:
        if self.path.is_dir():
            for path in sorted(filter(Path.is_file, self.path.rglob("*")), key=lambda file: file.parts):
                yield str(path.relative_to(self.path)), path.stat().st_size, path.read_bytes
        elif self.path.suffix.lower() == ".zip":
            with zipfile.ZipFile(self.path) as archive:
                for entry in archive.infolist():
                    if not entry.is_dir():
                        yield entry.filename, entry.file_size, partial(archive.read, entry)
        else:
            with tarfile.open(self.path) as tar:
                for member in tar:
                    if member.isfile() and (stream := tar.extractfile(member)):
                        yield member.name, member.size, stream.read

    def _decode_as(self, encoding: str, data: bytes, place: str) -> str:
        try:
            return data.decode(encoding)
        except LookupError:
            message = f"there is no encoding {encoding!r}. Try utf-8, cp1252 or latin-1."
            raise UserError(message, (*self.key, "encoding")) from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            message = f"this line is not in {encoding}. Change `encoding`, or leave it out."
            raise UserError(message, place=f"{place}:{line}") from None

    @contextmanager
    def reporting_damage(
        self, fault: str = "cut short or damaged", remedy: str = "Download or pack it again."
    ) -> Iterator[None]:
        """Turn what a library raises on a damaged file into a message for the user."""
        try:
            yield
        except UserError:
            raise
        except PermissionError:
            raise self.error("you have no permission to read it.") from None
        except DAMAGE as error:
            reason = str(error).partition("\n")[0].rstrip(":")
            raise self.error(f"it is {fault} ({reason}). {remedy}") from None


def _is_readable(text: str, encoding: str) -> bool:
    """Whether at most one character in twenty is such as no text has."""
    unreadable = CONTROL_CHARACTER.findall(text)
    if encoding == "Windows-1252":
        unreadable += GARBLED_CHARACTER.findall(text)
    return len(unreadable) <= 1 + len(text) // 20
