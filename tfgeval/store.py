"""Arrays on disk under a content key: atomic, checksummed, free of pickle and bounded in size."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.errors import InputError
from tfgeval.files import home, replacing

DEFAULT_GIGABYTES = 20
ABANDONED_SECONDS = 3600
_ENTRIES = "v1/[0-9a-f][0-9a-f]/*.npz"


def cache_folder() -> Path:
    return home("TFGEVAL_CACHE", "features")


def cache_bytes() -> int:
    text = os.environ.get("TFGEVAL_CACHE_GB") or str(DEFAULT_GIGABYTES)
    try:
        return int(float(text) * 1e9)
    except (ValueError, OverflowError) as error:
        raise InputError(f"TFGEVAL_CACHE_GB is {text!r}. Set it to a number of gigabytes.") from error


class Store:
    """Any number of processes may share a folder. An entry that is damaged or gone is a miss."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.grown = False
        """Whether anything was added, here or by a worker. A warm run need not list the folder."""
        self.failure: str | None = None
        """Why the latest write that failed did so. The caller still has its value."""

    def get(self, key: str) -> Arrays | None:
        path = self._path(key)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:  # zip checks a CRC
                arrays = {name: archive[name] for name in archive.files}
        except Exception:  # damage surfaces as any of a dozen types from zipfile and numpy
            return None
        with suppress(OSError):
            os.utime(path)
        return arrays or None

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The entry, computed and kept if it is not there."""
        if (arrays := self.get(key)) is None:
            self.put(key, arrays := compute())
        return arrays

    def put(self, key: str, arrays: Arrays) -> None:
        self.grown = True
        try:
            with replacing(self._path(key)) as scratch, scratch.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
        except OSError as error:
            self.failure = error.strerror

    def trim(self, limit: int) -> None:
        """Drop what killed runs left half written, then the least recently used entries over `limit`."""
        entries = []
        for path in self.folder.glob(_ENTRIES):
            with suppress(OSError):
                status = path.stat()
                if not path.name.startswith("."):
                    entries.append((status.st_mtime, status.st_size, path))
                elif time.time() - status.st_mtime > ABANDONED_SECONDS:
                    path.unlink()
        total = 0
        for _, size, path in sorted(entries, reverse=True):
            total += size
            if total > limit:
                with suppress(OSError):
                    path.unlink()

    def _path(self, key: str) -> Path:
        return self.folder / "v1" / key[:2] / f"{key}.npz"
