"""Mesh sequences, and the files that list a region's vertices."""

import re
from pathlib import Path

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.files import read_text

_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?(e[+-]?\d+)?", re.IGNORECASE)
_SEPARATORS = re.compile(r"""[\s,;|\[\](){}"'=:]+""")
_LARGEST_INDEX = 2**31


def read_vertices(path: Path) -> Array:
    """Frames x vertices x 3, mapped from the file rather than loaded.

    Also takes FaceFormer's and CodeTalker's frames x 3V, and either form as a batch of one.
    """
    array = _read_numbers(path)
    shape = array.shape
    if array.ndim > 2 and len(array) == 1 and (array.ndim == 4 or shape[-1] != 3):
        array = array[0]
    if array.ndim == 2 and array.shape[1] % 3 == 0 and array.shape[1] > 3:
        array = array.reshape(len(array), array.shape[1] // 3, 3)
    if array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise InputError(
            f"{path} has shape {shape}. Save a mesh sequence as frames x vertices x 3, or frames x 3V."
        )
    return array


def read_region(path: Path, vertices: int | None = None) -> Array:
    """Distinct vertex indices, counted from 0, in rising order; checked against a mesh of `vertices`.

    Takes a `.npy` of indices or of one boolean per vertex, a JSON list, or numbers with any separator.
    """
    numbers = _read_numbers(path).ravel() if path.suffix.lower() == ".npy" else _typed_numbers(path)
    if numbers.dtype == bool:
        numbers = np.flatnonzero(numbers)
    if not len(numbers):
        raise InputError(f"{path} lists no vertices. Write their indices, counted from 0.")
    if len(bad := numbers[~((numbers >= 0) & (numbers < _LARGEST_INDEX) & (numbers == np.floor(numbers)))]):
        raise InputError(f"{path} holds {bad[0]:g}, which is no vertex index. Write whole numbers from 0.")
    indices = np.unique(numbers).astype(np.int64)
    if len(numbers) > 2 and indices[-1] <= 1:
        raise InputError(f"{path} holds only 0 and 1, like a mask. Write the indices of the vertices.")
    counter = numbers[len(numbers) % 2 :: 2]
    if len(counter) > 2 and counter[0] <= 1 and (np.diff(counter) == 1).all():
        raise InputError(f"{path} seems to number its rows. Keep only the column of vertex indices.")
    if vertices is not None and indices[-1] >= vertices:
        raise InputError(
            f"{path} names vertex {indices[-1]}, but the mesh has only {vertices}, counted from 0. "
            "Pass the region file of this topology."
        )
    return indices


def _read_numbers(path: Path) -> Array:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except Exception as error:  # a damaged header surfaces as several types from numpy and tokenize
        raise InputError(
            f"{path} is cut off or is no plain array ({error}). Write it with numpy.save, without objects."
        ) from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {array.dtype} values. Save real numbers.")
    return np.asarray(array)


def _typed_numbers(path: Path) -> Array:
    """The numbers of a text file. Comments are skipped, and so is a title or name before the first."""
    numbers: list[float] = []
    for line in read_text(path).splitlines():
        cells = [cell for cell in _SEPARATORS.split(line.partition("#")[0]) if cell]
        words = [index for index, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)]
        if words and not numbers:
            if words == [0] and re.match(r"[\s{\"']*[^\W\d]\w*[\"']?\s*[=:]", line):
                cells = cells[1:]
            elif cells[0][0].isalpha():
                continue
        if word := next((cell for cell in cells if not _NUMBER.fullmatch(cell)), None):
            raise InputError(
                f"{path} holds {word[:40]!r} among its numbers. List each index of one region in full."
            )
        numbers += map(float, cells)
    return np.array(numbers)
