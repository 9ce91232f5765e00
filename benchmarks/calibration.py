"""How often the intervals hold and the gate cries wolf: `python -m benchmarks.calibration [trials]`."""

import sys
from itertools import permutations

import numpy as np

from tests.results.made import RATE, noisy, result, series
from tfgeval.results.gate import gate
from tfgeval.results.rules import Rule, Rules
from tfgeval.results.tables.formats import Table, number, render
from tfgeval.stats.intervals import estimate

METRICS = 12
LENGTHS = {
    "1 clip of 30 s": lambda random: [750],
    "1 clip of 12 s": lambda random: [300],
    "2 clips of 3 s": lambda random: [75] * 2,
    "3 clips of 3 s": lambda random: [75] * 3,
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


def noisy_run(name, random, frames, clip_sd, metrics):
    """The first metric has a row every second, as `sync_corr` does, and the others one for each frame."""
    clips = {metric: noisy(random, frames, clip_sd=clip_sd) for metric in metrics}
    clips[metrics[0]] = {
        clip: series(values[::RATE], np.arange(0, len(values), RATE) / RATE)
        for clip, values in clips[metrics[0]].items()
    }
    return result(name, **clips)


def false_alarms(lengths, tolerances, sets):
    """Each ordered pair of four runs of one system, whose noise is 1 by frame and 0.5 by clip."""
    random, failed = np.random.default_rng(2), []
    names = [f"m{index}" for index in range(METRICS)]
    rules = [Rules(metrics=dict.fromkeys(names, Rule(tolerance=tolerance))) for tolerance in tolerances]
    for _ in range(sets):
        frames = lengths(random)
        clip_sd = 0.5 * (len(frames) > 1)
        runs = [noisy_run(run, random, frames, clip_sd, names) for run in "abcd"]
        failed += [[not gate(*pair, one).passed for one in rules] for pair in permutations(runs, 2)]
    return 100 * np.mean(failed, axis=0)


def main(trials=1000):
    cases = [(link, clip_sd) for link in (0.8, 0.95) for clip_sd in (0, 1)]
    tolerances = (0.0, 0.1, 0.3)
    columns = [f"r={link}, clip sd={sd}" for link, sd in cases] + [f"tolerance {one}" for one in tolerances]
    rows = [
        [
            name,
            *(number(coverage(lengths, *case, trials), 1) for case in cases),
            *(number(share, 1) for share in false_alarms(lengths, tolerances, trials // 25)),
        ]
        for name, lengths in LENGTHS.items()
    ]
    print(render([Table(["Data", *columns], rows, "Coverage, then false alarms, in percent")], "markdown"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
