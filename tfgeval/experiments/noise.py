"""Noise at an exact signal-to-noise ratio. Sounds are mono at 16 kHz, within [-1, 1].

The ratio is that of the speech's power to the noise's, both taken where the speech is active, so that neither
pauses nor a noise that swells in them change it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.files import digest_of, file_digest
from tfgeval.media.sound import RATE, read_sound
from tfgeval.runs.listing import SOUNDS, entries

Part = Literal["training", "test"]

WINDOW = RATE // 50
MARGIN = 10 ** (-15.9 / 10)
"""Active windows lie within 15.9 dB of their own mean power, the margin of ITU-T P.56."""
SILENCE = 1e-8
"""A power of -80 dB: about three steps of 16-bit sound."""
PEAK = 32767 / 32768
LARGEST_SNR = 60
LOWEST_HERTZ = 50
DRAWS = 50


@dataclass(frozen=True)
class Mixture:
    samples: Array
    gain: float
    """What speech and noise were both multiplied by, so as not to clip."""


def active_speech(speech: Array) -> Array:
    """For each sample, whether somebody speaks in its 20 ms."""
    speech = _checked(speech, "speech")
    window = np.arange(len(speech)) // WINDOW
    power = np.bincount(window, (speech - speech.mean()) ** 2) / np.bincount(window)
    if power.max() < SILENCE:
        raise InputError("The speech is silent, so it has no signal-to-noise ratio. Use a take with a voice.")
    active = np.ones(len(power), bool)
    while (louder := active & (power >= MARGIN * power[active].mean())).sum() < active.sum():
        active = louder
    return np.asarray(active[window])


def mix(speech: Array, noise: Array, snr: float) -> Mixture:
    """`speech` with `noise`, which is cut or repeated to fit, `snr` decibels below it."""
    if not abs(snr) <= LARGEST_SNR:
        raise InputError(f"The signal-to-noise ratio is {snr}. Choose one within {LARGEST_SNR} dB of 0.")
    speech, active = _checked(speech, "speech"), active_speech(speech)
    noise = np.resize(_checked(noise, "noise"), len(speech))
    noise = noise - noise[active].mean()
    if noise[active].var() < SILENCE:
        raise InputError("The noise is silent while the speech lasts. Use another recording.")
    total = speech + noise * np.sqrt(speech[active].var() / noise[active].var() / 10 ** (snr / 10))
    gain = min(1.0, PEAK / float(np.abs(total).max()))
    return Mixture((gain * total).astype(np.float32), gain)


def pink_noise(length: int, random: np.random.Generator) -> Array:
    """Equal power in each octave from 50 Hz up, at a power of 1."""
    size = max(length, RATE)
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    shape = (hertz >= LOWEST_HERTZ) / np.sqrt(np.maximum(hertz, LOWEST_HERTZ))
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(size)) * shape, size)
    return np.asarray(noise / noise.std())[:length]


@dataclass(frozen=True)
class Noises:
    """Recordings to draw from. Without any, the noise is generated."""

    recordings: Sequence[Array] = ()
    digest: str = "pink"

    @classmethod
    def read(cls, source: str | Path | None) -> Self:
        """A recording, or those in a folder."""
        if source is None:
            return cls()
        source = Path(source)
        files = [p for p in entries(source) if p.suffix.lower() in SOUNDS] if source.is_dir() else [source]
        if not files or not source.exists():
            raise InputError(f"There is no sound file at {source}. Pass a recording, or a folder of them.")
        distinct = {file_digest(file): file for file in files}
        return cls([_recording(file) for file in distinct.values()], digest_of(*distinct))

    def added(self, speech: Array, snr: float, seed: int = 0, clip: str = "", part: Part = "test") -> Mixture:
        """The excerpt depends on `seed`, `clip` and `part`, and is the same at every ratio."""
        random = np.random.default_rng(int(digest_of(seed, clip, part), 16))
        try:
            return mix(speech, self._excerpt(active_speech(speech), part, random), snr)
        except InputError as error:
            raise InputError(f"{clip}: {error}" if clip else str(error)) from error

    def of(self, part: Part) -> Sequence[Array]:
        """Training and test share no sample: they take recordings in turn, or half each of a lone one."""
        pieces = np.array_split(self.recordings[0], 2) if len(self.recordings) == 1 else self.recordings
        return pieces[part == "test" :: 2]

    def _excerpt(self, active: Array, part: Part, random: np.random.Generator) -> Array:
        """One that is not in a lull of its recording while the speech lasts."""
        if not self.recordings:
            return pink_noise(len(active), random)
        for _ in range(DRAWS):
            recording = (choices := self.of(part))[int(random.integers(len(choices)))]
            start = random.integers(max(len(recording) - len(active), 0) + 1)
            excerpt = np.resize(recording[start : start + len(active)], len(active))
            if excerpt[active].var() >= max(recording.var() / 10, SILENCE):
                break
        return excerpt


def _recording(file: Path) -> Array:
    samples = read_sound(file)
    if len(samples) < 2 * WINDOW or samples.var() < SILENCE:
        raise InputError(f"{file} is silent, so it cannot be mixed in at any ratio. Remove or replace it.")
    return samples


def _checked(sound: Array, name: str) -> Array:
    sound = np.asarray(sound)
    if sound.ndim != 1 or not len(sound) or sound.dtype.kind != "f" or not np.isfinite(sound).all():
        raise InputError(f"The {name} must be one channel of finite floats, not {sound.dtype} {sound.shape}.")
    return sound.astype(np.float64)
