"""What a rendering reports of its own speed."""

import sys
import time
from collections.abc import Iterator

import numpy as np

from tfgeval.arrays import Image
from tfgeval.experiments.hardware import hardware

WARM_UP = 5


class Stopwatch:
    def __init__(self, batch: int = 1) -> None:
        """Frames that are made `batch` at a time have no latency of their own."""
        self.batch = batch
        self.seconds: list[float] = []

    def timed(self, frames: Iterator[Image]) -> Iterator[Image]:
        """`frames`, noting how long each took to make."""
        asked = time.perf_counter()
        for frame in frames:
            self.seconds.append(time.perf_counter() - asked)
            yield frame
            asked = time.perf_counter()

    def report(self, device: str, scope: str, train_seconds: float) -> dict[str, str | float]:
        """The content of `timing.json`."""
        skipped = -(-WARM_UP // self.batch) * self.batch
        skipped *= skipped < len(self.seconds)
        steady = 1000 * np.array(self.seconds[skipped:])
        latencies = {
            "latency_first_ms": 1000 * self.seconds[0],
            "latency_median_ms": np.median(steady),
            "latency_p95_ms": np.quantile(steady, 0.95),
        }
        figures = {
            "fps": 1000 / steady.mean(),
            **(latencies if self.batch == 1 else {}),
            "train_time_s": train_seconds,
            **_peak_memory(),
        }
        stated: dict[str, str | float] = {
            "hardware": hardware(device),
            "scope": scope,
            "warmup": f"{skipped} frames",
        }
        return stated | {name: round(float(value), 2) for name, value in figures.items()}


def _peak_memory() -> dict[str, float]:
    if sys.platform == "win32":
        return {}
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return {"peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6}
