"""`sync_score` under known faults.

python -m benchmarks.sync_score norms      # the speakers that set its constants
python -m benchmarks.sync_score fitted     # its ladders on some of those
python -m benchmarks.sync_score held-out   # its ladders on others
python -m benchmarks.sync_score systems    # real clips and generators
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.fit_sync import fitted_files
from benchmarks.sync_faults import CHEATS, LADDERS, OTHERS, Fault, Talker, talkers
from benchmarks.takes import Take, data_folder, load
from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.lips.delivery import Delivered, delivered
from tfgeval.features.lips.offsets import clear_offset
from tfgeval.features.lips.sync import Talk, sync_curve
from tfgeval.features.speech.acoustics import STEP
from tfgeval.metrics.sync_score import sync_score

PEOPLE = {
    "fitted": ["speakers/speaker?[13579].mp4", "wild/*_512.mp4", "grid/others/[bl]*.mpg"],
    "held-out": ["methods/reference/*.mp4", "votes/reference/*.mp4", "grid/s1/bbaf4p.mpg"],
}


def delivery(take: Take) -> Delivered:
    speech = take.cues.speech[: round(take.time[-1] / STEP) + 1]
    talk = Talk(speech, sync_curve(take.cues, take.lips.measures()))
    return delivered(talk, take.lips.measures("gap", "height"))


def scores(real: Delivered, made: Delivered) -> list[float]:
    """With the real video, and on the norms."""
    try:
        offset = clear_offset(real.curve, real.seconds)
    except Unmeasurable:
        offset = None
    return [100 * sync_score(yardstick, made, offset).value for yardstick in (real, None)]


def print_norms() -> None:
    found = [delivery(load(path)) for path in fitted_files()]
    print("Least, tenth, median, ninth tenth and most")
    for name, values in {"fit": [d.curve.max() for d in found], "amount": [d.amount for d in found]}.items():
        print(name, np.quantile(values, [0, 0.1, 0.5, 0.9, 1]).round(3))


def print_ladders(people: list[Talker]) -> None:
    reals = [delivery(talker.real) for talker in people]

    def under(fault: Fault) -> Array:
        return np.array([scores(real, delivery(fault(one))) for real, one in zip(reals, people, strict=True)])

    print(f"{len(people)} speakers. Mean (least to most) with the real video | on the norms")
    _print_row("real", whole := under(lambda talker: talker.real))
    for ladder, steps in LADDERS.items():
        found = list(map(under, steps.values()))
        for step, values in zip(steps, found, strict=True):
            _print_row(f"{ladder} {step}", values)
        print("  speakers who ever rise by 2 points:", (np.diff([whole, *found], axis=0) > 2).any(0).sum(0))
    for label, fault in CHEATS.items():
        _print_row(label, under(fault))
    for label, fault in OTHERS.items():
        _print_row(f"change with {label}", change := under(fault) - whole)
        print("  speakers who move by 5 points or more:", (np.abs(change) >= 5).sum(axis=0))


def print_systems(data: Path) -> None:
    print("Mean (least to most) with the real video | on the norms")
    for system in (path for name in ("methods", "long") for path in sorted(data.glob(f"{name}/*/"))):
        clips = sorted(system.glob("*.mp4"))
        pairs = ((system.parent / "reference" / clip.name, clip) for clip in clips)
        found = [scores(*(delivery(load(path)) for path in pair)) for pair in pairs]
        _print_row(f"{system.parent.name}/{system.name}", np.array(found))
    for folder in [*sorted(data.glob("one_shot/*/")), data / "speakers"]:
        found = [100 * sync_score(None, delivery(load(clip)), None).value for clip in folder.glob("*.mp4")]
        _print_row(f"{folder.name}, on the norms", np.array(found)[:, None])


def _print_row(label: str, values: Array) -> None:
    print(f"{label:30}", " | ".join(f"{v.mean():5.1f} ({v.min():5.1f} to {v.max():5.1f})" for v in values.T))


if __name__ == "__main__":
    if sys.argv[1] == "norms":
        print_norms()
    elif sys.argv[1] == "systems":
        print_systems(data_folder())
    else:
        print_ladders(
            talkers([path for one in PEOPLE[sys.argv[1]] for path in sorted(data_folder().glob(one))])
        )
