"""Checkpoints as plain tensors, without torch: safetensors, and both of the formats of `torch.save`.

torch's formats hold a pickle, which may name any function. Here each name that a state dict needs stands for
a function that only takes notes, and any other name is refused.
"""

import io
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError

_OLD_MAGIC = 0x1950A86A20F9469CFC6C
_DTYPES = {
    "Float": "float32",
    "Double": "float64",
    "Half": "float16",
    "BFloat16": "bfloat16",
    "Long": "int64",
    "Int": "int32",
    "Byte": "uint8",
    "Bool": "bool",
}

_Opened = tuple[Any, Callable[[str], Array]]
"""The names in a checkpoint, and a function that reads one tensor."""


def read_tensors(path: Path, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
    """These tensors in float32. The file may hold more, which are not read."""
    import ml_dtypes  # noqa: F401  (it teaches NumPy bfloat16)

    try:
        with (_safetensors if path.suffix.lower() == ".safetensors" else _torch)(path) as (names, read):
            tensors = {name: read(name) for name in shapes if name in names}
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(
            f"{path} is not a checkpoint of plain tensors. Pass a state dict or a .safetensors file."
        ) from error
    for name, shape in shapes.items():
        if name not in tensors:
            raise InputError(f"{path} lacks the tensor {name}: it is for another network.")
        if tensors[name].shape != shape:
            raise InputError(f"{path} has {name} in another shape than {shape}: it is for another network.")
    return {name: np.asarray(tensor, np.float32, order="C") for name, tensor in tensors.items()}


@contextmanager
def _safetensors(path: Path) -> Iterator[_Opened]:
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        yield set(file.keys()), file.get_tensor


@dataclass(frozen=True)
class _Storage:
    key: str
    dtype: np.dtype
    first: int


class _Tensor:
    """Where a tensor's numbers lie. The oldest files set that as its state, and later ones in a call."""

    def __init__(self, *place: Any) -> None:
        self.place = place

    def __setstate__(self, place: tuple[Any, ...]) -> None:
        self.place = place

    def read(self, content_of: Callable[[str], bytes]) -> Array:
        storage, offset, shape, steps = self.place[:4]
        size = storage.dtype.itemsize
        start, strides = (storage.first + offset) * size, [step * size for step in steps]
        if not (content := content_of(storage.key)):  # NumPy checks the bounds of any other buffer
            raise EOFError(storage.key)
        return np.ndarray(shape, storage.dtype, content, start, strides)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")  # some makers saved with Python 2
        self.sizes: dict[str, int] = {}
        """The bytes in each storage."""

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *place: _Tensor(*place)
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch" | "torch.cuda", _ if name.removesuffix("Storage") in _DTYPES:
                return _DTYPES[name.removesuffix("Storage")]
            case "torch" | "torch.cuda", _ if name.removesuffix("Tensor") in _DTYPES:
                return lambda: _Tensor()
        raise pickle.UnpicklingError(f"{module}.{name} is not part of a state dict")

    def persistent_load(self, saved: Any) -> _Storage:
        _, dtype, key, _, count, *rest = saved
        view = rest[0] if rest else None  # the older format can name a part of a storage
        self.sizes[key] = count * np.dtype(dtype).itemsize
        return _Storage(key, np.dtype(dtype), view[1] if view else 0)


@contextmanager
def _torch(path: Path) -> Iterator[_Opened]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"PK"
        file.seek(0)
        state, content_of = _zipped(zipfile.ZipFile(file)) if zipped else _in_sequence(file)
        yield state.keys(), lambda name: state[name].read(content_of)


def _zipped(archive: zipfile.ZipFile) -> tuple[Any, Callable[[str], bytes]]:
    """The format since torch 1.6: the pickle, and a member for each storage."""
    folder = archive.namelist()[0].partition("/")[0]
    state = _Unpickler(io.BytesIO(archive.read(f"{folder}/data.pkl"))).load()
    return state, lambda key: archive.read(f"{folder}/data/{key}")


def _in_sequence(file: IO[bytes]) -> tuple[Any, Callable[[str], bytes]]:
    """The older format: five pickles, then each storage after eight bytes that give its length."""
    magic, _version, _machine = (_Unpickler(file).load() for _ in range(3))
    if magic != _OLD_MAGIC:
        raise pickle.UnpicklingError("not saved by torch")
    reader = _Unpickler(file)
    state, keys = reader.load(), _Unpickler(file).load()
    starts, end = {}, file.tell()
    for key in keys:
        starts[key] = end + 8
        end = starts[key] + reader.sizes[key]

    def content_of(key: str) -> bytes:
        file.seek(starts[key])
        return file.read(reader.sizes[key])

    return state, content_of
