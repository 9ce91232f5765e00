"""Fit the table behind `av_offset` and `sync_corr`.

    TFGEVAL_TEST_DATA=DIR python -m benchmarks.fit_sync

The table is a ridge-regularised canonical correlation between the sound's cues and the lip measures.
Real recordings can be far out of sync, so each is first set in step with the others. No published figure
may use a clip of `FITTED`. `benchmarks/sync_accuracy.py` measures the table on other speakers.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from benchmarks.takes import Take, data_folder, load
from tfgeval.arrays import Array
from tfgeval.features.lips import sync
from tfgeval.features.lips.motion import MEASURES
from tfgeval.features.lips.sync import SHIFTS, Pace
from tfgeval.features.speech.acoustics import STEP
from tfgeval.features.speech.cues import CUES
from tfgeval.features.track import Track

FITTED = [
    "grid/others/*.mpg",
    "speakers/*.mp4",
    "long/reference/*.mp4",
    *(f"wild/{name}.mp4" for name in ("address_512", "studio_512", "portrait_1080x1920_hevc")),
    "wild/uneven_frame_rate.mp4",
]
"""The first were filmed in a laboratory, and are taken to be in sync on average."""
PACES = [(0.01, 0.05, (-4, 0, 4)), (0.05, 0.3, (-8, 0, 8))]
BLENDS = 3
SOUND_RIDGE, LIPS_RIDGE = 0.7, 0.03
LONGEST_SAY = 10
"""Seconds: a speaker with more counts as much as one with this many."""
FURTHEST_OUT = 0.25
ROUNDS = 4

Moments = list[Array]
"""For each pace: the second moments of the lagged cues and the lip measures, side by side."""


def fitted_files() -> list[Path]:
    return [path for pattern in FITTED for path in sorted(data_folder().glob(pattern))]


def moments(take: Take, offset: int) -> Moments:
    """With the sound taken as `offset` steps late."""
    heard, weight = sync.lagged(take.cues.cues, offset), sync.speech_weight(take.cues)[:, None]
    seen, found = sync.at_steps(take.lips.measures()), []
    for fine, coarse, lags in PACES:
        sound, lips = Track(heard, 1 / STEP).band(fine, coarse).values, seen.band(fine, coarse).values
        steps = min(len(sound), len(lips))
        lips = np.nan_to_num(lips / np.nanstd(lips[:, MEASURES.index("height")]))
        both = np.hstack([*(sync.lagged(sound, lag)[:steps] for lag in lags), lips[:steps]])
        counted = sync.lagged(weight, offset)[:steps] * seen.known[:steps, None]
        found.append(both.T @ (both * counted) * min(1, LONGEST_SAY / take.seconds))
    return found


def solve(speakers: Sequence[Moments]) -> list[Pace]:
    paces, count = [], len(MEASURES)
    for (fine, coarse, lags), total in zip(PACES, np.sum(speakers, axis=0), strict=True):
        sound, cross, lips = total[:-count, :-count], total[:-count, -count:], total[-count:, -count:]
        predictor = np.linalg.solve(_ridged(sound, SOUND_RIDGE), cross)
        explained, blends = eigh(cross.T @ predictor, _ridged(lips, LIPS_RIDGE))
        explained, blends = explained[::-1][:BLENDS], blends[:, ::-1][:, :BLENDS]
        blends = blends / np.linalg.norm(blends, axis=0)
        table = (predictor @ blends).reshape(len(lags), len(CUES), BLENDS)
        paces.append(Pace(fine, coarse, lags, table, blends, explained / explained.sum()))
    return paces


def _ridged(matrix: Array, share: float) -> Array:
    return matrix + share * np.trace(matrix) / len(matrix) * np.eye(len(matrix))


def own_offsets(takes: Sequence[Take], in_sync: int) -> list[int]:
    """Each take's offset in steps, by a table of the others. The first `in_sync` average zero."""
    known = {number: moments(takes[number], 0) for number in range(in_sync)}
    for _ in range(ROUNDS):
        tables = (solve([m for other, m in known.items() if other != n]) for n in range(len(takes)))
        found = np.array([_peak(take, paces) for take, paces in zip(takes, tables, strict=True)])
        offsets = np.rint(found - found[:in_sync].mean()).astype(int).tolist()
        known = dict(enumerate(map(moments, takes, offsets)))
    return offsets


def _peak(take: Take, paces: list[Pace]) -> float:
    curve = sync.sync_curve(take.cues, take.lips.measures(), paces).mean()
    return SHIFTS[np.where(np.abs(SHIFTS) <= FURTHEST_OUT, curve, -1).argmax()] / STEP


def write(paces: list[Pace], fitted_on: dict[str, int]) -> None:
    rounded = np.vectorize(lambda value: float(f"{value:.4g}"))
    plain = [
        asdict(pace) | {name: rounded(getattr(pace, name)).tolist() for name in ("sound", "lips", "weight")}
        for pace in paces
    ]
    table = {"format": 1, "fitted_on": fitted_on, "cues": CUES, "measures": MEASURES, "paces": plain}
    sync.TABLE.write_text(json.dumps(table) + "\n")


def main() -> None:
    files = fitted_files()
    takes = list(map(load, files))
    offsets = own_offsets(takes, in_sync=len(list(data_folder().glob(FITTED[0]))))
    names = [path.relative_to(data_folder()).as_posix() for path in files]
    late_ms = {name: round(1000 * STEP * offset) for name, offset in zip(names, offsets, strict=True)}
    write(solve(list(map(moments, takes, offsets))), late_ms)
    print(*(f"{name}: sound {ms} ms late" for name, ms in late_ms.items()), sep="\n")


if __name__ == "__main__":
    main()
