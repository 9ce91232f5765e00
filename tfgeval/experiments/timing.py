"""Timing a command from outside: by when its frames appear, or else by how much longer more frames take."""

import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np
import psutil

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.experiments.hardware import hardware
from tfgeval.experiments.processes import family

POLL_SECONDS = 0.05
WARM_UP_FRAMES = 5
BURST = 0.25
"""A frame that follows another within this share of the mean interval came in the same batch."""
CLEAR = 10
"""How many times the scatter of the short calls the longer ones must take on top, to show a speed."""


@dataclass(frozen=True)
class Call:
    seconds: float
    memory: int
    """The most bytes that the command and its children held together, of those seen."""
    started: float
    """On the clock of the files' dates."""
    frames: int = 0
    arrivals: Array = field(default_factory=lambda: np.zeros(0))
    """Seconds from the start until each frame's file was written."""


def timed_call(command: Sequence[str], folder: Path, marker: Path) -> Call:
    """Run `command` in `folder`. The file `marker` is touched, for the time on the file system's clock."""
    marker.touch()
    begun, memory = time.perf_counter(), 0
    try:
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL)
    except (OSError, ValueError) as error:
        raise InputError(f"{command[0]} cannot be started ({error}). Correct the command.") from error
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(lambda: (process.wait(), time.perf_counter()))
        while not wait([ended], POLL_SECONDS if memory else 0.005).done:
            memory = max(memory, _memory(process.pid))
    status, end = ended.result()
    if status:
        raise InputError(f"the command ended with status {status}.")
    return Call(end - begun, memory, marker.stat().st_mtime)


def _memory(pid: int) -> int:
    total = 0
    for process in family(pid):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def timing_of(short: Sequence[Call], calls: Sequence[Call]) -> dict[str, str | float]:
    """The content of `timing.json`, from the calls on the test clips and others on a short sound."""
    pace, warm_up = _extra_seconds(short, calls), "one call"
    figures = {"peak_memory_mb": max(call.memory for call in calls) / 1e6}
    scope = "the whole command, whose speed was too high to tell from the scatter of its start-up"
    streamed = [_steady(call.arrivals) for call in calls if len(call.arrivals) > 2 * WARM_UP_FRAMES]
    frames, seconds = sum(len(waits) for waits, _ in streamed), sum(span for _, span in streamed)
    # Frames that are all saved at the end show the speed of the disk, and leave the extra time unexplained.
    if frames and seconds > 0 and seconds / frames > (2 / 3 * pace if pace else _mostly(calls)):
        waits = 1000 * np.concatenate([waits for waits, _ in streamed])
        figures |= {
            "fps": frames / seconds,
            "latency_first_ms": 1000 * np.median([call.arrivals[0] for call in calls]),
            "latency_median_ms": np.median(waits),
            "latency_p95_ms": np.quantile(waits, 0.95),
        }
        warm_up += f", then {WARM_UP_FRAMES} frames of each clip"
        scope = "the wait for each frame's file or batch of files; for the first, from the command's start"
    elif pace:
        figures["fps"] = 1 / pace
        scope = "the time that more frames add to the whole command; frames were not seen arriving"
    stated = {"measured_by": "tfgeval", "hardware": hardware(), "warmup": warm_up, "scope": scope}
    return stated | {name: round(float(value), 2) for name, value in figures.items() if value}


def _mostly(calls: Sequence[Call]) -> float:
    """The seconds a frame at which frames would arrive throughout half of each call."""
    return sum(call.seconds for call in calls) / sum(call.frames for call in calls) / 2


def _extra_seconds(short: Sequence[Call], calls: Sequence[Call]) -> float | None:
    """What one more frame adds to a call, where that stands out from the scatter of the start-up."""
    start_up = [call.seconds for call in short]
    frames = fmean(call.frames for call in calls) - fmean(call.frames for call in short)
    seconds = fmean(call.seconds for call in calls) - fmean(start_up)
    scatter = max(float(np.std(start_up)), 0.01 * fmean(start_up))
    return seconds / frames if frames >= WARM_UP_FRAMES and seconds > CLEAR * scatter else None


def _steady(arrivals: Array) -> tuple[Array, float]:
    """After the warm-up: how long each frame's batch was waited for, and the seconds that all took."""
    gaps = np.diff(arrivals)
    leads = np.flatnonzero(gaps > BURST * gaps.mean())
    if not len(leads := leads[leads >= WARM_UP_FRAMES - 1]):
        return np.zeros(0), 0.0
    return np.repeat(gaps[leads], np.diff([*leads, len(gaps)])), float(gaps[leads[0] :].sum())
