"""The user's recordings: found, checked, read at 25 fps, tracked and split."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from reference_model.footage.dataset import Split
from reference_model.footage.speech import FPS, FRAME_SAMPLES, SILENT_PEAK
from tfgeval.arrays import Array, Image
from tfgeval.errors import InputError, Unreadable
from tfgeval.files import digest_of
from tfgeval.media.clip import Clip, Frame
from tfgeval.media.sound import read_sound
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.weights import Weights
from tfgeval.notices import Notice
from tfgeval.store import Store

SUFFIXES = {".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
MESH_POINTS = 468
SHORTEST = 10
"""Frames in the shortest stretch that is used."""
LEAST_TRAINING_SECONDS = 2
VALIDATION_SHARE = 0.03


@dataclass(frozen=True)
class Recording:
    clip: Clip
    sound: Array
    frames: int


@dataclass(frozen=True)
class Stretch:
    """Frames `start` to `stop` of a recording: no cut, and a face in each."""

    recording: Recording
    start: int
    stop: int
    split: Split = "train"

    def __len__(self) -> int:
        return self.stop - self.start

    def pictures(self) -> Iterator[Image]:
        return (frame.pixels for frame in islice(steady_frames(self.recording.clip), self.start, self.stop))

    @property
    def sound(self) -> Array:
        return self.recording.sound[self.start * FRAME_SAMPLES : self.stop * FRAME_SAMPLES]


def find_videos(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"{source} does not exist. Pass a video or a folder of takes.")
    videos = sorted(p for p in source.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != ".")
    if not videos:
        raise InputError(f"{source} holds no video. Pass a video or the folder that holds the takes.")
    return videos


def steady_frames(clip: Clip) -> Iterator[Frame]:
    """The frame on screen in the middle of each 25th of a second."""
    tick = 0
    for frame in clip.frames():
        while (tick + 0.499) / FPS < frame.until:
            yield frame
            tick += 1


def examine(path: Path, weights: Weights) -> Recording | Notice:
    """Decode the whole take, and look for a face once a second until one shows."""
    clip, tracker = Clip(path), FaceTracker(weights)

    def fault(code: str, problem: str) -> Notice:
        return Notice(code=code, clip=path.stem, message=problem)

    try:
        if not clip.probe.has_sound:
            return fault("no_sound", f"{path} has no sound. Pass a recording with the speaker's voice.")
        sound = read_sound(path)
        if np.abs(sound).max(initial=0) < SILENT_PEAK:
            return fault("no_sound", f"{path} is silent. Pass a recording with the speaker's voice.")
        frames, face = 0, False
        for frames, frame in enumerate(steady_frames(clip), 1):
            face = face or (frames % FPS == 1 and tracker.track(frame.pixels) is not None)
    except Unreadable as error:
        return fault("unreadable", str(error))
    if not face:
        return fault("no_face", f"{path} shows no face. Pass footage of one speaker who faces the camera.")
    return Recording(clip, sound, min(frames, len(sound) // FRAME_SAMPLES + FPS // 5))


def usable(examined: Sequence[Recording | Notice]) -> tuple[list[Recording], list[Notice]]:
    """The good takes of the commonest picture size, and why each of the others is left out."""
    notices = [item for item in examined if isinstance(item, Notice)]
    good = [item for item in examined if isinstance(item, Recording)]
    if not good:
        others = f" None of the {len(notices)} takes can be used." if len(notices) > 1 else ""
        raise InputError(notices[0].message + others)
    sizes = [f"{item.clip.probe.width}x{item.clip.probe.height}" for item in good]
    usual = Counter(sizes).most_common(1)[0][0]
    for item, size in zip(good, sizes, strict=True):
        if size != usual:
            message = f"{item.clip.path} is {size}, and the others are {usual}. Use takes of one sitting."
            notices.append(Notice(code="other_size", clip=item.clip.path.stem, message=message))
    return [item for item, size in zip(good, sizes, strict=True) if size == usual], notices


def check_amount(frames: int, test_seconds: float) -> None:
    needed = test_seconds + max(test_seconds, LEAST_TRAINING_SECONDS)
    if not frames >= needed * FPS:
        raise InputError(
            f"There are {frames / FPS:.1f} s of usable footage, and holding out {test_seconds:g} s needs "
            f"{needed:g} s. Add footage (3 to 5 minutes is good) or lower --test-seconds."
        )


def track(recording: Recording, weights: Weights, store: Store) -> Array:
    """(frames, 468, 3) in pixels; NaN where no face shows."""
    key = digest_of("avist-mesh", 1, recording.clip.digest, recording.frames, weights.checksum("face_mesh"))
    if kept := store.get(key):
        return kept["meshes"]
    tracker = FaceTracker(weights)
    meshes = np.full((recording.frames, MESH_POINTS, 3), np.nan, np.float32)
    for row, picture in zip(meshes, Stretch(recording, 0, recording.frames).pictures(), strict=True):
        if (mesh := tracker.track(picture)) is not None:
            row[:] = mesh[:MESH_POINTS]
    store.put(key, {"meshes": meshes})
    return meshes


def with_face(recording: Recording, meshes: Array) -> list[Stretch]:
    edges = np.flatnonzero(np.diff(np.isfinite(meshes[:, 0, 0]), prepend=False, append=False)).tolist()
    runs = zip(edges[::2], edges[1::2], strict=True)
    return [Stretch(recording, start, stop) for start, stop in runs if stop - start >= SHORTEST]


def split(stretches: list[Stretch], test_seconds: float) -> list[Stretch]:
    """The end is the test set; the end of what remains is for validation."""
    rest, test = _cut_off(stretches, round(test_seconds * FPS), "test")
    train, validation = _cut_off(rest, round(VALIDATION_SHARE * sum(map(len, rest))), "validation")
    return train + validation + test


def _cut_off(stretches: list[Stretch], frames: int, name: Split) -> tuple[list[Stretch], list[Stretch]]:
    """The last `frames` frames, give or take what would leave a sliver of a stretch."""
    rest, frames = list(stretches), max(frames, SHORTEST)
    taken: list[Stretch] = []
    while frames >= SHORTEST:
        last = rest.pop()
        if len(last) - frames >= SHORTEST:
            rest.append(replace(last, stop=last.stop - frames))
            last = replace(last, start=last.stop - frames)
        taken.insert(0, replace(last, split=name))
        frames -= len(last)
    return rest, taken
