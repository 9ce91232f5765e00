"""`motion_score` under known faults.

python -m benchmarks.motion_score norms      # the amounts of the speakers that set its constants
python -m benchmarks.motion_score fitted     # its ladders on those speakers
python -m benchmarks.motion_score held-out   # its ladders on the others
"""

import sys
from dataclasses import asdict

import numpy as np

from benchmarks.motion_faults import CHEATS, FITTED, HELD_OUT, LADDERS, OTHERS, Fault, Speaker, speakers
from tfgeval.arrays import Array
from tfgeval.features.face.head import head_of
from tfgeval.features.face.liveliness import Amounts, amounts_of
from tfgeval.metrics.motion_score import motion_score


def unharmed(speaker: Speaker) -> tuple[Array, Array]:
    return speaker.real


def amounts(people: list[Speaker], fault: Fault) -> list[Amounts]:
    return [amounts_of(head_of(*fault(speaker))) for speaker in people]


def print_norms(people: list[Speaker]) -> None:
    print("Least, tenth, median, ninth tenth and most")
    for label, fault in {"real": unharmed, **CHEATS}.items():
        rows = [asdict(one) for one in amounts(people, fault)]
        for name in rows[0]:
            print(
                f"{label:26}{name:8}",
                np.quantile([row[name] for row in rows], [0, 0.1, 0.5, 0.9, 1]).round(2),
            )


def print_ladders(people: list[Speaker]) -> None:
    reals = amounts(people, unharmed)

    def scores(fault: Fault) -> Array:
        """Speakers x 2: with the real video, and on the norms."""
        pairs = zip(reals, amounts(people, fault), strict=True)
        return 100 * np.array([[motion_score(by, made).value for by in (real, None)] for real, made in pairs])

    whole = scores(unharmed)
    print(f"{len(people)} speakers. Mean (least to most) with the real video | on the norms")
    _print_row("real", whole)
    for ladder, steps in LADDERS.items():
        found = [scores(fault) for fault in steps.values()]
        for step, values in zip(steps, found, strict=True):
            _print_row(f"{ladder} {step}", values)
        print(
            "  speakers whose score ever rises by a point:",
            (np.diff([whole, *found], axis=0) > 1).any(0).sum(0),
        )
    for label, fault in CHEATS.items():
        _print_row(label, scores(fault))
    for label, fault in OTHERS.items():
        _print_row(f"change with {label}", change := scores(fault) - whole)
        print("  speakers who move by 5 points or more:", (np.abs(change) >= 5).sum(axis=0))


def _print_row(label: str, values: Array) -> None:
    print(f"{label:30}", " | ".join(f"{v.mean():5.1f} ({v.min():5.1f} to {v.max():5.1f})" for v in values.T))


if __name__ == "__main__":
    if sys.argv[1] == "norms":
        print_norms(speakers(FITTED))
    else:
        print_ladders(speakers({"fitted": FITTED, "held-out": HELD_OUT}[sys.argv[1]]))
