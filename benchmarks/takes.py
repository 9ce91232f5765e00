"""Real recordings with their face meshes, for the scripts that fit and measure the lip-motion metrics."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.features.face.mesh import Mesh
from tfgeval.features.lips.motion import LipMotion, from_mesh
from tfgeval.features.speech.cues import SoundCues, from_sound
from tfgeval.files import digest_of, file_digest
from tfgeval.media.clip import Clip
from tfgeval.media.sound import RATE, read_sound
from tfgeval.networks.face_mesh import WEIGHTS, FaceTracker
from tfgeval.networks.weights import Weights
from tfgeval.store import Store, cache_folder


@dataclass
class Take:
    speaker: str
    time: Array
    points: Array
    sound: Array

    @cached_property
    def lips(self) -> LipMotion:
        return from_mesh(self.time, self.points)

    @cached_property
    def cues(self) -> SoundCues:
        return from_sound(self.sound)

    @property
    def seconds(self) -> float:
        return float(self.time[-1] + np.median(np.diff(self.time)))

    def cut(self, start: float, seconds: float) -> "Take":
        kept = (self.time >= start - 1e-6) & (self.time < start + seconds - 1e-6)
        first = self.time[kept][0]
        sound = self.sound[round(first * RATE) :][: round(seconds * RATE)]
        return Take(self.speaker, self.time[kept] - first, self.points[kept], sound)


def data_folder() -> Path:
    """The test data, as for the tests."""
    folder = Path(os.environ["TFGEVAL_TEST_DATA"])
    return folder if folder.name == "data" else folder / "data"


def grid_words(video: Path) -> list[tuple[float, str]]:
    """The start and the text of each word in a GRID take's `.align` file."""
    rows = map(str.split, video.with_suffix(".align").read_text().splitlines())
    return [(int(start) / 25000, word) for start, _, word in rows if word not in ("sil", "sp")]


def load(path: Path, speaker: str = "") -> Take:
    key = digest_of("take", Mesh.version, file_digest(path))
    mesh = Store(cache_folder()).fetch(key, lambda: _mesh(path))
    return Take(speaker or path.stem, mesh["time"], mesh["points"], read_sound(path))


def _mesh(path: Path) -> Arrays:
    (weights := Weights()).fetch(WEIGHTS)
    tracker, nothing = FaceTracker(weights), np.full((478, 3), np.nan, np.float32)
    frames = [(frame.time, tracker.track(frame.pixels)) for frame in Clip(path).frames()]
    points = [nothing if mesh is None else mesh for _, mesh in frames]
    return {"time": np.array([time for time, _ in frames]), "points": np.array(points)}


def joined(takes: Sequence[Take]) -> Take:
    """One speaker's takes, end to end."""
    starts = np.cumsum([0, *(take.seconds for take in takes)])
    time = np.concatenate([take.time + start for take, start in zip(takes, starts, strict=False)])
    sound = np.concatenate([delayed(take.sound, 0, round(take.seconds * RATE)) for take in takes])
    return Take(takes[0].speaker, time, np.concatenate([t.points for t in takes]), sound)


def delayed(sound: Array, seconds: float, length: int | None = None) -> Array:
    """Later by `seconds`, filled with silence to the same length."""
    shift, length = round(seconds * RATE), length or len(sound)
    return np.pad(sound[max(-shift, 0) :], (max(shift, 0), length))[:length]
