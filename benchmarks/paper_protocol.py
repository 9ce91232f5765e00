"""The `paper` protocol beside the stock packages, each as a whole process, on the demo at 450x450.

    python -m benchmarks.paper_protocol [--frames 50] [--weights alexnet=FILE]

Cold is with an empty cache. The second system then finds the reference cached.
Networks whose makers' weights cannot be had get seeded ones, whose scores mean nothing.
`syncnet-python` passes its frames through lossy files, so its scores differ a little from ours.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.process import timed
from tests import seeded
from tfgeval.media.clip import Clip, View
from tfgeval.media.sound import read_sound, to_pcm16
from tfgeval.media.write import write_video
from tfgeval.networks.syncnet import FRAME_SAMPLES
from tfgeval.networks.weights import Weights, parse_overrides

ROOT = Path(__file__).parents[1]
SIDE = 450
FACE = np.array([0.29, 0.29, 0.69, 0.75]) * SIDE
FIRST_FRAME = 10


def write_clips(folder, count):
    """A reference and two systems' outputs; the demo's clip is repeated where `count` asks for more."""
    sound = read_sound(ROOT / "examples/demo/audio/boats.wav").reshape(-1, FRAME_SAMPLES)
    order = (FIRST_FRAME + np.arange(count)) % len(sound)
    samples = []
    for name, part, crf in (
        ("reference", "reference", 12),
        ("first", "generated", 18),
        ("second", "generated", 20),
    ):
        clip = Clip(ROOT / "examples/demo" / part / "boats.mp4")
        frames = [frame.pixels for frame in clip.frames(View(size=(SIDE, SIDE)))]
        write_video(folder / f"{name}.mp4", (frames[at] for at in order), 25, sound[order].ravel(), crf)
        samples.append([frames[at] for at in sorted(set(order))])
    return samples[0], samples[1], to_pcm16(sound.ravel())


def checkpoints(folder, given, real, made, pcm):
    spread = [frames[at] for frames in (real, made) for at in np.linspace(0, len(real) - 1, 3).astype(int)]
    makers = {
        "inception": lambda path: seeded.inception_checkpoint(path, spread),
        "fan": lambda path: seeded.fan_checkpoint(path, real[0], FACE),
        "fan_s3fd": lambda path: seeded.fan_s3fd_checkpoint(path, spread[::2] + spread[-1:], FACE),
        "syncnet": lambda path: seeded.syncnet_checkpoint(path, real, pcm),
        "syncnet_s3fd": lambda path: seeded.syncnet_s3fd_checkpoint(path, real[::3] + made[::3], FACE),
    }
    weights = Weights(given)
    weights.fetch([*makers, "alexnet"])
    print("seeded:", ", ".join(name for name in makers if not weights.has(name)) or "none")
    files = {
        name: weights.path(name) if weights.has(name) else make(folder / name)
        for name, make in makers.items()
    }
    return [f"{name}={file}" for name, file in {**files, "alexnet": weights.path("alexnet")}.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=50, help="at least 22")
    parser.add_argument("--weights", action="append", default=[], metavar="NAME=FILE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        named = checkpoints(
            folder, parse_overrides(arguments.weights), *write_clips(folder, arguments.frames)
        )
        reference, first, second = (folder / f"{name}.mp4" for name in ("reference", "first", "second"))
        cache = folder / "cache"
        stock = timed(["-m", "benchmarks.paper_stock", reference, first, *named], cache)
        found = json.loads(stock.output.splitlines()[-1])
        print(f"{'stock packages':26}{stock.beside(stock)}\n  seconds in each: {found['seconds']}")
        command = ["-m", "tfgeval", "score", "--ref", reference, "--protocol=paper", "--device=cpu", "--json"]
        cold, cached = (
            timed([*command, *(f"--weights={n}" for n in named), run], cache) for run in (first, second)
        )
        for label, cost in (("tfgeval, cold", cold), ("tfgeval, reference cached", cached)):
            print(f"{label:26}{cost.beside(stock)}")
    for name, value in found["values"].items():
        print(f"{name:6} stock {value:.5f}  tfgeval {json.loads(cold.output)['metrics'][name]['value']}")


if __name__ == "__main__":
    main()
