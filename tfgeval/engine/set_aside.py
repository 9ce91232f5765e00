"""What must be kept but is seldom looked at: in memory while it is small, then in a temporary file."""

import weakref
from collections.abc import Iterator, Mapping
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.records import as_arrays, from_arrays

LARGE_BYTES = 4 * 2**20

Key = TypeVar("Key")


def is_large(*parts: Arrays) -> bool:
    return sum(array.nbytes for arrays in parts for array in arrays.values()) > LARGE_BYTES


class ArraysAside(Mapping[Key, Arrays]):
    """Each access reads the arrays again, so only those in use take memory."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(LARGE_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[Key, tuple[int, tuple[str, ...]]] = {}

    def add(self, key: Key, arrays: Arrays) -> None:
        self._places[key] = self._file.seek(0, 2), tuple(arrays)
        for array in arrays.values():
            np.lib.format.write_array(self._file, array, allow_pickle=False)

    def __getitem__(self, key: Key) -> Arrays:
        place, names = self._places[key]
        self._file.seek(place)
        return {name: np.lib.format.read_array(self._file) for name in names}

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[Key]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class RecordsAside(Mapping[Key, Any]):
    """The same for records."""

    def __init__(self) -> None:
        self._arrays: ArraysAside[Key] = ArraysAside()
        self._kinds: dict[Key, type] = {}

    def add(self, key: Key, record: Any) -> None:
        self._arrays.add(key, as_arrays(record))
        self._kinds[key] = type(record)

    def __getitem__(self, key: Key) -> Any:
        return from_arrays(self._kinds[key], self._arrays[key])

    def __iter__(self) -> Iterator[Key]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)
