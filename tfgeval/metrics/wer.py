"""Word error rate: how much of the generated speech a recogniser gets wrong, in percent.

Substituted, dropped and added words over the words of the transcript, pooled over all clips. It can pass 100.
"""

from collections.abc import Sequence

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.speech.recognition import Heard, Written
from tfgeval.figures import Table
from tfgeval.metrics.base import Metric, Rows

SHOWN_WORDS = 200


def word_errors(written: Sequence[str] | Array, heard: Sequence[str] | Array) -> int:
    """The Levenshtein distance between two lists of words."""
    codes = np.unique([*written, *heard], return_inverse=True)[1]
    place = costs = np.arange(len(heard) + 1)
    for word in codes[: len(written)]:
        kept_or_dropped = np.minimum(costs[:-1] + (codes[len(written) :] != word), costs[1:] + 1)
        costs = np.minimum.accumulate(np.r_[costs[0] + 1, kept_or_dropped] - place) + place
    return int(costs[-1])


def measure(written: Array, heard: Array) -> Rows:
    words = {"transcript": written, "heard": heard}
    table = Table(
        title="What the recogniser heard",
        columns=["source", "words"],
        rows=[
            [key, " ".join(said[:SHOWN_WORDS]) + " ..." * (len(said) > SHOWN_WORDS)]
            for key, said in words.items()
        ],
    )
    count = np.array([len(written)])
    return Rows(np.zeros(1), 100 * word_errors(*words.values()) / count, count, figures=[table])


METRICS = (
    Metric(
        name="wer",
        label="WER",
        aspect="voice",
        summary="Share of the words that a speech recogniser gets wrong in the generated speech",
        unit="%",
        direction="lower",
        inputs=(Written(), Heard()),
        measure=measure,
        tolerance=2,
        bounds=(0, None),
        digits=1,
    ),
)
