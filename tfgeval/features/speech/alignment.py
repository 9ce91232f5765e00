"""Phones in time: from a TextGrid if it has them, else from the chosen aligner, else from the sound alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, CorpusFeature, Feature, Maybe, Option, Side
from tfgeval.features.facts import Missing
from tfgeval.features.inputs import Sound, Transcript
from tfgeval.features.speech import acoustics, by_ear, cues, mfa, phone_model, sphinx
from tfgeval.features.speech.phones import PAUSE, UNKNOWN, Phone, nearest_all
from tfgeval.features.speech.same_track import SameTrack, TrackMatch
from tfgeval.features.speech.textgrid import Tiers, is_textgrid, read_tiers
from tfgeval.features.speech.transcript import read_transcript, read_words
from tfgeval.media.sound import RATE
from tfgeval.networks.runtime import Runtime
from tfgeval.notices import Notice
from tfgeval.options import Options


@dataclass(frozen=True)
class Phones:
    """One row for each phone. Pauses are not listed."""

    start: Array
    end: Array
    label: Array
    """As written."""
    word: Array
    phone: Array
    """The ARPAbet phone that is nearest to the label."""
    basis: str = "words"
    """Or `sound`, where no transcript was used. That gives other tokens, so it enters the signature."""


@dataclass(frozen=True)
class Aligned:
    """What an aligner made of one side."""

    phones: Phones | None = None
    failure: str | None = None
    borrowed: bool = False
    """The sound is the reference's, whose phones serve."""
    unread: str | None = None
    """Why the transcript was not used, and the cure."""


class Alignment(Feature[Phones]):
    """A generated clip whose sound is the reference's, however re-encoded or delayed, takes its alignment.

    So one track is aligned once, and all systems are scored on the same tokens.
    """

    id = "alignment"
    side: Side
    by_mfa: bool = False

    def configured(self, options: Options) -> "Alignment":
        return Alignment(self.side, options.aligner == "mfa")

    def inputs(self) -> tuple[Feature, ...]:
        aligner = ByMfa if self.by_mfa else BySphinx
        borrowed = (Maybe(aligner(REFERENCE)), Maybe(SameTrack())) if self.side == GENERATED else ()
        return aligner(self.side), *borrowed

    def compute(
        self, runtime: Runtime, own: Aligned, real: Aligned | None = None, track: TrackMatch | None = None
    ) -> Phones:
        aligned, lag = (real, track.lag) if own.borrowed and real and track else (own, 0.0)
        if (phones := aligned.phones) is None:
            raise Unmeasurable(aligned.failure)
        return replace(phones, start=phones.start + lag, end=phones.end + lag)


class BySphinx(Feature[Aligned]):
    """By pocketsphinx where it can read the transcript, and else by ear."""

    id = "bysphinx"
    version = 5
    side: Side
    installed: bool = True

    def configured(self, options: Options) -> "BySphinx":
        return BySphinx(self.side, sphinx.installed())

    def inputs(self) -> tuple[Feature, ...]:
        return _speech_of(self.side)

    def checksums(self) -> Mapping[str, str]:
        return phone_model.checksums()

    def compute(
        self, runtime: Runtime, samples: Any, text: Path | None, track: TrackMatch | None = None
    ) -> Aligned:
        return _or_failure(lambda: _without_aligner(samples, text, track) or self._align(samples, text))

    def _align(self, samples: Array, text: Path | None) -> Aligned:
        unread = None
        if text:
            if not (words := read_words(text)):
                raise Unmeasurable("the transcript holds no words; write them in, or delete it")
            if not (unread := self._cannot_read(words)):
                return Aligned(as_phones(sphinx.align(samples, words)))
        return Aligned(replace(as_phones(by_ear.hear(samples)), basis="sound"), unread=unread)

    def _cannot_read(self, words: Sequence[str]) -> str | None:
        if not self.installed:
            return f"{sphinx.NOT_INSTALLED}. To use it, {sphinx.INSTALL}"
        foreign = sphinx.not_english(words)
        return foreign and f"{foreign}. To use it, pass --aligner mfa with a model of its language"

    def notices(self, aligned: Aligned) -> list[Notice]:
        message = f"The phones come from the sound and not from the transcript, as {aligned.unread}."
        return [Notice(code="transcript_unused", message=message)] if aligned.unread else []


class ByMfa(CorpusFeature[Aligned]):
    """By the Montreal Forced Aligner."""

    id = "bymfa"
    version = 3
    side: Side
    mfa_model: Option[Path | None] = None
    mfa_dictionary: Option[Path | None] = None

    def inputs(self) -> tuple[Feature, ...]:
        return _speech_of(self.side)

    def compute_many(self, runtime: Runtime, clips: Sequence[tuple[Any, ...]]) -> list[Aligned | Missing]:
        found = [_or_failure(partial(_before_mfa, *clip)) for clip in clips]
        if waiting := [number for number, aligned in enumerate(found) if aligned == Aligned()]:
            work = [(clips[number][0], read_transcript(clips[number][1])) for number in waiting]
            grids = mfa.align_all(work, self.mfa_dictionary, self.mfa_model, runtime)
            for number, tiers in zip(waiting, grids, strict=True):
                found[number] = _or_failure(partial(_after_mfa, tiers, clips[number][0]))
        return list(found)


def _speech_of(side: Side) -> tuple[Feature, ...]:
    track = (Maybe(SameTrack()),) if side == GENERATED else ()
    return Maybe(Sound(side)), Maybe(Transcript(side)), *track


def as_phones(phones: Sequence[Phone]) -> Phones:
    """The value of `Alignment`, for labels in ARPAbet or IPA."""
    nearest = np.array(nearest_all(phone.label for phone in phones), str)
    if (unknown := np.sum(nearest == UNKNOWN)) >= (spoken := np.sum(nearest != PAUSE)) / 2:
        raise Unmeasurable(f"only {spoken - unknown} of {spoken} labels are phones of ARPAbet or IPA")
    columns = [*map(np.array, zip(*phones, strict=True)), nearest]
    return Phones(*(column[nearest != PAUSE] for column in columns))


def from_tiers(tiers: Tiers) -> Phones:
    phones, words = tiers.phones or [], tiers.words or []
    middles = np.array([(phone.start + phone.end) / 2 for phone in phones])
    numbers = np.searchsorted([word.start for word in words], middles, "right") - 1
    return as_phones(
        [
            Phone(*phone, number if number >= 0 and middle <= words[number].end else -1)
            for phone, number, middle in zip(phones, numbers.tolist(), middles, strict=True)
        ]
    )


def _without_aligner(
    samples: Array | None, text: Path | None, track: TrackMatch | None = None
) -> Aligned | None:
    """None where an aligner must run."""
    if text and is_textgrid(text) and (tiers := read_tiers(text)).phones is not None:
        return Aligned(from_tiers(tiers))
    if samples is None:
        raise Unmeasurable("it needs sound or a TextGrid with phones; add audio/<clip>.wav")
    return Aligned(borrowed=True) if track and track.throughout else None


def _before_mfa(samples: Any, text: Path | None, track: TrackMatch | None = None) -> Aligned:
    """Empty where the program must run."""
    if aligned := _without_aligner(samples, text, track):
        return aligned
    if text is None or not read_transcript(text).strip():
        raise Unmeasurable("the Montreal Forced Aligner needs a transcript; add text/<clip>.txt")
    if not cues.from_sound(samples).speech.any():
        raise acoustics.no_speech(len(samples) / RATE)
    return Aligned()


def _after_mfa(tiers: Tiers | None, samples: Array) -> Aligned:
    if tiers is None:
        raise Unmeasurable(f"mfa could not fit the transcript to the {len(samples) / RATE:.1f} s of sound")
    return Aligned(from_tiers(tiers))


def _or_failure(align: Callable[[], Aligned]) -> Aligned:
    """A faulty transcript loses only its own clip."""
    try:
        return align()
    except (Unmeasurable, InputError) as error:
        return Aligned(failure=str(error))
