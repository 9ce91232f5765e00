"""Whether two files hold the same speech, judged from their first seconds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unreadable
from tfgeval.files import digest_of, file_digest
from tfgeval.media.probe import DECODING_VERSION
from tfgeval.media.sound import RATE, read_sound
from tfgeval.store import Store

SECONDS = 12
LOW_RATE = 4000
HOP = 80
"""20 ms at the low rate."""
OUTLINE_HOPS = 150
LAG_SECONDS = 1.5
SAME_WAVEFORM = 0.4
"""One speaker's takes of like sentences reach 0.37; one track under as much noise keeps 0.47."""
SAME_RHYTHM = 0.9
TEMPI = np.arange(0.94, 1.0601, 0.0025)
"""Past 24 frames a second taken for 25, either way."""
SAME_AT_OTHER_TEMPO = 0.94
"""One track at another tempo keeps 0.98; of 435 pairs of like takes, none reaches 0.93."""
SHORTEST_SECONDS = 1.0
UNREPEATABLE_SECONDS = 6.0
"""No other take keeps the rhythm for this long."""

Speech = Literal["same", "same rhythm", "other", "unknown"]
"""A converted voice keeps the rhythm, but so may another take of a like sentence.

It is unknown where either sound is missing, or is not like speech.
"""


@dataclass(frozen=True)
class Voiceprint:
    waveform: Array
    """Below 2 kHz, which every codec and a muffled voice keep."""

    @property
    def loudness(self) -> Array:
        """The root mean square of each 20 ms."""
        whole = self.waveform[: len(self.waveform) // HOP * HOP].astype(np.float64)
        return np.sqrt((whole.reshape(-1, HOP) ** 2).mean(axis=1))

    @property
    def outline(self) -> Array:
        """The first 3 s of the loudness as a unit vector, for finding candidates among many."""
        start = self.loudness[:OUTLINE_HOPS]
        return np.pad(start - start.mean(), (0, OUTLINE_HOPS - len(start))) / (
            np.std(start) * len(start) ** 0.5 + 1e-12
        )

    @property
    def modulated(self) -> bool:
        """Whether it comes and goes as speech does, for a second or more; a tone or a hiss does not."""
        return len(self.waveform) >= SHORTEST_SECONDS * LOW_RATE and bool(
            self.loudness.std() > 0.3 * self.loudness.mean()
        )


@dataclass(frozen=True)
class Voiceprints:
    store: Store

    def of(self, path: Path, start: float = 0.0, track: int | None = None) -> Voiceprint | None:
        """None for a file without audible sound."""
        if not path.is_file():
            return None
        key = digest_of("voiceprint", DECODING_VERSION, file_digest(path), start, track)
        waveform = self.store.fetch(key, lambda: {"waveform": _low_band(path, start, track)})["waveform"]
        return Voiceprint(waveform) if len(waveform) >= 10 * HOP and np.abs(waveform).max() > 1e-3 else None


def _low_band(path: Path, start: float, track: int | None) -> Array:
    try:
        samples = read_sound(path, start, SECONDS, track)
    except Unreadable:
        return np.zeros(0, np.float16)
    if (length := len(samples) * LOW_RATE // RATE) < HOP:
        return np.zeros(0, np.float16)
    spectrum = np.fft.rfft(samples[: length * RATE // LOW_RATE])[: length // 2 + 1]
    spectrum[: length * 80 // LOW_RATE] = 0  # hum and offsets are alike in different recordings
    return (np.fft.irfft(spectrum, length) * LOW_RATE / RATE).astype(np.float16)


def _peak_correlation(one: Array, other: Array, rate: float) -> float:
    """The largest normalised correlation of the common stretch, within the lag allowed."""
    length = min(len(one), len(other))
    one, other = (side[:length] - side[:length].mean(dtype=np.float64) for side in (one, other))
    lags, size = min(round(LAG_SECONDS * rate), length // 2), 1 << (2 * length).bit_length()
    product = np.fft.irfft(np.fft.rfft(one, size) * np.fft.rfft(other, size).conj(), size)
    near = np.roll(product, lags)[: 2 * lags + 1]
    return float(np.abs(near).max() / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))


def waveform_likeness(one: Voiceprint | None, other: Voiceprint | None) -> float:
    if one is None or other is None:
        return 0.0
    return _peak_correlation(_levelled(one), _levelled(other), LOW_RATE)


def _levelled(sound: Voiceprint) -> Array:
    """Loud vowels turned down, so that one which happens to match does not carry the whole."""
    loudness = sound.loudness
    gain = 1 / (loudness + loudness.mean() + 1e-9)
    return sound.waveform[: len(gain) * HOP].astype(np.float64) * np.repeat(gain, HOP)


def compare_speech(one: Voiceprint | None, other: Voiceprint | None) -> Speech:
    if one is None or other is None or not (one.modulated and other.modulated):
        return "unknown"
    if waveform_likeness(one, other) > SAME_WAVEFORM:
        return "same"
    theirs, seconds = other.loudness, min(len(one.waveform), len(other.waveform)) / LOW_RATE
    if _peak_correlation(one.loudness, theirs, LOW_RATE / HOP) <= SAME_RHYTHM:
        paced = (_at_tempo(one.loudness, tempo) for tempo in TEMPI)
        if max(_peak_correlation(own, theirs, LOW_RATE / HOP) for own in paced) <= SAME_AT_OTHER_TEMPO:
            return "other"
    return "same" if seconds > UNREPEATABLE_SECONDS else "same rhythm"


def _at_tempo(loudness: Array, tempo: float) -> Array:
    return np.interp(np.arange(0, len(loudness) - 1, tempo), np.arange(len(loudness)), loudness)
