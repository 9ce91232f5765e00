"""The norms of `picture_score`, and its ladders of faults on speakers that set none of its constants.

TFGEVAL_TEST_DATA=DIR python -m benchmarks.picture_score norms|ladders|spread
"""

import argparse
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np

import tfgeval
from benchmarks.picture_faults import LADDERS, with_fault
from benchmarks.takes import data_folder
from tfgeval.arrays import Array
from tfgeval.features.base import GENERATED, Frames
from tfgeval.features.face.landmarks import eye_distance
from tfgeval.features.face.mesh import Mesh
from tfgeval.features.picture.face_look import FaceLook, Looks
from tfgeval.features.picture.flaws import FlawRows, Flaws
from tfgeval.media.clip import Clip, resized
from tfgeval.metrics.picture_score import NORMS, Signs, picture_parts, signs, yardstick
from tfgeval.results.tables.formats import Table, render

FITTED = (
    "speakers/speaker?[13579].mp4",
    "speakers/speaker06.mp4",
    "speakers/[ah]*.mp4",
    "long/reference/*.mp4",
    "wild/*_512.mp4",
    "wild/uneven*.mp4",
)
CHECKED = ("speakers/speaker?[0248].mp4", "speakers/[cp]*.mp4", "methods/reference/*.mp4")
LADDER_FRAMES, LADDER_EYES = 34, 90

runtime = tfgeval.Runtime()


def clips(patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(data_folder().glob(pattern))]


def batch(pixels: Array, rate: float) -> Frames:
    return Frames(list(pixels), np.arange(len(pixels)), np.arange(len(pixels)) / rate)


def read(path: Path, count: int) -> tuple[Array, float]:
    clip = Clip(path)
    return np.stack([frame.load() for frame in islice(clip.frames(), count)]), clip.probe.rate or 25


def features(pixels: Array, rate: float) -> tuple[Looks, FlawRows]:
    frames = batch(pixels, rate)
    mesh = Mesh(GENERATED).start(runtime).push(frames)
    return FaceLook(GENERATED).extract(runtime, frames, mesh), Flaws(GENERATED).start(runtime).push(
        frames, mesh
    )


def signs_of(pixels: Array, rate: float) -> Signs:
    return signs(*features(pixels, rate))


def score(real: Signs, made: Signs) -> float:
    return 100 * float(np.nanprod(picture_parts(real, made)))


def portrait(path: Path) -> tuple[Array, float]:
    """The head and shoulders, no larger than the score looks at them, so that faults are quick to lay on."""
    pixels, rate = read(path, LADDER_FRAMES)
    points = Mesh(GENERATED).start(runtime).push(batch(pixels[:1], rate)).points[0]
    (x, y), size = points[168, :2], float(eye_distance(points))
    top, left = max(round(y - 1.8 * size), 0), max(round(x - 2.2 * size), 0)
    pixels = pixels[:, top : round(y + 3 * size), left : round(x + 2.2 * size)]
    scale = min(LADDER_EYES / size, 1)
    shape = round(pixels.shape[2] * scale), round(pixels.shape[1] * scale)
    return np.stack([resized(np.ascontiguousarray(image), shape) for image in pixels]), rate


def norms() -> None:
    found = [signs_of(*read(path, 125)) for path in clips(FITTED)]
    print(len(found), "speakers")
    print("sharpness, 10th percentile:", np.quantile([one.sharpness for one in found], 0.1, axis=0).round(1))
    print("flaws, 90th percentile:", np.nanquantile([one.flaws for one in found], 0.9, axis=0).round(2))


def spread() -> None:
    for path in clips(CHECKED):
        found = signs_of(*read(path, 125))
        print(f"{path.stem:10} {score(NORMS, found):4.0f}", (100 * picture_parts(NORMS, found)).round())


def ladders() -> None:
    scores = defaultdict(list)
    for path in clips(CHECKED):
        pixels, rate = portrait(path)
        meshes = Mesh(GENERATED).start(runtime).push(batch(pixels, rate)).points
        real = yardstick(*features(pixels, rate))
        frozen = pixels[:1].repeat(len(pixels), 0)
        faulty = {"none": {0: signs_of(pixels, rate)}, "frozen": {0: signs_of(frozen, rate)}}
        for name, (_, strengths) in LADDERS.items():
            faulty[name] = {s: signs_of(with_fault(pixels, meshes, name, s), rate) for s in strengths}
        for name, rungs in faulty.items():
            scores[name].append([[score(real, made), score(NORMS, made)] for made in rungs.values()])
    rows = []
    for name, found in scores.items():
        strengths = ", ".join(map(str, LADDERS[name][1])) if name in LADDERS else ""
        means = (", ".join(f"{value:.0f}" for value in side) for side in np.mean(found, axis=0).T)
        falling = (np.diff(np.array(found)[..., 0], prepend=100) < 0).all(axis=1).sum()
        rows.append([name, strengths, *means, f"{falling} of {len(found)}"])
    heads = ["Fault", "Strengths", "Against the real video", "Against the norms", "Falls at every step"]
    print(render([Table(heads, rows)], "markdown"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("norms", "ladders", "spread"))
    {"norms": norms, "ladders": ladders, "spread": spread}[parser.parse_args().what]()
