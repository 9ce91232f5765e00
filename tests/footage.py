"""Test media, made from the synthetic demo."""

import shlex
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from tfgeval.media.clip import Clip

DEMO = Path(__file__).parent.parent / "examples" / "demo"
REAL = DEMO / "reference" / "apples.mp4"
MADE = DEMO / "generated" / "apples.mp4"
OTHER = DEMO / "reference" / "boats.mp4"
EXACT = "-c:v libx264 -crf 0 -preset ultrafast"


def ffmpeg(source, target, arguments="", before=""):
    """The ffmpeg program is the independent writer of the files that users bring."""
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    target.parent.mkdir(parents=True, exist_ok=True)
    command = ["ffmpeg", "-v", "error", "-nostdin", "-y", *shlex.split(before), "-i", str(source)]
    subprocess.run([*command, *shlex.split(arguments), f"file:{target}"], check=True)
    return target


@cache
def frames_of(path):
    return np.stack([frame.load() for frame in Clip(path).frames()])


def save_frames(folder, frames, name="{}.png", first=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, pixels in enumerate(frames, first):
        PIL.Image.fromarray(pixels).save(
            folder / name.format(number), compress_level=1, quality=98, subsampling=0
        )
    return folder


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    return target


def codes(result):
    return sorted({notice.code for notice in result.notices})


def faults(result):
    """The codes of a result that is a copy of its reference on purpose."""
    return [code for code in codes(result) if code != "copy_of_reference"]


def message(result, code):
    return next(notice.message for notice in result.notices if notice.code == code)


def values(result):
    return {name: metric.value for name, metric in result.metrics.items()}
