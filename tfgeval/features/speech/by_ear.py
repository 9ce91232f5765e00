"""Phones from the sound alone, with no words and in any language.

The likeliest chain of the English model's phones is found, in which any phone may follow any other. A phone
of another language becomes the English one that sounds most like it. Single labels are often wrong, but
a token only needs to know where vowels and consonants take turns.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.speech import acoustics
from tfgeval.features.speech.acoustics import STEP
from tfgeval.features.speech.phone_model import NOT_SPEECH, PHONES, state_scores
from tfgeval.features.speech.phones import BILABIALS, VOWELS, Phone
from tfgeval.media.sound import RATE

NEW_PHONE, SAME_KIND = 6.0, 10.0
"""Nats that each phone costs, and what it costs more where two vowels or two consonants meet."""
SURE_BILABIAL = 10.0
"""Nats by which p, b or m must lead all other phones. Else the next likeliest consonant stands in."""

_VOWEL, _BILABIAL = np.isin(PHONES, VOWELS), np.isin(PHONES, BILABIALS)
_SPOKEN = ~np.isin(np.arange(len(PHONES)), NOT_SPEECH)


def hear(samples: Array) -> list[Phone]:
    """The phones of 16 kHz sound, without the pauses."""
    phones = []
    for first, bands in acoustics.stretches(samples):
        states = state_scores(acoustics.cepstra(bands))
        if acoustics.holds_speech(scores := states.max(axis=2)):
            phones += [
                Phone((first + start) * STEP, (first + stop) * STEP, _label(phone, scores[start:stop]), -1)
                for phone, start, stop in likeliest_chain(states, _costs())
                if _SPOKEN[phone]
            ]
    if not phones:
        raise acoustics.no_speech(len(samples) / RATE)
    return phones


def _costs() -> Array:
    alike = (_VOWEL[:, None] == _VOWEL) & _SPOKEN[:, None] & _SPOKEN
    return NEW_PHONE + SAME_KIND * alike


def _label(phone: int, scores: Array) -> str:
    total = scores.sum(axis=0)
    if _BILABIAL[phone] and total[_BILABIAL].max() - total[~_BILABIAL].max() < SURE_BILABIAL:
        phone = int(np.where(_SPOKEN & ~_VOWEL & ~_BILABIAL, total, -np.inf).argmax())
    return PHONES[phone]


def likeliest_chain(states: Array, costs: Array) -> list[tuple[int, int, int]]:
    """Each phone with its first step and the step after its last, by Viterbi's search.

    `states` is steps x phones x states, and a phone passes through all of its states in turn.
    `costs[b, a]` is paid where phone `b` follows `a`.
    """
    steps, phones, last = len(states), np.arange(len(costs)), states.shape[2] - 1
    moved_on, follows = np.zeros(states.shape, bool), np.zeros(states.shape[:2], int)
    best, arriving = np.full((2, *states.shape[1:]), -np.inf)
    best[:, 0] = states[0, :, 0]
    for step in range(1, steps):
        entries = best[:, last] - costs
        follows[step] = entries.argmax(axis=1)
        arriving[:, 0], arriving[:, 1:] = entries[phones, follows[step]], best[:, :last]
        moved_on[step] = arriving > best
        best = np.maximum(best, arriving) + states[step]
    return _traced_back(int(best[:, last].argmax()), moved_on, follows)


def _traced_back(phone: int, moved_on: Array, follows: Array) -> list[tuple[int, int, int]]:
    chain, stop, last = [], len(moved_on), moved_on.shape[2] - 1
    state = last
    for step in range(stop - 1, 0, -1):
        if moved_on[step, phone, state] and (state := state - 1) < 0:
            chain.append((phone, step, stop))
            phone, state, stop = int(follows[step, phone]), last, step
    return [(phone, 0, stop), *reversed(chain)]
