"""Videos whose every frame shows its own number, with a beep whose time is known."""

import json
import re

import numpy as np

import tfgeval
from tfgeval.media.sound import RATE
from tfgeval.media.write import write_video

FRAMES = 200
BITS = 8
SPOILT = {"early": 170, "late": 40}
"""By system, the one frame that is much too dark."""
DARK = {"early": 30, "late": 50}
BEEPS = {"reference": 6.5, "early": 6.3, "late": 6.7}
SHIFT = 7


def frame(number, grey):
    """The top half holds the number as black and white bars."""
    pixels = np.full((64, 64, 3), grey, np.uint8)
    pixels[:32] = np.repeat([230 if number >> bit & 1 else 20 for bit in range(BITS)], 64 // BITS)[:, None]
    return pixels


def number_in(row):
    """From a row of grey levels across the bars."""
    middles = ((np.arange(BITS) + 0.5) * len(row) / BITS).astype(int)
    return sum(1 << bit for bit, level in enumerate(np.asarray(row)[middles]) if level > 128)


def beep(time):
    clock = np.arange(FRAMES * RATE // 25) / RATE
    return 0.5 * np.sin(2 * np.pi * 800 * clock) * ((clock >= time) & (clock < time + 0.1))


def onset(samples, rate=RATE):
    return np.argmax(np.abs(samples) > 0.2) / rate


def scored(folder, shifted_panel=False):
    """The files of two systems' results. A shifted system starts late, in the right half of its picture."""
    first = SHIFT if shifted_panel else 0
    real = folder / "reference" / "talk.mp4"
    real.parent.mkdir()
    write_video(real, [frame(n, 120) for n in range(FRAMES)], sound=beep(BEEPS["reference"]), crf=10)
    for name, spoilt in SPOILT.items():
        frames = [frame(n, DARK[name] if n == spoilt else 126) for n in range(first, FRAMES)]
        frames = [np.hstack([0 * one, one]) for one in frames] if shifted_panel else frames
        (folder / name).mkdir()
        write_video(folder / name / "talk.mp4", frames, sound=beep(BEEPS[name] - first / 25), crf=10)
        options = {"shift": SHIFT, "panel": "right"} if shifted_panel else {}
        result = tfgeval.score(folder / name, ref=real.parent, metrics="psnr", task="self-driven", **options)
        result.save(folder / f"{name}.json")
    return [folder / f"{name}.json" for name in SPOILT]


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def videos_of(page):
    return re.findall(r'id="video-\d+">(.*?)</script>', page)
