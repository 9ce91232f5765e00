"""The words of a transcript, and those that a recogniser hears in the generated speech."""

from pathlib import Path

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, Feature
from tfgeval.features.inputs import OwnSound, Transcript
from tfgeval.features.speech.sphinx import not_english
from tfgeval.features.speech.transcript import read_words, spoken_words
from tfgeval.networks import wav2vec2
from tfgeval.networks.runtime import Runtime


class Written(Feature[Array]):
    """The words that the generated clip should say."""

    id = "written"
    version = 2

    def inputs(self) -> tuple[Feature, ...]:
        return (Transcript(GENERATED),)

    def compute(self, runtime: Runtime, path: Path) -> Array:
        if not (words := read_words(path)):
            raise Unmeasurable("the transcript holds no words")
        if foreign := not_english(words):
            raise Unmeasurable(f"{foreign}; the recogniser knows no other language")
        return np.array(words)


class Heard(Feature[Array]):
    """The words of wav2vec2's likeliest letters. No language model mends what was badly spoken.

    `Written` is an input only so that a clip without a transcript costs nothing.
    """

    id = "heard"

    def inputs(self) -> tuple[Feature, ...]:
        return Written(), OwnSound(GENERATED)

    def weights(self) -> tuple[str, ...]:
        return ("wav2vec2",)

    def compute(self, runtime: Runtime, _written: Array, samples: Array) -> Array:
        return np.array(decode(wav2vec2.logits(runtime, samples)), str)


def decode(logits: Array) -> list[str]:
    """Greedy CTC: the best symbol of each step, without repeats and then without blanks."""
    best = logits.argmax(axis=1)
    symbols = [wav2vec2.VOCABULARY[index] for index in best[np.diff(best, prepend=-1) != 0]]
    return spoken_words("".join(symbol for symbol in symbols if len(symbol) == 1))
