"""Which hash grid and which field serve a device."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib import import_module

import torch

from reference_model.avist.field import Field
from reference_model.avist.fused import FusedField
from reference_model.avist.threads import kernels_take_threads
from reference_model.avist.triplane import CudaTriPlane, TorchTriPlane
from tfgeval.errors import InputError, unknown


@dataclass(frozen=True)
class Backend:
    name: str
    triplane: Callable[[], torch.nn.Module]
    field: type[Field] = Field
    running: Callable[[], AbstractContextManager[None]] = nullcontext
    """To be entered around long work."""


BACKENDS = {
    "numba": Backend("numba", TorchTriPlane, FusedField, kernels_take_threads),
    "torch": Backend("torch", TorchTriPlane),
    "tinycudann": Backend("tinycudann", CudaTriPlane),
}


def choose_backend(name: str, device: str) -> Backend:
    """`auto` is numba on the CPU; on a GPU, tinycudann where it can be imported, else plain torch."""
    if name == "auto":
        name = "numba" if device == "cpu" else "tinycudann" if _has_tinycudann() else "torch"
    if name not in BACKENDS:
        raise unknown("back end", name, ["auto", *BACKENDS])
    if name == "numba" and device != "cpu":
        raise InputError("The numba back end runs on the CPU. Pass --device cpu, or another --backend.")
    if name == "tinycudann" and (device == "cpu" or not _has_tinycudann()):
        raise InputError("The tinycudann back end needs a GPU and the package tinycudann, built from source.")
    return BACKENDS[name]


def _has_tinycudann() -> bool:
    try:
        import_module("tinycudann")
    except (ImportError, OSError):
        return False
    return True
