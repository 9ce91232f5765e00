"""Digests, text and atomic writes."""

import hashlib
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tfgeval import limits
from tfgeval.errors import InputError, Unreadable

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class FileState(NamedTuple):
    """It changes whenever the file does."""

    inode: int
    size: int
    written: int
    changed: int


def file_state(path: Path) -> FileState:
    """Refuses all but ordinary files: a named pipe would wait for ever, and a device may never end."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable(f"{path} is a pipe, a device or a folder, not a file. Pass an ordinary file.")
    return FileState(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes. A process reads an unchanged file once."""
    return _digest(path.absolute(), file_state(path))


@lru_cache(maxsize=4096)
def _digest(path: Path, _state: FileState) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(*parts: object) -> str:
    """SHA-256 of plain values: text, numbers, None and tuples of them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def check_length(path: Path, limit: int) -> None:
    if (size := file_state(path).size) > limit:
        raise InputError(
            f"{path} holds {size >> 20} MB, over the limit of {limit >> 20} MB. Is it the right file?"
        )


def read_text(path: Path, limit: int = limits.TEXT_BYTES) -> str:
    """A user's text file: UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    from charset_normalizer import from_bytes

    try:
        check_length(path, limit)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    # With no chunk to judge by, the first of the encodings that fits is taken, however odd the text looks.
    found = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(found)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so that no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically; a failure leaves any earlier file as it was."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_text(text, encoding="utf-8", newline="")
            return
        with replacing(path.resolve()) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Free some space or choose another path."
        ) from error


def expanded(path: str | Path) -> Path:
    """With `~` spelt out. The home of a user who does not exist stays as it is, where pathlib would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def home(variable: str, name: str) -> Path:
    """The folder that an environment variable names, else `name` in the user's cache folder."""
    from platformdirs import user_cache_path

    return expanded(os.environ.get(variable) or user_cache_path("tfgeval") / name)
