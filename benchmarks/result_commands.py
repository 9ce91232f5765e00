"""The commands on ten results of 10,000 frames and 15 metrics: `python -m benchmarks.result_commands`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.results.made import noisy, result, saved
from tfgeval.results.board import add
from tfgeval.results.tables.formats import Table, number, render

SHAPES = {"1 clip": [10_000], "10 clips": [1000] * 10, "125 clips": [80] * 125}


def best_of(repeats, arguments, folder):
    """The least wall and CPU seconds of a fresh process."""
    times = []
    for _ in range(repeats):
        start, used = time.perf_counter(), sum(os.times()[2:4])
        done = subprocess.run([sys.executable, "-m", "tfgeval", *arguments], cwd=folder, capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        times.append((time.perf_counter() - start, sum(os.times()[2:4]) - used))
    return np.min(times, axis=0).tolist()


def measure(lengths, folder):
    random = np.random.default_rng(0)

    def run(index):
        """Systems differ by a few frames at the end of each clip."""
        cut = [length - index % 4 for length in lengths]
        metrics = {f"m{metric}": noisy(random, cut, 30 + index) for metric in range(15)}
        return result(
            f"run{index}", **{m: {c: v.round(5) for c, v in clips.items()} for m, clips in metrics.items()}
        )

    files = saved(folder, *map(run, range(10)))
    add(files, folder / "leaderboard")
    commands = {
        "compare": ["compare", *files],
        "gate": ["gate", files[0], "--baseline", files[9]],
        "leaderboard show": ["leaderboard", "show"],
        "report": ["report", *files],
    }
    return {name: best_of(3, arguments, folder) for name, arguments in commands.items()}


if __name__ == "__main__":
    rows = []
    for shape, lengths in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            for name, seconds in measure(lengths, Path(scratch)).items():
                rows.append([name, shape, *(number(one, 2) for one in seconds)])
    print(
        render([Table(["Command", "Each result", "Wall (s)", "CPU (s)"], sorted(rows, key=str))], "markdown")
    )
