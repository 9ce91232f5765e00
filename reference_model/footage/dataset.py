"""Prepared data: a manifest and one `.npy` file for each array, read through memory maps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from reference_model.footage.backdrop import Backdrop, Training
from reference_model.footage.camera import Camera
from reference_model.footage.speech import EventSource, Hearing, Listener, whole_frames
from tfgeval.arrays import Array
from tfgeval.documents import read_model
from tfgeval.errors import InputError, unknown
from tfgeval.networks.runtime import Runtime
from tfgeval.notices import Notice
from tfgeval.progress import Progress

MANIFEST = "data.json"
DEPTH_UNIT = 1 / 4096
"""Depth labels are stored as whole multiples of this many scene units; 0 is no label."""

Split = Literal["train", "validation", "test"]


class Take(BaseModel):
    """Consecutive rows of the arrays, with no cut between them."""

    name: str
    split: Split
    start: int
    stop: int
    transcript: str | None = None

    @property
    def rows(self) -> Array:
        return np.arange(self.start, self.stop)


class Manifest(BaseModel):
    format: Literal[1] = 1
    digest: str
    """Of the recordings, the weights and the options."""
    size: int
    crop: tuple[int, int, int]
    """Left, top and side, in the pixels of the recordings."""
    focal: float
    speech_source: Literal["wav2vec2", "file"]
    event_source: EventSource
    blink_source: Literal["mesh", "openface"]
    depth_source: Literal["mesh", "face model"]
    takes: list[Take]
    notices: list[Notice]


@dataclass(frozen=True)
class Dataset:
    """The first axis of each array down to `events` is the frame."""

    folder: Path
    manifest: Manifest
    pictures: Array
    regions: Array
    necks: Array
    """(frames, size, 3): the colour that stands behind the chin in each column."""
    depths: Array
    poses: Array
    """(frames, 3, 4): from the camera's frame to the head's."""
    lips: Array
    """(frames, 22, 2) in pixels: 20 points of the mouth, then the two sides of the face."""
    blinks: Array
    sounds: Array
    """(frames, 640)"""
    speech: Array
    events: Array
    plate: Array
    head_shape: Array
    """The head's rough shape; see `head_shape.py`."""

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} holds no prepared data. Run `tfgeval avist prepare VIDEOS -o DATA`.")
        manifest = read_model(Manifest, folder / MANIFEST)
        return cls(folder, manifest, **{field.name: _mapped(folder, field.name) for field in fields(cls)[2:]})

    def takes(self, split: Split | None, names: Sequence[str] | None = None) -> list[Take]:
        known = {take.name: take for take in self.manifest.takes if split in (take.split, None)}
        for name in names or ():
            if name not in known:
                raise unknown(f"{split} take" if split else "take", name, known)
        return [known[name] for name in (known if names is None else names)]

    def rows(self, split: Split) -> Array:
        return np.concatenate([take.rows for take in self.takes(split)])

    @cached_property
    def camera(self) -> Camera:
        return Camera(self.manifest.size, self.manifest.focal)

    @cached_property
    def backdrop(self) -> Backdrop:
        count = len(self.rows("train"))
        training = Training(self.regions[:count], self.necks[:count], self.head_shape)
        return Backdrop(self.camera, self.poses, self.pictures, self.plate, training)

    @cached_property
    def bounds(self) -> Array:
        """(frames, 2): the first and the last row of each frame's take."""
        takes = self.manifest.takes
        return np.repeat([(t.start, t.stop - 1) for t in takes], [t.stop - t.start for t in takes], axis=0)

    def sound(self, take: Take) -> Array:
        """Mono float32 at 16 kHz."""
        return np.array(self.sounds[take.start : take.stop]).reshape(-1)

    def hearing(self, take: Take) -> Hearing:
        return Hearing(self.speech[take.start : take.stop], self.events[take.start : take.stop])

    def with_sounds(self, sounds: Mapping[str, Array], runtime: Runtime, progress: Progress) -> Self:
        """With the features of other sounds, which are cut or padded to their takes' lengths."""
        if self.manifest.speech_source == "file":
            raise InputError(f"{self.folder} has speech features from a file, so it can take no other sound.")
        takes, speech, events = self.takes(None, list(sounds)), np.array(self.speech), np.array(self.events)
        fitted = [whole_frames(sounds[take.name], len(take.rows)) for take in takes]
        heard = Listener(runtime, self.manifest.event_source).hear(fitted, progress)
        for take, hearing in zip(takes, heard, strict=True):
            speech[take.rows], events[take.rows] = hearing.speech, hearing.events
        return replace(self, speech=speech, events=events)


def array_file(folder: Path, name: str) -> Path:
    return folder / ("relief.npy" if name == "head_shape" else f"{name}.npy")


def _mapped(folder: Path, name: str) -> Array:
    path = array_file(folder, name)
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is missing or damaged. Run `tfgeval avist prepare` again.") from error
