"""Fit the table behind `av_offset` and `sync_corr`, and measure it on speakers that it was not fitted on.

    TFGEVAL_TEST_DATA=DIR python -m benchmarks.fit_sync [--write]

The table is a ridge-regularised canonical correlation between the sound's cues and the lip measures. Each
speaker is scored with a table fitted on all the others; `--write` stores the one fitted on everybody.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from benchmarks.takes import Take, data_folder, delayed, joined, load
from tfgeval.arrays import Array, Arrays
from tfgeval.errors import Unmeasurable
from tfgeval.features.lips import sync
from tfgeval.features.lips.motion import MEASURES
from tfgeval.features.lips.sync import SHIFTS, Pace
from tfgeval.features.speech import cues
from tfgeval.features.speech.acoustics import STEP
from tfgeval.features.track import Track
from tfgeval.metrics.av_offset import av_offset, mean_curve
from tfgeval.results.tables.formats import Table, render

PACES = [(0.01, 0.05, (-4, 0, 4)), (0.05, 0.3, (-8, 0, 8))]
BLENDS = 3
SOUND_RIDGE, LIPS_RIDGE = 0.7, 0.03
LONGEST_SAY = 25
"""Seconds: a speaker with more counts as much as one with this many."""
WILD = ["address_512", "studio_512", "portrait_1080x1920_hevc", "uneven_frame_rate"]
FRAME_MS = 40

Moments = list[Array]
"""For each pace: the second moments of the lagged cues and the lip measures, side by side."""


def recordings(data: Path) -> list[Take]:
    free = [*sorted((data / "methods/reference").glob("*.mp4")), *(data / f"wild/{n}.mp4" for n in WILD)]
    return [
        *(load(path, "s1", True) for path in sorted((data / "grid/s1").glob("*.mpg"))),
        *(load(path, path.stem, True) for path in sorted((data / "grid/others").glob("*.mpg"))),
        *(load(path, path.stem, False) for path in free),
    ]


def moments(take: Take, offset: int) -> Moments:
    """With the sound taken as `offset` steps late."""
    heard, weight = sync.lagged(take.cues.cues, offset), sync.speech_weight(take.cues)[:, None]
    seen, found = sync.at_steps(take.lips.measures()), []
    for fine, coarse, lags in PACES:
        sound, lips = Track(heard, 1 / STEP).band(fine, coarse).values, seen.band(fine, coarse).values
        steps = min(len(sound), len(lips))
        lips = np.nan_to_num(lips / np.nanstd(lips[:, MEASURES.index("height")]))
        both = np.hstack([*(sync.lagged(sound, lag)[:steps] for lag in lags), lips[:steps]])
        found.append(both.T @ (both * (sync.lagged(weight, offset)[:steps] * seen.known[:steps, None])))
    return found


def solve(speakers: Sequence[Moments]) -> list[Pace]:
    paces, count = [], len(MEASURES)
    for (fine, coarse, lags), total in zip(PACES, np.sum(speakers, axis=0), strict=True):
        sound, cross, lips = total[:-count, :-count], total[:-count, -count:], total[-count:, -count:]
        predictor = np.linalg.solve(_ridged(sound, SOUND_RIDGE), cross)
        explained, blends = eigh(cross.T @ predictor, _ridged(lips, LIPS_RIDGE))
        explained, blends = explained[::-1][:BLENDS], blends[:, ::-1][:, :BLENDS]
        blends = blends / np.linalg.norm(blends, axis=0)
        table = (predictor @ blends).reshape(len(lags), len(cues.CUES), BLENDS)
        paces.append(Pace(fine, coarse, lags, table, blends, explained / explained.sum()))
    return paces


def _ridged(matrix: Array, share: float) -> Array:
    return matrix + share * np.trace(matrix) / len(matrix) * np.eye(len(matrix))


def by_speaker(takes: Sequence[Take]) -> dict[str, Moments]:
    """A recording of unknown offset is first set in step by a table of those that are in sync."""
    found: dict[str, Moments] = {}
    for in_sync in (True, False):
        paces = solve(list(found.values())) if found else []
        for speaker in dict.fromkeys(take.speaker for take in takes if take.in_sync == in_sync):
            own = [take for take in takes if take.speaker == speaker]
            parts = [moments(take, 0 if in_sync else _own_offset(take, paces)) for take in own]
            found[speaker] = np.sum(parts, axis=0) * min(1, LONGEST_SAY / sum(take.seconds for take in own))
    return found


def _own_offset(take: Take, paces: list[Pace]) -> int:
    near = np.abs(SHIFTS) <= 0.15
    return round(SHIFTS[near][mean_curve(blocks(take, take.cues, paces))[near].argmax()] / STEP)


def blocks(take: Take, heard: Arrays, paces: list[Pace]) -> Arrays:
    return sync.sync_curve(heard, take.lips.measures(), paces)


def estimate(take: Take, heard: Arrays, paces: list[Pace]) -> tuple[float, float]:
    """`av_offset`, NaN where it is null, and `sync_corr`."""
    peak = np.nan
    try:
        found = blocks(take, heard, paces)
        peak = mean_curve(found).max()
        return av_offset(mean_curve(found), found.seconds.sum()), peak
    except Unmeasurable:
        return np.nan, peak


def trial_sets(takes: Sequence[Take]) -> Iterator[tuple[str, list[Take]]]:
    first, rest = ([take for take in takes if (take.speaker == "s1") == is_s1] for is_s1 in (True, False))
    yield "3 s, GRID s1", first
    yield (
        "3 s, other speakers",
        [t.cut(start, 3) for t in rest for start in range(0, round(t.seconds) - 2, 3)],
    )
    yield "10 s, GRID s1", [joined(first[i : i + 4]).cut(0, 10) for i in range(0, len(first) - 3, 4)]
    yield "6 to 10 s, other speakers", [take for take in rest if take.seconds > 6]


def delay_errors(take: Take, paces: list[Pace], delays: Array) -> Array:
    """For each delay in ms: the estimate's error against the truth, and against the undelayed estimate."""
    own, _ = estimate(take, take.cues, paces)
    found = [estimate(take, cues.from_sound(delayed(take.sound, ms / 1000)), paces)[0] - ms for ms in delays]
    return np.abs(np.subtract.outer(found, [0 if take.in_sync else own, own]))


def report(name: str, takes: list[Take], tables: dict[str, list[Pace]], trials: int) -> list[str]:
    random, errors, right, wrong = np.random.default_rng(0), [], [], []
    for take in takes:
        paces, others = tables[take.speaker], [other for other in takes if other is not take]
        errors += list(delay_errors(take, paces, random.integers(-400, 401, max(2, trials // len(takes)))))
        right.append(estimate(take, take.cues, paces)[1])
        wrong += [estimate(take, others[i].cues, paces) for i in random.permutation(len(others))[:5]]
    (error, change), (offsets, chance) = np.transpose(errors), np.transpose(wrong)
    return [
        name,
        f"{len(takes)} ({len(errors)})",
        *(f"{np.mean(share):.1%}" for share in (error <= FRAME_MS, error > FRAME_MS, change > FRAME_MS)),
        f"{np.nanmean(right):.2f} / {np.nanmean(chance):.2f}",
        f"{np.mean(np.array(right)[:, None] > chance):.3f}",
        f"{np.mean(np.isfinite(offsets)):.1%}",
    ]


def halves(take: Take, paces: list[Pace]) -> list[int]:
    """The offset in each half of the speech. Where both agree, the recording itself is out of sync."""
    speech, near = take.cues.speech, np.abs(SHIFTS) < 0.125
    first = np.cumsum(speech) < speech.sum() / 2
    curves = (mean_curve(blocks(take, take.cues | {"speech": speech & h}, paces)) for h in (first, ~first))
    return [round(1000 * SHIFTS[near][curve[near].argmax()]) for curve in curves]


def write(paces: list[Pace]) -> None:
    rounded = np.vectorize(lambda value: float(f"{value:.4g}"))
    arrays = [
        replace(p, **{k: rounded(getattr(p, k)).tolist() for k in ("sound", "lips", "weight")}) for p in paces
    ]
    table = {"format": 1, "cues": cues.CUES, "measures": MEASURES, "paces": list(map(asdict, arrays))}
    Path(sync.__file__).with_suffix(".json").write_text(json.dumps(table) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="then raise the versions in features/sync.py")
    parser.add_argument("--trials", type=int, default=360, help="delays to try in each set")
    arguments = parser.parse_args()
    takes = recordings(data_folder())
    speakers = by_speaker(takes)
    if arguments.write:
        write(solve(list(speakers.values())))
    tables = {name: solve([own for other, own in speakers.items() if other != name]) for name in speakers}
    columns = ["Clips", "Count (delays)", "Within 40 ms", "Wrong", "Wrong by its own offset"]
    columns += ["sync_corr, own / other sound", "AUC", "An offset for other sound"]
    rows = [report(name, chosen, tables, arguments.trials) for name, chosen in trial_sets(takes)]
    print(render([Table(columns, rows)], "markdown"))
    for take in (take for take in takes if take.in_sync):
        if abs(own := estimate(take, take.cues, tables[take.speaker])[0]) > FRAME_MS:
            print(f"An undelayed take reads {own:.0f} ms; its halves, {halves(take, tables[take.speaker])}")


if __name__ == "__main__":
    main()
