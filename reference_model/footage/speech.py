"""What the model hears: character logits and audio events, for each frame of video."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from reference_model.footage.extra import require
from reference_model.footage.parallel import in_parallel
from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.files import digest_of
from tfgeval.media.sound import RATE, read_sound
from tfgeval.networks import wav2vec2, yamnet
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights
from tfgeval.progress import Progress, unheard
from tfgeval.store import Store, cache_folder

FPS = 25
FRAME_SAMPLES = RATE // FPS
STEPS = 16
"""Steps of logits, at 50 Hz, around each frame."""
CHARACTERS = 29
EVENT_GROUPS = {
    "speech": 0,
    "other human sounds": 13,
    "crowds": 61,
    "animals": 67,
    "music": 132,
    "wind, water and fire": 277,
    "vehicles": 294,
    "things": 348,
    "silence": 494,
    "tones, rooms and noise": 495,
}
"""The first of YAMNet's classes in each group."""
SILERO_HOP = 512
SILENT_PEAK = 1e-3

EventSource = Literal["yamnet", "silero-vad"]
_silero_lock = threading.Lock()


@dataclass(frozen=True)
class Hearing:
    speech: Array
    """(frames, 16, 29)"""
    events: Array
    """(frames, 10)"""


@dataclass(frozen=True)
class Listener:
    """Turns sounds into features, and keeps them in the feature cache."""

    runtime: Runtime
    source: EventSource

    @classmethod
    def best(cls, runtime: Runtime, speech: bool = True) -> Self:
        """With YAMNet where it can be had. What is missing is reported now, before any long work."""
        runtime.weights.fetch(["yamnet", *["wav2vec2"] * speech])
        listener = cls(runtime, "yamnet" if runtime.weights.has("yamnet") else "silero-vad")
        if speech:
            runtime.weights.path("wav2vec2")
        listener.events(whole_frames(np.zeros(RATE)))
        return listener

    def hear(self, sounds: Sequence[Array], progress: Progress = unheard) -> list[Hearing]:
        """Each sound is a whole number of frames long."""

        def one(sound: Array) -> Hearing:
            return Hearing(self.speech(sound), self.events(sound))

        self.runtime.weights.fetch(["wav2vec2"])
        return in_parallel(one, sounds, self.runtime.threads, "Listening", progress)

    def speech(self, sound: Array) -> Array:
        weights = self.runtime.weights.checksum("wav2vec2")
        logits = self._kept(weights, sound, lambda: wav2vec2.logits(self.runtime, sound))
        return frame_windows(np.delete(logits, [1, 2, 3], axis=1), len(sound) // FRAME_SAMPLES)

    def events(self, sound: Array) -> Array:
        if self.source == "yamnet":
            weights = self.runtime.weights.checksum("yamnet")
            scores = self._kept(weights, sound, lambda: yamnet.scores(self.runtime, sound))
            groups = np.add.reduceat(scores, list(EVENT_GROUPS.values()), axis=1)
            centres = np.arange(len(groups)) * yamnet.HOP
        else:
            voice = self._kept(self.source, sound, lambda: self._voice(sound))
            groups = np.pad(voice[:, None], ((0, 0), (0, len(EVENT_GROUPS) - 1)))
            centres = np.arange(len(groups)) * SILERO_HOP + SILERO_HOP // 2
        frames = np.arange(FRAME_SAMPLES // 2, len(sound), FRAME_SAMPLES)
        return np.stack([np.interp(frames, centres, group) for group in groups.T], 1).astype(np.float32)

    def _voice(self, sound: Array) -> Array:
        require("torch", "silero_vad")
        import torch

        with _silero_lock, torch.no_grad():  # the model has state
            model = self.runtime.shared("silero-vad", _load_silero)
            return model.audio_forward(torch.tensor(sound)[None], RATE)[0].numpy()

    def _kept(self, network: str, sound: Array, compute: Callable[[], Array]) -> Array:
        key = digest_of("avist-hearing", 1, network, hashlib.sha256(sound.tobytes()).hexdigest())
        store = Store(cache_folder())
        if kept := store.get(key):
            return kept["values"]
        values = compute()
        store.put(key, {"values": values})
        return values


def default_runtime(weights: Weights | None = None, device: str = "auto") -> Runtime:
    return Runtime(weights, device)


def _load_silero() -> Any:
    import warnings

    import torch

    threads = torch.get_num_threads()
    from silero_vad import load_silero_vad

    torch.set_num_threads(threads)  # importing it sets one thread
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about TorchScript's future, which users cannot act on
        return load_silero_vad()


def frame_windows(logits: Array, frames: int) -> Array:
    """The 16 steps centred on each frame. The first and last step stand for those beyond the ends."""
    steps = 2 * np.arange(frames)[:, None] + np.arange(STEPS) - (STEPS // 2 - 1)
    return logits[steps.clip(0, len(logits) - 1)]


def read_speech(file: Path, may_be_silent: bool = False) -> Array:
    if not len(sound := read_sound(file)):
        raise InputError(f"{file} holds no sound. Pass a recording of speech.")
    if np.abs(sound).max() < SILENT_PEAK and not may_be_silent:
        raise InputError(f"{file} is silent. Pass a recording of speech.")
    return sound


def whole_frames(sound: Array, frames: int | None = None) -> Array:
    """`sound` cut, or padded with silence, to `frames`: by default as many as hold it."""
    length = FRAME_SAMPLES * (-(-len(sound) // FRAME_SAMPLES) if frames is None else frames)
    return np.pad(np.asarray(sound[:length], np.float32), (0, max(length - len(sound), 0)))


def read_speech_file(path: Path, frames: int) -> Array:
    """ER-NeRF's `aud.npy`: one 16 x 29 window for each frame."""
    try:
        windows = np.load(path, allow_pickle=False).astype(np.float32)
    except (ValueError, EOFError, AttributeError) as error:
        raise InputError(f"{path} is not a .npy file of numbers. Pass ER-NeRF's aud.npy.") from error
    if windows.shape[1:] != (STEPS, CHARACTERS) or not np.isfinite(windows).all():
        raise InputError(f"{path} has the shape {windows.shape}. It needs finite values, frames x 16 x 29.")
    return fitted_rows(windows, frames, path)


def fitted_rows(rows: Array, frames: int, path: Path) -> Array:
    """A user's per-frame values, which may be a few rows short or long."""
    if not len(rows) or abs(len(rows) - frames) > FPS // 2:
        raise InputError(
            f"{path} has {len(rows)} rows for {frames} frames. Make it from the same recording at {FPS} fps."
        )
    return rows[np.arange(frames).clip(max=len(rows) - 1)]
