"""Phones in time: from a TextGrid if it has them, else from the chosen aligner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Context, CorpusFeature, Feature, Maybe, Side
from tfgeval.features.inputs import NoTranscript, Sound, Transcript
from tfgeval.features.speech import acoustics, cues, mfa, sphinx
from tfgeval.features.speech.phones import PAUSE, UNKNOWN, Phone, nearest_all
from tfgeval.features.speech.same_track import SameTrack
from tfgeval.features.speech.textgrid import Tiers, is_textgrid, read_tiers
from tfgeval.features.speech.transcript import read_transcript, read_words
from tfgeval.media.sound import RATE
from tfgeval.networks import whisper
from tfgeval.networks.runtime import Runtime
from tfgeval.options import Options

LEAST_ENGLISH = 0.5
"""The chance of English from which speech without a transcript is recognised."""

_FAILED = "failed"
_LEFT_TO_REFERENCE = {"borrowed": np.array(True)}


@dataclass(frozen=True)
class Alignment(Feature):
    """For each phone: `start` and `end`, its `label` as written, the `phone` nearest to it, and its `word`.

    Pauses are not listed. A generated clip whose sound is the reference's, however re-encoded or delayed,
    takes the reference's alignment: one track is aligned once, and all systems are scored on the same tokens.
    """

    side: Side

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        aligner = ByMfa if options.aligner == "mfa" else BySphinx
        borrowed = (Maybe(aligner(REFERENCE)), Maybe(SameTrack())) if self.side == GENERATED else ()
        return aligner(self.side), *borrowed

    def compute(self, context: Context, own: Arrays, real: Any = None, track: Any = None) -> Arrays:
        phones, lag = (real, track["lag"]) if "borrowed" in own else (own, 0.0)
        if _FAILED in phones:
            raise Unmeasurable(str(phones[_FAILED]))
        return phones | {"start": phones["start"] + lag, "end": phones["end"] + lag}


@dataclass(frozen=True)
class LanguageCheck(Feature):
    """Stands for the weights that tell English from other speech, which a transcript makes needless."""

    side: Side

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        return NoTranscript(self.side), Sound(self.side)

    def weights(self, options: Options) -> tuple[str, ...]:
        return (whisper.NETWORK.weights,)

    def compute(self, context: Context, *_inputs: Any) -> Arrays:
        return {"needed": np.array(True)}


@dataclass(frozen=True)
class BySphinx(Feature):
    """An alignment, or the reason why it `failed`, or a mark that it is to be `borrowed`."""

    side: Side
    version = 3

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        return Maybe(LanguageCheck(self.side)), *_material(self.side)

    def compute(
        self, context: Context, _check: Any, samples: Any, text: Path | None, track: Arrays | None = None
    ) -> Arrays:
        def align() -> Arrays:
            if text is None:
                return as_arrays(recognise(context.runtime, samples))
            if not (words := read_words(text)):
                raise Unmeasurable("the transcript holds no words; write them in, or delete it")
            return as_arrays(sphinx.align(samples, words))

        return _or_reason(lambda: _without_aligner(samples, text, track) or align())


@dataclass(frozen=True)
class ByMfa(CorpusFeature):
    """The same by the Montreal Forced Aligner."""

    side: Side
    version = 2

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        return _material(self.side)

    def settings(self, options: Options) -> tuple[str, ...]:
        return "mfa_model", "mfa_dictionary"

    def compute_many(self, context: Context, clips: Sequence[tuple[Any, ...]]) -> list[Arrays | Unmeasurable]:
        outcomes = [_or_reason(partial(_before_mfa, *clip)) for clip in clips]
        if waiting := [number for number, outcome in enumerate(outcomes) if not outcome]:
            work = [(clips[number][0], read_transcript(clips[number][1])) for number in waiting]
            aligned = mfa.align_all(work, context)
            for number, tiers in zip(waiting, aligned, strict=True):
                outcomes[number] = _or_reason(partial(_after_mfa, tiers, clips[number][0]))
        return list(outcomes)


def recognise(runtime: Runtime, samples: Array) -> list[Phone]:
    """The phones of speech without a transcript, where it is English."""
    return sphinx.align(
        samples, None, lambda stretch: bool(whisper.language_chances(runtime, stretch)[0] >= LEAST_ENGLISH)
    )


def _material(side: Side) -> tuple[Feature, ...]:
    track = (Maybe(SameTrack()),) if side == GENERATED else ()
    return Maybe(Sound(side)), Maybe(Transcript(side)), *track


def as_arrays(phones: Sequence[Phone]) -> Arrays:
    """The value of `Alignment`, for labels in ARPAbet or IPA."""
    nearest = np.array(nearest_all(phone.label for phone in phones), str)
    if (unknown := np.sum(nearest == UNKNOWN)) >= (spoken := np.sum(nearest != PAUSE)) / 2:
        raise Unmeasurable(f"only {spoken - unknown} of {spoken} labels are phones of ARPAbet or IPA")
    columns = dict(zip(Phone._fields, map(np.array, zip(*phones, strict=True)), strict=True))
    return {name: column[nearest != PAUSE] for name, column in (columns | {"phone": nearest}).items()}


def from_tiers(tiers: Tiers) -> Arrays:
    phones, words = tiers.phones or [], tiers.words or []
    middles = np.array([(phone.start + phone.end) / 2 for phone in phones])
    numbers = np.searchsorted([word.start for word in words], middles, "right") - 1
    return as_arrays(
        [
            Phone(*phone, number if number >= 0 and middle <= words[number].end else -1)
            for phone, number, middle in zip(phones, numbers.tolist(), middles, strict=True)
        ]
    )


def _without_aligner(samples: Array | None, text: Path | None, track: Arrays | None = None) -> Arrays:
    """Empty where an aligner must run."""
    if text and is_textgrid(text) and (tiers := read_tiers(text)).phones is not None:
        return from_tiers(tiers)
    if samples is None:
        raise Unmeasurable("it needs sound or a TextGrid with phones; add audio/<clip>.wav")
    return _LEFT_TO_REFERENCE if track and track["throughout"] else {}


def _before_mfa(samples: Any, text: Path | None, track: Arrays | None = None) -> Arrays:
    if outcome := _without_aligner(samples, text, track):
        return outcome
    if text is None or not read_transcript(text).strip():
        raise Unmeasurable("the Montreal Forced Aligner needs a transcript; add text/<clip>.txt")
    if not cues.from_sound(samples)["speech"].any():
        raise acoustics.no_speech(len(samples) / RATE)
    return {}


def _after_mfa(tiers: Tiers | None, samples: Array) -> Arrays:
    if tiers is None:
        raise Unmeasurable(f"mfa could not fit the transcript to the {len(samples) / RATE:.1f} s of sound")
    return from_tiers(tiers)


def _or_reason(align: Callable[[], Arrays]) -> Arrays:
    """A faulty transcript loses only its own clip."""
    try:
        return align()
    except (Unmeasurable, InputError) as error:
        return {_FAILED: np.array(str(error))}
