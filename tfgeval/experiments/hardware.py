"""What a timing was made on, in words."""

import platform
import re
from pathlib import Path

from tfgeval.networks.backends import gpu_count
from tfgeval.networks.runtime import core_count


def hardware(device: str | None = None) -> str:
    """The `device` on which torch worked. Without one, all that a command may have used."""
    if device is None:
        gpus = [hardware(f"cuda:{index}") for index in range(gpu_count())]
        return ", ".join([_processor(), f"{core_count()} cores", *gpus])
    import torch

    if device == "cpu":
        return f"{_processor()}, {torch.get_num_threads()} threads"
    return torch.cuda.get_device_name(device)


def _processor() -> str:
    described = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", described.read_text()) if described.exists() else None
    return named[1] if named else platform.processor() or platform.machine()
