"""Which hash grid and ray marcher serve a device."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

import numba
import torch

from reference_model.marcher import Marcher, numba_march, torch_march
from reference_model.triplane import CudaTriPlane, NumbaTriPlane, TorchTriPlane
from tfgeval.errors import InputError, unknown

_MMAP_THRESHOLD, _TRIM_THRESHOLD = -3, -1


@dataclass(frozen=True)
class Backend:
    name: str
    triplane: Callable[[], torch.nn.Module]
    march: Marcher


BACKENDS = {
    "numba": Backend("numba", NumbaTriPlane, numba_march),
    "torch": Backend("torch", TorchTriPlane, torch_march),
    "tinycudann": Backend("tinycudann", CudaTriPlane, torch_march),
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
    if device == "cpu":
        _tune_cpu()
    return BACKENDS[name]


def _has_tinycudann() -> bool:
    try:
        import_module("tinycudann")
    except (ImportError, OSError):
        return False
    return True


def _tune_cpu() -> None:
    """Give numba torch's threads, and have glibc keep freed tensors: fresh pages cost more than the sums."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    torch.set_num_threads(threads)  # starting numba's pool resets OpenMP's count
    with suppress(OSError, AttributeError):
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 512 << 20)
