"""The speech that the voice converter trains on."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from reference_model.cclcap.spectra import speaking, spectrogram, timbre
from reference_model.footage.recordings import SUFFIXES
from reference_model.footage.speech import read_speech, whole_frames
from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.media.sound import RATE
from tfgeval.runs.listing import SOUNDS, files_by_name, name_key

EXCERPT = 128
LEAST_SECONDS = 2


class Voice:
    """One speaker's recordings, end to end."""

    def __init__(self, sounds: Sequence[Array], origin: Path) -> None:
        if (seconds := sum(map(len, sounds)) / RATE) < LEAST_SECONDS:
            raise InputError(
                f"{origin} has {seconds:.1f} s of sound to train on. It needs {LEAST_SECONDS} s at the very "
                "least, and some minutes to learn a voice. Add recordings."
            )
        self.mels = [spectrogram(sound) for sound in sounds]
        self._joined = np.hstack(self.mels)
        self._centred = np.hstack([mel - timbre(mel) for mel in self.mels])
        self._spoken = np.flatnonzero(np.hstack([speaking(mel) for mel in self.mels]))
        self.timbre = self._joined[:, self._spoken].mean(1, keepdims=True)

    def excerpts(self, count: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Around steps of speech: as they are, and less each recording's own timbre."""
        starts = random.choice(self._spoken, count) - random.integers(EXCERPT, size=count)
        steps = starts.clip(0, self._joined.shape[1] - EXCERPT)[:, None] + np.arange(EXCERPT)
        return self._joined[:, steps].swapaxes(0, 1), self._centred[:, steps].swapaxes(0, 1)


def recordings_in(folder: Path) -> list[Path]:
    """Sound files and videos. Where a name has both, the sound file."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} is no folder. Pass --source the folder of the source speaker's recordings."
        )
    if not (files := files_by_name(folder, SUFFIXES) | files_by_name(folder, SOUNDS)):
        raise InputError(f"{folder} holds no sound file or video. Pass --source a folder of recordings.")
    return sorted(files.values())


def training_sounds(folder: Path, held_out: Collection[str]) -> dict[str, Array]:
    """A recording that is named like a held-out take reads the same words, so it is kept for the test."""
    kept = set(map(name_key, held_out))
    files = [file for file in recordings_in(folder) if name_key(file.stem) not in kept]
    return {file.name: whole_frames(read_speech(file)) for file in files}
