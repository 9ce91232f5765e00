"""The embedded aligner's accuracy, speed and memory on GRID.

TFGEVAL_TEST_DATA=DIR python -m benchmarks.alignment [MINUTES]
"""

import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.takes import data_folder, grid_words
from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.lips.tokens import find_tokens
from tfgeval.features.speech import sphinx
from tfgeval.features.speech.alignment import Phones, as_phones
from tfgeval.features.speech.by_ear import hear
from tfgeval.features.speech.phones import BILABIALS
from tfgeval.media.sound import RATE, read_sound
from tfgeval.results.tables.formats import Table, render

Words = list[tuple[float, str]]
"""Each with its true start."""


def trial(name: str, clips: Sequence[tuple[Array, Words]], fitting: bool = True) -> list[str]:
    errors, aligned, began = [], 0, time.process_time()
    for sound, words in clips:
        try:
            phones = sphinx.align(sound, [word for _, word in words])
        except Unmeasurable:
            continue
        aligned += 1
        if fitting:
            found = np.array(sorted({phone.word: phone.start for phone in reversed(phones)}.values()))
            errors += [np.abs(found - start).min() for start, _ in words]
    speed = sum(len(sound) for sound, _ in clips) / RATE / (time.process_time() - began)
    error = f"{1000 * np.median(errors):.0f} / {1000 * np.quantile(errors, 0.9):.0f}" if errors else ""
    return [name, f"{aligned} of {len(clips)}", error, f"{speed:.0f}x"]


def token_times(phones: Phones) -> Array:
    return find_tokens(phones).centres[:, 1]


def bilabial_times(phones: Phones) -> Array:
    return (phones.start + phones.end)[np.isin(phones.phone, BILABIALS)] / 2


def shares_matched(takes: Sequence[tuple[Array, Words]], times: Callable[[Phones], Array]) -> Array:
    """Of those found by ear and of those from the words: the share with one of the other within 50 ms."""
    matched, counts = np.zeros(2), np.zeros(2)
    for sound, words in takes:
        sides = hear(sound), sphinx.align(sound, [word for _, word in words])
        near = np.abs(np.subtract.outer(*(times(as_phones(side)) for side in sides))) < 0.05
        matched += near.any(axis=1).sum(), near.any(axis=0).sum()
        counts += near.shape
    return matched / counts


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
    rows = [
        trial("GRID takes, with their words", takes),
        trial("with another take's words", swapped, fitting=False),
        trial(f"{minutes:g} minutes of GRID as one clip", [as_one(takes, minutes)]),
    ]
    columns = ["Sound", "Aligned", "Word starts, median / 90% (ms)", "Times real time"]
    print(render([Table(columns, rows)], "markdown"), flush=True)
    for times in (token_times, bilabial_times):
        right, found = shares_matched(takes[::3], times)
        print(f"By ear, {times.__name__}: {right:.0%} are the transcript's, of which {found:.0%} are found")
    for length in (1, 4):
        print(f"Peak memory for {length} min: {peak_megabytes(*as_one(takes, length)):.0f} MB")


if __name__ == "__main__":
    main()
