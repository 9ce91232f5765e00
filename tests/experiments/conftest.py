import json
import sys
from pathlib import Path

import numpy as np
import pytest

from tfgeval.media.sound import RATE
from tfgeval.media.write import write_video

TALKER = Path(__file__).with_name("talker.py")


class Bench:
    """Videos whose grey follows their sound, a small protocol, and a system that imitates them."""

    def __init__(self, folder):
        self.folder, self.videos, self.output = folder, folder / "videos", folder / "out"
        self.system, self.protocol = folder / "talker.toml", folder / "small.toml"
        self.add_video("one", 0.3)
        self.set_system()
        self.set_protocol()

    def add_video(self, name, loudness, frames=40):
        levels = loudness * (np.arange(frames) % 10 < 6)
        sound = np.repeat(levels, 640) * np.sin(2 * np.pi * 250 * np.arange(640 * frames) / RATE)
        pictures = (np.full((32, 32, 3), round(250 * level) + 1, np.uint8) for level in levels)
        write_video(self.videos / f"{name}.mp4", pictures, 25, sound)

    def set_system(self, *words):
        command = [sys.executable, "-S", str(TALKER), "{audio}", "{output}", *words]
        self.system.write_text(f'command = {json.dumps(command)}\noutput = "frames"\n')

    def set_protocol(self, ratios="[0]", more=""):
        self.protocol.write_text(f'metrics = ["psnr"]\n{more}\n[[grid]]\nsnr = {ratios}\n')

    def arguments(self, *more):
        places = ["--data", self.videos, "-o", self.output, "--system", self.system]
        return [str(word) for word in ["experiment", "run", self.protocol, *places, *more]]

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines() if (self.folder / "calls").exists() else []

    def fault(self, call, kind):
        (self.folder / f"fault-{call}").write_text(kind)

    def written(self, name):
        return (self.output / "small" / name).read_text()


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
