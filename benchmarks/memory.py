"""Peak memory of `standard` on 4K video, as a whole process.

    python -m benchmarks.memory [--frames 20] [--weights NAME=FILE]

The demo is enlarged to 2160 px and widened to 3840. Networks whose weights cannot be had give way to their
stand-ins, so pass `--weights alexnet=FILE` for the run without VGG16.
"""

import argparse
import json
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.process import timed
from tfgeval.media.clip import Clip, resized
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_video

DEMO = Path(__file__).parents[1] / "examples" / "demo"
WIDTH, HEIGHT, FPS = 3840, 2160, 25


def write_4k(path, side, count):
    frames = islice(Clip(DEMO / side / "boats.mp4").frames(), count)
    margins = (0, 0), ((WIDTH - HEIGHT) // 2,) * 2, (0, 0)
    large = (np.pad(resized(frame.pixels, (HEIGHT, HEIGHT)), margins, "edge") for frame in frames)
    write_video(path, large, FPS, read_sound(DEMO / "audio" / "boats.wav")[: count * RATE // FPS], 23)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--weights", action="append", default=[], metavar="NAME=FILE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        made, real = (
            write_4k(folder / f"{side}.mp4", side, arguments.frames) for side in ("generated", "reference")
        )
        command = ["-m", "tfgeval", "score", made, "--ref", real, "--device=cpu", "--json"]
        cost = timed([*command, *(f"--weights={pair}" for pair in arguments.weights)], folder / "cache")
    print(f"{cost.seconds:.1f} s, CPU {cost.cpu_seconds:.1f} s, {cost.gigabytes:.2f} GB")
    for name, metric in json.loads(cost.output)["metrics"].items():
        if name.startswith(("lpips", "fid", "lse")):
            print(name, metric["value"] if metric["value"] is not None else metric["reason"])


if __name__ == "__main__":
    main()
