"""The `paper` protocol beside the stock packages, each as a whole process, on the demo at 450x450.

    python benchmarks/paper_protocol.py [--frames 50] [--weights alexnet=FILE]

Cold is with an empty cache, so it includes converting the networks. The second system then finds the
reference cached. Networks whose makers' weights cannot be had get seeded ones, whose scores mean nothing.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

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
    sys.path.insert(0, str(ROOT))
    from tests import seeded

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


def timed(command, folder):
    """The process's output, then its wall seconds, CPU seconds and peak gigabytes."""
    environment = {**os.environ, "TFGEVAL_CACHE": str(folder / "cache")}
    with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *command], stdout=out, stderr=err, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "err").read_text()[-3000:])
    cost = time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20
    return (folder / "out").read_text(), cost


def report(label, cost, stock):
    wall, cpu, memory = cost
    times = f"{wall:6.1f} s ({stock[0] / wall:.2f}x)  CPU {cpu:6.1f} s ({stock[1] / cpu:.2f}x)"
    print(f"{label:26} {times}  {memory:.2f} GB", flush=True)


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
        ours = [
            "-m",
            "tfgeval",
            "score",
            "--ref",
            reference,
            "--protocol",
            "paper",
            "--device",
            "cpu",
            "--json",
        ]
        ours += [f"--weights={name}" for name in named]
        text, stock_cost = timed(
            [Path(__file__).with_name("paper_stock.py"), reference, first, *named], folder
        )
        stock = json.loads(text.splitlines()[-1])
        report("stock packages", stock_cost, stock_cost)
        print("  seconds in each:", stock["seconds"])
        text, cost = timed([*ours, first], folder)
        report("tfgeval, cold", cost, stock_cost)
        report("tfgeval, reference cached", timed([*ours, second], folder)[1], stock_cost)
    for name, value in stock["values"].items():
        print(f"{name:6} stock {value:.5f}  tfgeval {json.loads(text)['metrics'][name]['value']:.5f}")


if __name__ == "__main__":
    main()
