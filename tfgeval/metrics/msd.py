"""Modulation spectrum distance: whether the voice's timbre fluctuates as the reference's does, in dB.

Each mel-cepstral track (as for `mcd`) is cut into half-overlapping stretches of 320 ms. Their power spectra,
in dB, are averaged over the clip; `msd` is the RMS difference between the two clips' averages, over 24 tracks
and 32 frequencies. Over-smoothed speech lacks the fast modulations.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE
from tfgeval.features.speech.cepstra import STEP_SECONDS, BothCepstra, SameWords
from tfgeval.figures import Line, Plot
from tfgeval.metrics.base import Metric, Rows

STRETCH = 64
FLOOR = 1e-12


def modulation_spectrum(cepstra: Array) -> Array:
    """Tracks x 32 frequencies, from 3.125 Hz to 100 Hz, in dB."""
    if len(cepstra) < STRETCH:
        raise Unmeasurable(f"a clip has under {STRETCH * STEP_SECONDS:.2f} s of speech")
    window, spectra = np.hanning(STRETCH + 1)[:-1], []
    for track in cepstra.T.astype(float):
        stretches = np.lib.stride_tricks.sliding_window_view(track, STRETCH)[:: STRETCH // 2]
        spectrum = np.fft.rfft((stretches - stretches.mean(axis=1, keepdims=True)) * window)[:, 1:]
        spectra.append(10 * np.log10(np.abs(spectrum) ** 2 + FLOOR).mean(axis=0))
    return np.array(spectra)


def measure(cepstra: BothCepstra) -> Rows:
    real, made = modulation_spectrum(cepstra.reference.value), modulation_spectrum(cepstra.generated.value)
    hertz = np.fft.rfftfreq(STRETCH, STEP_SECONDS)[1:].tolist()
    plot = Plot(
        title="Modulation spectrum, mean of the cepstral tracks",
        x_label="Hz",
        y_label="dB",
        lines=[
            Line(label=side, x=hertz, y=spectrum.mean(axis=0).round(2).tolist())
            for side, spectrum in ((REFERENCE, real), (GENERATED, made))
        ],
    )
    return Rows(np.zeros(1), np.sqrt([np.mean((real - made) ** 2)]), figures=[plot])


METRICS = (
    Metric(
        name="msd",
        label="MSD",
        aspect="voice",
        summary="How differently from the real voice the timbre changes over time",
        unit="dB",
        direction="lower",
        inputs=(SameWords(),),
        measure=measure,
        tolerance=0.1,
        bounds=(0, None),
        digits=2,
    ),
)
