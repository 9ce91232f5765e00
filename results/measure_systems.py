"""Rebuild a leaderboard of published systems.

    python results/measure_systems.py lip-sync-7|one-shot-7 VIDEOS

VIDEOS holds a folder of clips for each system. For `lip-sync-7`, `reference` holds the real ones.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import PIL.Image

import tfgeval
from tfgeval.files import write_text
from tfgeval.media.clip import Clip
from tfgeval.protocol import load_protocol
from tfgeval.results.board import add
from tfgeval.results.leaderboard import leaderboard
from tfgeval.results.model import Result
from tfgeval.results.tables.board import board_tables
from tfgeval.results.tables.formats import render

HERE = Path(__file__).parent
LIP_SYNC = {
    "reference": "Real video",
    "wav2lip": "Wav2Lip",
    "videoretalking": "VideoReTalking",
    "diff2lip": "Diff2Lip",
    "musetalk": "MuseTalk",
    "latentsync": "LatentSync",
    "xdub": "X-Dub",
    "lipforcing": "LipForcing",
}
ONE_SHOT = {
    "hallo": "Hallo",
    "hallo2": "Hallo2",
    "joyhallo": "JoyHallo",
    "echomimic": "EchoMimic",
    "joyvasa": "JoyVASA",
    "ditto": "Ditto",
    "moda": "MoDA",
}


def lip_sync(videos: Path) -> list[Result]:
    metrics = [*load_protocol("fast").metrics, "lpips_vgg", "kid_tv"]
    folders = [videos / folder for folder in LIP_SYNC]
    runs = tfgeval.score_runs(folders, videos / "reference", protocol="fast", metrics=metrics, vgg_stride=25)
    return named(runs, LIP_SYNC.values())


def one_shot(videos: Path) -> list[Result]:
    """The photos were not published, so the first frames of one system stand in for them."""
    with TemporaryDirectory() as photos:
        for clip in (videos / "ditto").glob("*.mp4"):
            PIL.Image.fromarray(next(Clip(clip).frames()).pixels).save(Path(photos, f"{clip.stem}.png"))
        runs = tfgeval.score_runs([videos / folder for folder in ONE_SHOT], photos, protocol="one-shot")
        return named(runs, ONE_SHOT.values())


def named(results: Iterable[Result], names: Iterable[str]) -> list[Result]:
    return [result.model_copy(update={"name": name}) for result, name in zip(results, names, strict=True)]


def main(dataset: str, videos: Path) -> None:
    board = HERE / "leaderboard"
    add({"lip-sync-7": lip_sync, "one-shot-7": one_shot}[dataset](videos), board, dataset, replace=True)
    tables = board_tables(leaderboard(board, dataset=dataset), "markdown")
    write_text(board / dataset / "README.md", render(tables, "markdown"))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
