"""From sound to log mel spectrograms (bands, steps), and back by Griffin and Lim's method."""

from functools import cache

import librosa
import numpy as np

from reference_model.footage.speech import FRAME_SAMPLES
from tfgeval.arrays import Array
from tfgeval.media.sound import RATE

BANDS = 80
HOP, WINDOW, FFT = 160, 512, 1024
FRAME_STEPS = FRAME_SAMPLES // HOP
SPEECH_SHARE = 0.1
"""A step is speech if its amplitude is over this share of that of the loud steps."""
QUIETEST = 1e-4
LEVEL = 0.05
"""The mean amplitude in the bands while somebody speaks."""
PHASE_ROUNDS, BAND_ROUNDS = 48, 30
PEAK = 0.99


@cache
def _bank() -> Array:
    return librosa.filters.mel(sr=RATE, n_fft=FFT, n_mels=BANDS)


def spectrogram(sound: Array) -> Array:
    """Of a whole number of frames. It is the same at any volume."""
    padded = np.pad(sound - sound.mean(), (FFT - HOP) // 2, "reflect")
    bands = _bank() @ np.abs(librosa.stft(padded, n_fft=FFT, hop_length=HOP, win_length=WINDOW, center=False))
    level = bands[:, _loud(bands.mean(0))].mean()
    return np.log(bands * (LEVEL / max(level, 1e-12)) + QUIETEST).astype(np.float32)


def speaking(mel: Array) -> Array:
    """For each step, whether it is speech."""
    return _loud(np.exp(mel).mean(0))


def timbre(mel: Array) -> Array:
    """(bands, 1): the mean while somebody speaks."""
    return mel[:, speaking(mel)].mean(1, keepdims=True)


def vocoded(mel: Array) -> Array:
    bands, bank = np.maximum(np.exp(mel) - QUIETEST, 1e-9), _bank()
    spectrum = bank.T @ bands
    for _ in range(BAND_ROUNDS):  # Richardson and Lucy's update, which keeps it smooth and positive
        spectrum *= bank.T @ (bands / (bank @ spectrum)) / np.maximum(bank.sum(0), 1e-9)[:, None]
    steps = np.pad(spectrum, ((0, 0), (0, 1)), "edge")
    sound = librosa.griffinlim(steps, n_iter=PHASE_ROUNDS, hop_length=HOP, win_length=WINDOW, random_state=0)
    sound = np.pad(sound, (HOP // 2, 0))[: mel.shape[1] * HOP]  # its steps are centred on their first sample
    return sound / max(np.abs(sound).max() / PEAK, 1)


def _loud(amplitudes: Array) -> Array:
    return amplitudes >= SPEECH_SHARE * np.sort(amplitudes)[-20:].mean()
