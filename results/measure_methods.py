"""Rebuild the leaderboard of seven lip-sync systems: `python results/measure_methods.py VIDEOS`.

VIDEOS holds a folder of clips for each system, and `reference` with the real ones.
"""

import sys
from pathlib import Path

import tfgeval
from tfgeval.files import write_text
from tfgeval.protocol import load_protocol
from tfgeval.results.board import add
from tfgeval.results.leaderboard import leaderboard
from tfgeval.results.tables.board import board_tables
from tfgeval.results.tables.formats import render

HERE = Path(__file__).parent
DATASET = "lip-sync-7"
NAMES = {
    "reference": "Real video",
    "wav2lip": "Wav2Lip",
    "videoretalking": "VideoReTalking",
    "diff2lip": "Diff2Lip",
    "musetalk": "MuseTalk",
    "latentsync": "LatentSync",
    "xdub": "X-Dub",
    "lipforcing": "LipForcing",
}


def main(videos: Path) -> None:
    metrics = [*load_protocol("fast", HERE).metrics, "lpips_vgg", "fid_tv", "kid_tv"]
    folders = [videos / folder for folder in NAMES]
    runs = tfgeval.score_runs(folders, videos / "reference", protocol="fast", metrics=metrics, vgg_stride=25)
    named = [run.model_copy(update={"name": name}) for run, name in zip(runs, NAMES.values(), strict=True)]
    add(named, HERE / "leaderboard", DATASET, replace=True)
    tables = board_tables(leaderboard(HERE / "leaderboard", dataset=DATASET), "markdown")
    write_text(HERE / "leaderboard" / DATASET / "README.md", render(tables, "markdown"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
