"""How often `score` flags real clips, as they are and with a fault, for speakers that set none of its limits.

TFGEVAL_TEST_DATA=DIR python -m benchmarks.clip_problems
"""

import csv
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image
import PIL.ImageFilter

import tfgeval
from benchmarks.takes import data_folder
from tfgeval.arrays import Image
from tfgeval.media.clip import Clip, resized
from tfgeval.results.model import Result
from tfgeval.results.problems import problems

FOLDERS = ("methods/reference", "votes/reference")
FRAMES = 6
EARLY_SECONDS = 0.35
BLUR_OF_HEIGHT = 0.02
SMALL_HEIGHT = 64


def report(fault: str, result: Result) -> None:
    found = problems(result)
    codes = Counter(problem.code for own in found.values() for problem in own)
    print(f"{fault}: {len(found)} of {len(result.clips)} clips flagged {dict(codes)}")


def with_sounds(rows: list[tuple[Path, Path, float]]) -> Result:
    with TemporaryDirectory() as folder:
        manifest = Path(folder) / "manifest.csv"
        with manifest.open("w", newline="") as file:
            csv.writer(file).writerows([("generated", "audio", "audio_start"), *rows])
        return tfgeval.score(manifest, metrics="sync_corr,av_offset")


def of_frames(clips: dict[str, list[Image]]) -> Result:
    evaluator = tfgeval.Evaluator(metrics=["face_size", "face_sharpness"])
    for name, frames in clips.items():
        evaluator.update(np.stack(frames), name=name)
    return evaluator.compute()


def blurred(frame: Image, face_height: float) -> Image:
    blur = PIL.ImageFilter.GaussianBlur(BLUR_OF_HEIGHT * face_height)
    return np.asarray(PIL.Image.fromarray(frame).filter(blur))


def shrunk(frame: Image, face_height: float) -> Image:
    height, width = (round(side * SMALL_HEIGHT / face_height) for side in frame.shape[:2])
    return resized(frame, (width, height))


def main() -> None:
    groups = [sorted((data_folder() / folder).glob("*.mp4")) for folder in FOLDERS]
    paths = [path for group in groups for path in group]
    others = [path for group in groups for path in group[1:] + group[:1]]
    report("own sound", with_sounds([(path, path, 0) for path in paths]))
    report("early sound", with_sounds([(path, path, EARLY_SECONDS) for path in paths]))
    report("another's sound", with_sounds([(*pair, 0) for pair in zip(paths, others, strict=True)]))

    clips = {path.stem: [frame.pixels for frame in islice(Clip(path).frames(), FRAMES)] for path in paths}
    report("own picture", real := of_frames(clips))
    heights = {name: clip.metrics["face_size"] for name, clip in real.clips.items()}
    for fault in (blurred, shrunk):
        spoilt = {name: [fault(frame, heights[name]) for frame in frames] for name, frames in clips.items()}
        report(fault.__name__, of_frames(spoilt))


if __name__ == "__main__":
    main()
