"""Digests, text and atomic writes."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from tfgeval import limits
from tfgeval.errors import InputError


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes. A process reads an unchanged file once."""
    status = path.stat()
    return _digest(path.resolve(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4096)
def _digest(path: Path, _state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(*parts: object) -> str:
    """SHA-256 of plain values: text, numbers, None and tuples of them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def read_text(path: Path, limit: int = limits.TEXT_BYTES) -> str:
    """A user's text file: UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    from bs4 import UnicodeDammit

    try:
        if (size := path.stat().st_size) > limit:
            raise InputError(
                f"{path} holds {size >> 20} MB, over the limit of {limit >> 20} MB. Is it the right file?"
            )
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if len(data) < 4:  # too short for the library to recognise a byte-order mark
        return data.decode("ascii", errors="ignore")
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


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


def home(variable: str, name: str) -> Path:
    """The folder that an environment variable names, else `name` in the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get(variable) or user_cache_path("tfgeval") / name).expanduser()
