"""YAMNet: the scores of 521 classes of sound. Class 0 is speech."""

from pathlib import Path

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks.litert import Graph, wrong_model
from tfgeval.networks.runtime import Runtime

CLASSES = 521
WINDOW = 15_600
HOP = 3_840
"""Samples of 16 kHz sound between the centres of two windows: 0.24 s."""


class _Classifier(Graph):
    """Its input, unlike that of other graphs, has no batch axis."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.read_bytes())
        try:
            self.classify(np.zeros(WINDOW, np.float32))
        except (ValueError, RuntimeError) as error:
            raise wrong_model(path) from error

    def classify(self, window: Array) -> Array:
        with self._interpreter() as (interpreter, (source,), results):
            interpreter.set_tensor(source, window)
            interpreter.invoke()
            return interpreter.get_tensor(results[0]).reshape(CLASSES)


def scores(runtime: Runtime, samples: Array) -> Array:
    """(windows, 521). Window `i` is centred on sample `i * HOP`; beyond the ends there is silence."""
    classifier = runtime.shared("yamnet", lambda: _Classifier(runtime.weights.path("yamnet")))
    padded = np.pad(np.asarray(samples, np.float32), WINDOW // 2)
    starts = range(0, len(samples) + 1, HOP)
    return np.stack([classifier.classify(padded[start : start + WINDOW]) for start in starts])
