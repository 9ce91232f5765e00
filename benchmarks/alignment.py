"""The embedded aligner's accuracy, speed and memory on GRID.

TFGEVAL_TEST_DATA=DIR python -m benchmarks.alignment [MINUTES]
"""

import sys
import time
import tracemalloc
from collections.abc import Sequence

import numpy as np

from benchmarks.takes import data_folder, grid_words
from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.speech import sphinx
from tfgeval.features.speech.alignment import recognise
from tfgeval.media.sound import RATE, read_sound
from tfgeval.networks.runtime import Runtime
from tfgeval.results.tables.formats import Table, render

Words = list[tuple[float, str]]
"""Each with its true start."""
RUNTIME = Runtime(device="cpu")


def trial(name: str, clips: Sequence[tuple[Array, Words | None]], fitting: bool = True) -> list[str]:
    errors, aligned, began = [], 0, time.process_time()
    for sound, words in clips:
        try:
            phones = sphinx.align(sound, [word for _, word in words]) if words else recognise(RUNTIME, sound)
        except Unmeasurable:
            continue
        aligned += 1
        if words and fitting:
            found = np.array(sorted({phone.word: phone.start for phone in reversed(phones)}.values()))
            errors += [np.abs(found - start).min() for start, _ in words]
    speed = sum(len(sound) for sound, _ in clips) / RATE / (time.process_time() - began)
    error = f"{1000 * np.median(errors):.0f} / {1000 * np.quantile(errors, 0.9):.0f}" if errors else ""
    return [name, f"{aligned} of {len(clips)}", error, f"{speed:.0f}x"]


def as_one(takes: Sequence[tuple[Array, Words]], minutes: float) -> tuple[Array, Words]:
    order = np.random.default_rng(0).integers(len(takes), size=round(20 * minutes))
    starts = np.cumsum([0, *(len(takes[i][0]) / RATE for i in order)])
    words = [(start + at, word) for i, start in zip(order, starts, strict=False) for at, word in takes[i][1]]
    return np.concatenate([takes[i][0] for i in order]), words


def peak_megabytes(sound: Array, words: Words) -> float:
    """Of arrays and Python objects, beyond the sound itself."""
    tracemalloc.start()
    sphinx.align(sound, [word for _, word in words])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    minutes = float(sys.argv[1]) if sys.argv[1:] else 15
    takes = [(read_sound(path), grid_words(path)) for path in sorted(data_folder().glob("grid/s1/*.mpg"))]
    swapped = [(sound, takes[number - 47][1]) for number, (sound, _) in enumerate(takes)]
    free = [(read_sound(path), None) for path in sorted(data_folder().glob("methods/reference/*.mp4"))]
    recognise(RUNTIME, takes[0][0])  # loads the models
    rows = [
        trial("GRID takes, with their words", takes),
        trial("with another take's words", swapped, fitting=False),
        trial("without words", [(sound, None) for sound, _ in takes[::4]]),
        trial("HDTF and TalkVid clips, without words", free),
        trial(f"{minutes:g} minutes of GRID as one clip", [as_one(takes, minutes)]),
    ]
    columns = ["Sound", "Aligned", "Word starts, median / 90% (ms)", "Times real time"]
    print(render([Table(columns, rows)], "markdown"), flush=True)
    for length in (1, 4):
        print(f"Peak memory for {length} min: {peak_megabytes(*as_one(takes, length)):.0f} MB")


if __name__ == "__main__":
    main()
