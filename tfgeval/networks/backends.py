"""Where networks run: on ONNX Runtime on the CPU, or on torch on a GPU that it can really use."""

import ctypes
import os
import re
import sys
from dataclasses import dataclass
from importlib.util import find_spec

from tfgeval.errors import InputError

_WHICH_TORCH = "Install the torch that https://pytorch.org/get-started/ gives for this GPU and its driver"


@dataclass(frozen=True)
class Device:
    name: str = "cpu"
    """As torch takes it."""
    label: str = "CPU"
    """As a reader knows it."""
    problem: str | None = None
    """Why a GPU that is here is not used, with the cure."""


def check_device_name(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InputError(f"Unknown device {device!r}. Choose auto, cpu, cuda or cuda:N.")


def choose_device(device: str) -> Device:
    """`auto` is a GPU if one works, else the CPU. A GPU that was asked for must work."""
    check_device_name(device)
    if device == "cpu":
        return Device()
    number = int(device.partition(":")[2] or os.environ.get("TFGEVAL_GPU") or 0)  # a worker is given its own
    if number >= _driver_count():
        if device == "auto":
            return Device()
        raise InputError(f"--device {device}: this machine has no such GPU. Use --device cpu.")
    found = _tried(f"cuda:{number}" if number or ":" in device else "cuda")
    if found.problem and device != "auto":
        raise InputError(f"--device {device}: {found.problem} Or use --device cpu.")
    return found


def gpu_count() -> int:
    """The GPUs that torch sees. Without one there is no need to pay for importing it."""
    if not _driver_count() or not find_spec("torch"):
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def _driver_count() -> int:
    """The GPUs that NVIDIA's driver shows to this process."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int(0)
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return 0 if failed else count.value


def _tried(name: str) -> Device:
    """`is_available()` is also true of a GPU for which this torch has no kernels, so one operation is run."""
    if not find_spec("torch"):
        return Device(problem="The GPU needs torch. In the checkout, run: pip install '.[gpu]'.")
    try:
        import torch

        ones = torch.ones(1, 1, 3, 3, device=name)
        torch.nn.functional.conv2d(ones, ones).relu().cpu().numpy()
        return Device(name, torch.cuda.get_device_name(name))
    except Exception as error:  # a torch without CUDA raises AssertionError, a broken one OSError
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        cure = "Free some of its memory" if "out of memory" in cause else _WHICH_TORCH
        return Device(problem=f"torch cannot use the GPU ({cause}). {cure}.")
