"""Records kept until a metric pools them: in memory while they are small, then in a temporary file."""

import weakref
from collections.abc import Iterator, Mapping
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

import numpy as np

from tfgeval.records import as_arrays, from_arrays

MEMORY_BYTES = 32 * 2**20

Key = TypeVar("Key")


class SetAside(Mapping[Key, Any]):
    """Each access reads a record again, so only those in use take memory."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[Key, tuple[int, type, tuple[str, ...]]] = {}

    def add(self, key: Key, record: Any) -> None:
        arrays = as_arrays(record)
        self._places[key] = self._file.seek(0, 2), type(record), tuple(arrays)
        for array in arrays.values():
            np.lib.format.write_array(self._file, array, allow_pickle=False)

    def __getitem__(self, key: Key) -> Any:
        place, kind, names = self._places[key]
        self._file.seek(place)
        return from_arrays(kind, {name: np.lib.format.read_array(self._file) for name in names})

    def __iter__(self) -> Iterator[Key]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
