"""Speed and memory of `score` and `check` as whole processes, beside the stock packages in the same run.

    python -m benchmarks.speed [headline|fvd|table|fast|scaling ...] [--clip VIDEO] [--weights NAME=FILE]

The clip (the demo's by default) is scaled to 450x450, and repeated to reach each length. The
"systems" are that clip blurred and compressed.
"""

import argparse
import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.process import timed
from tfgeval.media.clip import Clip, View, resized
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_video
from tfgeval.networks.weights import Weights, parse_overrides

DEMO = Path(__file__).parents[1] / "examples" / "demo"
STOCK = Path(__file__).with_name("picture_stock.py")
SIDE, FPS = 450, 25
HEADLINE = "psnr,ssim,lpips,fid_tv"
TABLE = {  # the metrics, whether a stock package has them, and the frames of the small and the large clip
    "psnr": (True, 10, 300),
    "ssim": (True, 10, 100),
    "lpips": (True, 10, 100),
    "lpips_vgg": (True, 2, 10),
    "fid_tv": (True, 10, 50),
    "psnr_face,psnr_mouth,ssim_face,ssim_mouth": (False, 10, 300),
    "lmd_mesh,lmd_mesh_norm,face_coverage": (False, 10, 300),
    "av_offset_change,sync_corr,lip_jitter": (False, 100, 300),
    "coarticulation,coarticulation_gap": (False, 300, 900),
}
API = """
import sys, time, tfgeval
first, second, reference, metrics, *named = sys.argv[1:]
options = {"metrics": metrics, "weights": dict(pair.split("=", 1) for pair in named), "device": "cpu"}
results = tfgeval.score_runs([first, second], reference, **options)
next(results)
start = time.perf_counter()
next(results)
print(time.perf_counter() - start)
"""


class Bench:
    def __init__(self, folder, clip, text, overrides):
        self.folder, self.text, self.caches = folder, text, 0
        self.frames = [frame.load() for frame in Clip(clip).frames(View(size=(SIDE, SIDE)))]
        self.sound = np.resize(read_sound(clip), len(self.frames) * RATE // FPS)
        self.overrides, weights = overrides, Weights(overrides)
        self.weights = [f"{name}={weights.path(name)}" for name in ("alexnet", "vgg16", "inception_tv")]

    def clips(self, count):
        """The reference and two systems' outputs, of `count` frames."""
        paths = [self.folder / str(count) / f"{name}.mp4" for name in ("reference", "first", "second")]
        for path, (side, crf) in zip(paths, [(SIDE, 14), (300, 24), (225, 22)], strict=True):
            if not path.exists():
                frames = [
                    resized(resized(frame, (side, side)), (SIDE, SIDE)) for frame in self.frames[:count]
                ]
                sound = np.resize(self.sound, count * RATE // FPS)
                write_video(path, islice(cycle(frames), count), FPS, sound, crf)
                if self.text:
                    path.with_suffix(".txt").write_text(
                        f"{self.text} " * max(1, round(count / len(self.frames)))
                    )
        return paths

    def new_cache(self):
        self.caches += 1
        return self.folder / f"cache{self.caches}"

    def score(self, run, reference, cache, *more, **variables):
        named = [f"--weights={pair}" for pair in self.weights if "--metrics" in more and needs(pair, more)]
        return timed(
            ["-m", "tfgeval", "score", run, "--ref", reference, "--json", "--device=cpu", *named, *more],
            cache,
            **variables,
        )

    def stock(self, run, reference, metrics):
        return timed([STOCK, reference, run, metrics, *self.weights], self.folder)


def needs(pair, arguments):
    metrics = set(arguments[arguments.index("--metrics") + 1].split(","))
    users = {"alexnet": {"lpips"}, "vgg16": {"lpips_vgg"}, "inception_tv": {"fid_tv", "kid_tv"}}
    return metrics & users[pair.partition("=")[0]]


def differences(ours, stock):
    found, expected = json.loads(ours.output)["metrics"], json.loads(stock.output.splitlines()[-1])
    return ", ".join(f"{name} {found[name]['value']:.6g} / {value:.6g}" for name, value in expected.items())


def headline(bench):
    reference, first, second = bench.clips(300)
    stock, cache = bench.stock(first, reference, HEADLINE), bench.new_cache()
    print(f"{HEADLINE} on 300 frames\n{'stock script':32}{stock.beside(stock)}")
    kernels = {"NUMBA_CACHE_DIR": str(bench.new_cache())}  # empty, as in a new install
    ours = bench.score(first, reference, bench.new_cache(), "--metrics", HEADLINE, **kernels)
    print(f"{'first use ever':32}{ours.beside(stock)}")
    for label, run in (("cold", first), ("second system, reference cached", second), ("warm", first)):
        ours = bench.score(run, reference, cache, "--metrics", HEADLINE, **kernels)
        print(f"{label:32}{ours.beside(stock)}")
    print("ours / stock:", differences(ours, stock))


def fvd(bench):
    reference, first, _ = bench.clips(160)
    path = Weights(bench.overrides).path("i3d")
    stock = timed(["-m", "benchmarks.i3d_stock", reference, first, path], bench.folder)
    ours = bench.score(first, reference, bench.new_cache(), "--metrics", "fvd", f"--weights=i3d={path}")
    print(f"fvd on 160 frames\n{'eager torch':32}{stock.beside(stock)}\n{'cold':32}{ours.beside(stock)}")
    print("ours / stock:", json.loads(ours.output)["metrics"]["fvd"]["value"], stock.output.split()[-1])


def table(bench):
    print(
        "| Metrics | Frames | Stock | Cold | Faster by | Second system, in Python | Warm |\n"
        + "|---" * 7
        + "|"
    )
    for metrics, (has_peer, *counts) in TABLE.items():
        for count in counts:
            reference, first, second = bench.clips(count)
            caches = [bench.new_cache(), bench.new_cache()]
            cold, warm = (bench.score(first, reference, caches[0], "--metrics", metrics) for _ in range(2))
            named = [pair for pair in bench.weights if needs(pair, ["--metrics", metrics])]
            api = float(timed(["-c", API, first, second, reference, metrics, *named], caches[1]).output)
            stock = bench.stock(first, reference, metrics).seconds if has_peer else None
            peer = (
                [f"{stock:.1f}", f"{cold.seconds:.1f}", f"{stock / cold.seconds:.1f}x"]
                if stock
                else ["", f"{cold.seconds:.1f}", ""]
            )
            names = ", ".join(f"`{name}`" for name in metrics.split(","))
            print(f"| {names} | {count} | {' | '.join(peer)} | {api:.2f} | {warm.seconds:.2f} |")


def fast(bench):
    count = len(bench.frames) * -(-750 // len(bench.frames))
    reference, first, second = bench.clips(count)
    cache = bench.new_cache()
    for label, run in (("cold", first), ("reference cached", second), ("warm", second)):
        ours = bench.score(run, reference, cache, "--protocol", "fast")
        speed = count / FPS / ours.seconds
        print(f"fast, {count} frames, {label}: {ours.seconds:.2f} s, {speed:.1f}x real time")
    print(f"--help: {min(timed(['-m', 'tfgeval', '--help'], cache).seconds for _ in range(3)):.2f} s")


def many(bench, clips, frames, side):
    """A run whose clips all differ, so that the cache shares nothing between them."""
    run, small = bench.folder / f"{clips}x{frames}", [resized(frame, (side, side)) for frame in bench.frames]
    for number in range(clips):
        pictures = np.array(list(islice(cycle(small), number % len(small), number % len(small) + frames)))
        pictures[:, :8, :16] = np.repeat([number % 16 * 16, number // 16 * 4 % 256], 8)[:, None]
        sound = np.resize(np.roll(bench.sound, -(number % len(small)) * RATE // FPS), frames * RATE // FPS)
        for name, crf in (("reference", 18), ("generated", 26)):
            write_video(run / name / f"{number}.mp4", pictures, FPS, sound, crf)
    return run


def scaling(bench):
    def ratio(label, small, large):
        time, memory = large.seconds / small.seconds, large.gigabytes / small.gigabytes
        print(f"{label}: {small.seconds:.1f} s to {large.seconds:.1f} s ({time:.1f}x), ", end="")
        print(f"{small.gigabytes:.2f} GB to {large.gigabytes:.2f} GB ({memory:.2f}x)")

    lengths = [bench.clips(len(bench.frames) * repeats) for repeats in (2, 20)]
    costs = [
        bench.score(first, reference, bench.new_cache(), "--protocol", "fast")
        for reference, first, _ in lengths
    ]
    ratio(f"fast, {2 * len(bench.frames)} frames to ten times that", *costs)
    runs = [many(bench, clips, 50, 256) for clips in (4, 40)]
    ratio(
        "fast, 4 clips to 40",
        *(bench.score(run, run, bench.new_cache(), "--protocol", "fast") for run in runs),
    )
    two = bench.score(runs[1], runs[1], bench.new_cache(), "--protocol", "fast", "--jobs", "2")
    print(f"the 40 clips with --jobs 2: {two.seconds:.1f} s")
    runs = [many(bench, clips, 12, 96) for clips in (100, 1000)]
    ratio(
        "check, 100 clips to 1,000",
        *(timed(["-m", "tfgeval", "check", run, "--json"], bench.new_cache()) for run in runs),
    )


def main():
    parts = {part.__name__: part for part in (headline, fvd, table, fast, scaling)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART")
    parser.add_argument("--clip", type=Path, default=DEMO / "reference" / "paper.mp4")
    parser.add_argument("--text", type=Path, help="the clip's transcript")
    parser.add_argument("--weights", action="append", default=[], metavar="NAME=FILE")
    arguments = parser.parse_args()
    text = arguments.text or (DEMO / "text" / "paper.txt" if DEMO in arguments.clip.parents else None)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            Path(folder), arguments.clip, text and text.read_text(), parse_overrides(arguments.weights)
        )
        for name in arguments.parts:
            parts[name](bench)


if __name__ == "__main__":
    main()
