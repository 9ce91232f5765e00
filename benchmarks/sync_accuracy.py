"""The offsets and `sync_corr` on speakers that the table was not fitted on.

    TFGEVAL_TEST_DATA=DIR python -m benchmarks.sync_accuracy

GRID's true offset is taken as 0. For other footage the truth is the estimate on the whole, undelayed clip.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.takes import Take, data_folder, delayed, joined, load
from tfgeval.errors import Unmeasurable
from tfgeval.features.lips.offsets import clear_offset, find_drift
from tfgeval.features.lips.sync import Curves, sync_curve
from tfgeval.features.speech.cues import SoundCues, from_sound
from tfgeval.metrics.av_offset_error import offset_size
from tfgeval.results.tables.formats import Table, render

FRAME_MS = 40
TRIALS = 120


def curves(take: Take, heard: SoundCues | None = None) -> Curves | None:
    try:
        return sync_curve(heard or take.cues, take.lips.measures())
    except Unmeasurable:
        return None


def offset(blocks: Curves | None) -> float:
    try:
        return clear_offset(blocks.mean(), blocks.seconds.sum()) if blocks else np.nan
    except Unmeasurable:
        return np.nan


def size(blocks: Curves) -> float:
    return offset_size(blocks.mean(), blocks.seconds.sum())


def in_step(take: Take) -> Take:
    return replace(take, sound=delayed(take.sound, -offset(curves(take)) / 1000))


def trial_sets() -> Iterator[tuple[str, list[Take]]]:
    grid = [load(path) for path in sorted(data_folder().glob("grid/s1/*.mpg"))]
    folders = (data_folder() / name / "reference" for name in ("methods", "votes"))
    others = [in_step(load(path)) for folder in folders for path in sorted(folder.glob("*.mp4"))]
    yield "GRID, 3 s", grid
    yield "GRID, 10 s", [joined(grid[i : i + 4]).cut(0, 10) for i in range(0, len(grid), 4)]
    for seconds in (1.5, 3, 10):
        starts = ((take, start) for take in others for start in np.arange(0, take.seconds - seconds, seconds))
        yield f"{len(others)} other speakers, {seconds} s", [take.cut(at, seconds) for take, at in starts]


def row(name: str, takes: Sequence[Take]) -> list[str]:
    random, errors = np.random.default_rng(0), []
    for take in np.resize(np.array(takes), TRIALS):
        delay = random.integers(-400, 401)
        errors.append(abs(offset(curves(take, from_sound(delayed(take.sound, delay / 1000)))) - delay))
    swapped = (curves(take, takes[i - len(takes) // 2].cues) for i, take in enumerate(takes))
    own, other = (list(filter(None, side)) for side in (map(curves, takes), swapped))
    return [
        name,
        str(len(takes)),
        f"{np.mean(np.less_equal(errors, FRAME_MS)):.0%}",
        f"{np.mean(np.greater(errors, FRAME_MS)):.0%}",
        " / ".join(f"{np.mean([one.mean().max() for one in side]):.2f}" for side in (own, other)),
        " / ".join(f"{np.mean(list(map(size, side))):.0f}" for side in (own, other)),
        f"{np.mean([np.isfinite(offset(one)) for one in other]):.0%}",
        str(sum(find_drift(one) is not None for one in own)),
    ]


if __name__ == "__main__":
    columns = ["Clips", "Count", "Within 40 ms", "Wrong", "sync_corr, own / other sound"]
    columns += ["av_offset_error, own / other sound", "An offset for other sound", "False drifts"]
    print(render([Table(columns, [row(*trial) for trial in trial_sets()])], "markdown"))
