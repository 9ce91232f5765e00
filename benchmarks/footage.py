"""Speed and memory on the footage that people have: full HD, long, tiny and one-shot clips, and arrays.

    TFGEVAL_TEST_DATA=DIR python -m benchmarks.footage FOLDER [full_hd|long|tiny|one_shot|arrays ...]

FOLDER keeps the clips, which `ffmpeg` makes from real recordings. None has a transcript.
"""

import argparse
import json
import subprocess
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import tfgeval
from benchmarks.process import Timed, timed
from benchmarks.takes import data_folder
from tfgeval.media.clip import Clip, View
from tfgeval.media.write import write_video
from tfgeval.networks.weights import Weights

STOCK = Path(__file__).with_name("picture_stock.py")
CPBD_STOCK = """
import sys, cv2, scipy.ndimage
scipy.ndimage.imread = None  # the package imports a name that SciPy dropped
import cpbd
for path in sys.argv[1:]:
    video = cv2.VideoCapture(path)
    while (frame := video.read()[1]) is not None:
        cpbd.compute(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
"""


def encoded(source: Path, target: Path, arguments: str, before: str = "") -> Path:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        command = ["ffmpeg", "-v", "error", *before.split(), "-i", source, "-preset", "veryfast"]
        subprocess.run([*command, *arguments.split(), target], check=True)
    return target


def scored(run: Path, reference: Path, cache: str, *arguments: str) -> Timed:
    return timed(["-m", "tfgeval", "score", run, "--ref", reference, "--json", *arguments], cache)


def cost(run: Timed) -> str:
    return f"{run.seconds:.1f} s, CPU {run.cpu_seconds:.1f} s, {run.gigabytes:.2f} GB"


def full_hd(folder: Path, cache: str) -> None:
    clips = sorted((data_folder() / "speakers").glob("speaker1*.mp4"))
    for side, filters in (("real", "null"), ("first", "tmix=2"), ("second", "tmix=3")):
        for clip in clips:
            encoded(clip, folder / side / clip.name, f"-vf {filters},scale=1920:1080 -crf 22")
    seconds = sum(Clip(clip).probe.frames / Clip(clip).probe.rate for clip in clips)
    for side in ("first", "second"):
        run = scored(folder / side, folder / "real", cache, "--protocol", "fast")
        print(f"fast, 1080p, {side} system: {cost(run)}, {seconds / run.seconds:.2f}x real time")


def long(folder: Path, cache: str) -> None:
    for minutes, name in ((1, "hdtf6"), (10, "hdtf5")):
        sides = []
        for side in ("generated", "reference"):
            source = data_folder() / "long" / side / f"{name}.mp4"
            once = encoded(source, folder / f"{side}-{name}.mov", "-t 10 -vf scale=256:256 -c:a pcm_s16le")
            sides.append(
                encoded(once, folder / f"{side}-{minutes}.mov", "-c copy", f"-stream_loop {6 * minutes - 1}")
            )
        print(f"fast, {minutes} minutes at 256 px: {cost(scored(*sides, cache, '--protocol', 'fast'))}")


def tiny(folder: Path, cache: str, count: int = 1000) -> None:
    source = data_folder() / "long" / "reference" / "hdtf4.mp4"
    frames = np.stack([frame.load() for frame in Clip(source).frames(View(size=(96, 96)))])
    for number in range(count):
        for side, crf in (("real", 18), ("made", 26)):
            if not (path := folder / side / f"{number}.mp4").exists():
                write_video(path, frames[number % 400 :][:12] // 2 + number // 400 * 20, crf=crf)
    run = scored(folder / "made", folder / "real", cache, "--metrics", "psnr")
    print(
        f"psnr, {count} clips of 12 frames at 96 px: {cost(run)}, {1000 * run.seconds / count:.1f} ms a clip"
    )


def one_shot(folder: Path, cache: str) -> None:
    """The stock packages give FID, FVD and CPBD. Ours also gives every other column of the protocol."""
    made, real = (
        encoded(data_folder() / "one_shot" / name / "photo1.mp4", folder / f"{name}.mp4", "-t 2.56")
        for name in ("hallo", "moda")
    )
    i3d = data_folder().parent / "models" / "i3d_test_copy.safetensors"
    stock = {
        "fid_tv": timed(
            [STOCK, real, made, "fid_tv", f"inception_tv={Weights().path('inception_tv')}"], cache
        ),
        "fvd": timed(["-m", "benchmarks.i3d_stock", real, made, i3d], cache),
        "cpbd": timed(["-c", CPBD_STOCK, made], cache),
    }
    ours = scored(made, real, cache, "--protocol", "one-shot", f"--weights=i3d={i3d}")
    assert all(json.loads(ours.output)["metrics"][name]["value"] for name in stock)
    total = sum(run.seconds for run in stock.values())
    print(", ".join(f"{name} {run.seconds:.1f} s" for name, run in stock.items()), "by the stock packages")
    print(f"one-shot, 64 frames at 512 px: {cost(ours)}, {total / ours.seconds:.1f}x as fast")


def arrays(folder: Path, cache: str) -> None:
    clips = [Clip(data_folder() / "long" / side / "hdtf4.mp4") for side in ("generated", "reference")]
    sides = [np.stack([f.load() for f in islice(clip.frames(View(size=(256, 256))), 250)]) for clip in clips]
    for chosen, frames in (({"metrics": "psnr,ssim"}, 25), ({"protocol": "fast"}, 50)):
        evaluator, seconds = tfgeval.Evaluator(**chosen), []
        for start in range(0, 250, frames):
            evaluator.reset()
            before = time.perf_counter()
            evaluator.update(*(side[start : start + frames] for side in sides))
            evaluator.compute()
            seconds.append(time.perf_counter() - before)
        print(f"Evaluator, {chosen}, {frames} new frames at 256 px: {np.median(seconds[1:]):.3f} s")


def main() -> None:
    parts = {part.__name__: part for part in (full_hd, long, tiny, one_shot, arrays)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART")
    arguments = parser.parse_args()
    for name in arguments.parts:
        with TemporaryDirectory() as cache:
            parts[name](arguments.folder / name, cache)


if __name__ == "__main__":
    main()
