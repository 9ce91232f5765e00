"""How often the intervals hold and the gate cries wolf: `python -m benchmarks.calibration [trials]`."""

import sys

import numpy as np

from tests.results.made import noisy, result, series
from tfgeval.results.gate import gate
from tfgeval.results.intervals import estimate
from tfgeval.results.tabular import Table, number, render

METRICS = 12
LENGTHS = {
    "1 clip of 30 s": lambda random: [750],
    "1 clip of 12 s": lambda random: [300],
    "5 clips of 3 s": lambda random: [75] * 5,
    "5 clips of 2 to 20 s": lambda random: random.integers(50, 500, 5),
    "5 clips: 30 s and 4 x 3 s": lambda random: [750, 75, 75, 75, 75],
    "30 clips of 2 to 20 s": lambda random: random.integers(50, 500, 30),
}


def coverage(lengths, link, clip_sd, trials):
    random, held = np.random.default_rng(1), 0
    for _ in range(trials):
        frames = lengths(random)
        clips = noisy(random, frames, 0, 1, clip_sd * (len(frames) > 1), link)
        low, high = estimate({name: series(values) for name, values in clips.items()}).ci95
        held += low <= 0 <= high
    return 100 * held / trials


def false_alarms(lengths, tolerance, trials):
    """Two runs of one system, with independent noise in every metric: 1 by frame and 0.5 by clip."""
    random, alarms = np.random.default_rng(2), 0
    about = {f"m{index}": {"tolerance": tolerance} for index in range(METRICS)}
    for _ in range(trials):
        frames = lengths(random)
        runs = [
            result(
                name, about, **{one: noisy(random, frames, clip_sd=0.5 * (len(frames) > 1)) for one in about}
            )
            for name in "ab"
        ]
        alarms += not gate(*runs).passed
    return 100 * alarms / trials


def main(trials=2000):
    cases = [(link, clip_sd) for link in (0.8, 0.95) for clip_sd in (0, 1)]
    tolerances = (0, 0.1, 0.3)
    columns = [f"r={link}, clip sd={sd}" for link, sd in cases] + [f"tolerance {one}" for one in tolerances]
    rows = [
        [
            name,
            *(number(coverage(lengths, *case, trials), 1) for case in cases),
            *(number(false_alarms(lengths, tolerance, trials // 4), 1) for tolerance in tolerances),
        ]
        for name, lengths in LENGTHS.items()
    ]
    print(render([Table(["Data", *columns], rows, "Coverage, then false alarms, in percent")], "markdown"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
