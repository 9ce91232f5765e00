"""Coarticulation from the sound alone: damped lips must show a gap, and grain none. Needs `ffmpeg`.

TFGEVAL_TEST_DATA=DIR python -m benchmarks.without_words FOLDER
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import tfgeval
from benchmarks.faults import FAULTS, encode
from benchmarks.takes import data_folder
from tfgeval.media.sound import read_sound
from tfgeval.results.tables.formats import Table, render

SETS = {
    "GRID": ["grid/s1/*.mpg"],
    "Not English": ["speakers/[achp]*.mp4", "votes/reference/[cgjs]*.mp4"],
}


def row(folder: Path, takes: Sequence[Path], fault: str) -> list[str]:
    (folder / "reference").mkdir(parents=True, exist_ok=True)
    for take in takes:
        if not (clip := folder / fault / f"{take.stem}.mkv").exists():
            encode(take, FAULTS[fault], read_sound(take), clip)
        if not (link := folder / "reference" / take.name).exists():
            link.symlink_to(take.resolve())
    metrics = ["coarticulation_gap", "coarticulation", "bilabial_closure"]
    found = tfgeval.score(folder / fault, folder / "reference", metrics=metrics, jobs=1).metrics
    gap, ratio, closure = (found[name] for name in metrics)
    return [
        *(folder.name, fault, f"{gap.clips} of {len(takes)}", str(gap.count)),
        "{:.3f} [{:.3f}, {:.3f}]".format(gap.value, *gap.ci95),
        f"{ratio.value:.3f} / {ratio.reference:.3f}",
        f"{closure.value:.2f} / {closure.reference:.2f}",
    ]


def main() -> None:
    rows = []
    for name, patterns in SETS.items():
        takes = [path for pattern in patterns for path in sorted(data_folder().glob(pattern))]
        rows += [row(Path(sys.argv[1]) / name, takes, fault) for fault in ("damped", "grain")]
    columns = ["Speech", "Fault", "Clips", "Tokens", "Gap", "R_pw / real", "Closure / real"]
    print(render([Table(columns, rows)], "markdown"))


if __name__ == "__main__":
    main()
