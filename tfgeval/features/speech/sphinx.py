"""English phones in time, for a transcript, by pocketsphinx.

Sound is taken a stretch at a time, so that time grows linearly and memory not at all. A stretch counts only
where its phones explain the sound nearly as well as any others would.
"""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unavailable, Unmeasurable
from tfgeval.features.speech import acoustics
from tfgeval.features.speech.acoustics import STEP
from tfgeval.features.speech.phone_model import NOT_SPEECH, PHONES, phone_scores
from tfgeval.features.speech.phones import UNKNOWN, Phone

WORST_MISFIT = 3.45
"""Mean nats a step by which a stretch's phones may trail the best."""
WORST_WORD, WORST_AROUND, AROUND = 7.0, 3.8, 100
"""The same for one word, and for it with so many steps on either side."""
WORDS_A_SECOND = 7
LEAST_SKIP, MOST_SKIP = 3, 200
"""By how many words a stretch may start before or after the end of the last."""
NOT_INSTALLED = "pocketsphinx is not installed"
INSTALL = "run `pip install pocketsphinx` (it may need a C compiler), or use Python 3.11 to 3.13"

_GUESSED = "?"
_LETTERS = {
    "ch": "CH", "sh": "SH", "th": "TH", "ph": "F", "ng": "NG", "ck": "K", "qu": "K W", "ee": "IY", "oo": "UW",
    "ou": "AW", "ai": "EY", "ay": "EY", "a": "AA", "c": "K", "e": "EH", "h": "HH", "i": "IH", "j": "JH",
    "o": "OW", "q": "K", "u": "AH", "x": "K S", "y": "IY",
} | {letter: letter.upper() for letter in "bdfgklmnprstvwz"}  # fmt: skip
_decoding = threading.Lock()


class _Word(NamedTuple):
    name: str
    phones: list[tuple[str, int, int]]
    """Each with its first step, and the step after its last."""


def installed() -> bool:
    """It has no wheel for some systems and versions of Python."""
    return find_spec("pocketsphinx") is not None


def align(samples: Array, words: Sequence[str]) -> list[Phone]:
    """The phones of 16 kHz sound, without the pauses. Speech that cannot be placed is `UNKNOWN`."""
    phones: list[Phone] = []
    heard = placed = 0.0
    with _decoding:
        follower = _Follower(words)
        for first, bands in acoustics.stretches(samples):
            cepstra = acoustics.cepstra(bands)
            scores = phone_scores(cepstra)
            if not acoustics.holds_speech(scores):
                continue
            seconds = acoustics.speaking(scores).sum() * STEP
            heard += seconds
            if found := follower.read(cepstra, scores):
                phones += _phones(found, scores, first)
                placed += seconds
            else:
                phones.append(Phone(first * STEP, (first + len(bands)) * STEP, UNKNOWN, -1))
    if not heard:
        raise acoustics.no_speech(len(samples) / acoustics.RATE)
    if placed < heard / 2:
        raise Unmeasurable(
            f"the transcript fits only {placed:.1f} of {heard:.1f} s of speech; correct it, or delete it"
        )
    return phones


def not_english(words: Sequence[str]) -> str | None:
    """Says so where the dictionary lacks more words than names and typos explain."""
    with _decoding:
        foreign = sum(not (word.isascii() and _decoder().lookup_word(word)) for word in words)
    if foreign > min(len(words) / 2, 1.5 + len(words) / 8):
        return f"{foreign} of the transcript's {len(words)} words are not English"
    return None


class _Follower:
    """Keeps its place in a transcript. After a stretch that does not fit, it looks further."""

    def __init__(self, words: Sequence[str]) -> None:
        self._decoder = _decoder()
        entries = {word: _entry(self._decoder, word) for word in set(words)}
        self._words = [entries[word] for word in words]
        self._place, self._skip = 0, LEAST_SKIP

    def read(self, cepstra: Array, scores: Array) -> list[_Word] | None:
        most = round(len(cepstra) * STEP * WORDS_A_SECOND)
        first = max(self._place - self._skip, 0)
        near, place = self._words[first : self._place + self._skip + most], self._place - first
        found = self._decode(near, place, cepstra)
        if not found or misfit(found, scores) > WORST_MISFIT:
            self._skip = min(self._skip + most, MOST_SKIP)
            return None
        names = [word.name for word in found]
        starts = [i for i in range(len(near)) if near[i : i + len(names)] == names]
        self._place = first + min(starts, key=lambda start: abs(start - place)) + len(names)
        self._skip = LEAST_SKIP
        return found

    def _decode(self, words: list[str], place: int, cepstra: Array) -> list[_Word] | None:
        """Any run of the words that starts at `place`, or at a cost within the skip allowed."""
        end = len(words) + 1
        arcs = [(i, to, 1.0, word) for i, word in enumerate(words) if i for to in (i + 1, end)]
        starts = enumerate(words[: place + self._skip + 1])
        arcs += [(0, to, 1.0 if i == place else 1e-6, word) for i, word in starts for to in (i + 1, end)]
        self._decoder.add_fsg("words", self._decoder.create_fsg("words", 0, end, arcs))
        self._decoder.activate_search("words")
        return _decode(self._decoder, cepstra)


def _decode(decoder: Any, cepstra: Array) -> list[_Word] | None:
    """One pass for the words and one for their phones."""

    def search() -> None:
        decoder.start_utt()
        try:
            decoder.process_cep(cepstra.tobytes(), full_utt=True)
        finally:
            decoder.end_utt()

    try:
        search()
        if not decoder.hyp() or not decoder.hyp().hypstr:
            return None
        decoder.set_alignment()
        search()
    except RuntimeError:  # no path reaches the end
        return None
    return [
        _Word(re.sub(r"\(\d+\)$", "", word.name), [(p.name, p.start, p.start + p.duration) for p in word])
        for word in decoder.get_alignment()
        if word.name[0] not in "<["
    ]


def misfit(words: list[_Word], scores: Array) -> float:
    return _mean(_trails(words, scores))


def _trails(words: list[_Word], scores: Array) -> Array:
    """How far each step trails the best phone, in known words and in unexplained speech; else NaN."""
    best = scores.max(axis=1)
    trails = np.where(acoustics.speaking(scores), best - scores[:, NOT_SPEECH].max(axis=1), np.nan)
    for word in words:
        for name, start, stop in word.phones:
            own = np.nan if word.name.startswith(_GUESSED) else scores[start:stop, PHONES.index(name)]
            trails[start:stop] = best[start:stop] - own
    return trails


def _mean(trails: Array) -> float:
    return float(np.nanmean(trails)) if np.isfinite(trails).any() else np.inf


def _phones(words: list[_Word], scores: Array, first: int) -> list[Phone]:
    """A word is numbered by its first step. One that fits between two that do not, fits by chance."""
    phones, trails = [], _trails(words, scores)
    fits = [word.name.startswith(_GUESSED) or _fits(word, trails) for word in words]
    for number, word in enumerate(words):
        start, stop = word.phones[0][1], word.phones[-1][2]
        supported = fits[number] and sum(fits[max(number - 1, 0) : number + 2]) >= min(2, len(words))
        parts = word.phones if supported and not word.name.startswith(_GUESSED) else [(UNKNOWN, start, stop)]
        phones += [Phone((first + a) * STEP, (first + b) * STEP, name, first + start) for name, a, b in parts]
    return phones


def _fits(word: _Word, trails: Array) -> bool:
    start, stop = word.phones[0][1], word.phones[-1][2]
    around = trails[max(start - AROUND, 0) : stop + AROUND]
    return _mean(trails[start:stop]) <= WORST_WORD and _mean(around) <= WORST_AROUND


def _entry(decoder: Any, word: str) -> str:
    """The word's name in the dictionary. One that is missing is sounded out, only to hold its place."""
    plain = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    if plain and decoder.lookup_word(plain):
        return plain
    letters = re.findall("|".join(_LETTERS), re.sub(r"(.)\1+(?<![eo])", r"\1", plain))[:30]
    name = _GUESSED + "".join(letters)
    if not decoder.lookup_word(name):
        decoder.add_word(name, " ".join(map(_LETTERS.__getitem__, letters or "u")), update=False)
    return name


def model_folder() -> Path:
    """The model inside the pocketsphinx wheel, whatever `POCKETSPHINX_PATH` says."""
    if not (package := find_spec("pocketsphinx")):
        raise Unavailable(f"{NOT_INSTALLED}, and its dictionary is needed; {INSTALL}")
    return Path(str(package.origin)).parent / "model" / "en-us"


@cache
def _decoder() -> Any:
    folder = model_folder()
    search = {"lm": None, "pl_window": 0, "beam": 1e-64, "pbeam": 1e-64, "wbeam": 1e-48}
    files = {"hmm": str(folder / "en-us"), "dict": str(folder / "cmudict-en-us.dict")}
    decoder = import_module("pocketsphinx").Decoder(loglevel="FATAL", bestpath=False, **files, **search)
    decoder.config["cmn"] = "none"  # the model's own settings override those passed above
    decoder.reinit_feat()
    return decoder
