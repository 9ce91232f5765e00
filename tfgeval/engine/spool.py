"""Clips' arrays set aside until a metric pools them: in memory while small, then in a temporary file."""

from collections.abc import Iterator, Mapping
from tempfile import SpooledTemporaryFile

import numpy as np

from tfgeval.arrays import Arrays

MEMORY_BYTES = 32 * 2**20


class Spool(Mapping[str, Arrays]):
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115 (open until `close`)
        self._places: dict[str, tuple[int, tuple[str, ...]]] = {}

    def add(self, clip: str, arrays: Arrays) -> None:
        self._places[clip] = self._file.seek(0, 2), tuple(arrays)
        for array in arrays.values():
            np.lib.format.write_array(self._file, np.asarray(array), allow_pickle=False)

    def close(self) -> None:
        self._file.close()

    def __getitem__(self, clip: str) -> Arrays:
        place, names = self._places[clip]
        self._file.seek(place)
        return {name: np.lib.format.read_array(self._file) for name in names}

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
