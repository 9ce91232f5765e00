"""Mel-cepstral distortion: how far the generated voice's timbre is from the reference's, in dB.

(10 / ln 10) sqrt(2) times the mean Euclidean distance between mel-cepstra c1..c24, along the path of dynamic
time warping. Silence is dropped first. Neither volume nor timing counts; the words must be the same.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.speech.cepstra import BothCepstra, SameWords
from tfgeval.metrics.base import Metric, Rows

DECIBELS = 10 / np.log(10) * np.sqrt(2)
ROW_SECONDS = 0.1


def distortion(reference: Array, generated: Array) -> tuple[Array, Array]:
    """For each point of the warping path: its index into `reference`, and the distortion there in dB."""
    from tfgeval.features.speech.warping import warp

    rows, columns = warp(reference, generated)
    return rows, DECIBELS * np.linalg.norm(reference[rows] - generated[columns], axis=1).astype(float)


def measure(cepstra: BothCepstra) -> Rows:
    """Rows are on the reference's clock, which is the one that two systems share."""
    index, decibels = distortion(cepstra.reference.value, cepstra.generated.value)
    slots, row = np.unique(cepstra.reference.time[index] // ROW_SECONDS, return_inverse=True)
    weight = np.bincount(row)
    return Rows(slots * ROW_SECONDS, np.bincount(row, decibels) / weight, weight)


METRICS = (
    Metric(
        name="mcd",
        label="MCD",
        aspect="voice",
        summary="How far the voice's timbre is from the real one's",
        unit="dB",
        direction="lower",
        inputs=(SameWords(),),
        measure=measure,
        tolerance=0.1,
        bounds=(0, None),
        digits=2,
    ),
)
