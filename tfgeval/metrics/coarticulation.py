"""How much the lips' path is shaped between the poses of its phones (R_pw, Serrano and Musialski).

For each vowel-consonant-vowel token: the length of the path from the first vowel's centre to the second's,
over the length of the two straight legs through the positions at the three centres. It is at least 1, and
blind to gain, rotation and translation. The chord form divides by the one leg from vowel to vowel instead.

>>> square = [[0, 0], [1, 0], [1, 1], [2, 1], [2, 2]]
>>> coarticulation(square, rate=1, centres=[[0, 2, 4]]).round(4)
array([1.4142])
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED
from tfgeval.features.lips.tokens import ACROSS, NO_WORDS, WITHIN, SpokenTokens, TokenPath, Tokens
from tfgeval.features.track import Track
from tfgeval.figures import Table
from tfgeval.metrics.base import Metric, Pooled, Rows
from tfgeval.notices import Notice

FEWEST_TOKENS = 8
MOST_CONSONANTS = 40


def coarticulation(path: ArrayLike, rate: float, centres: ArrayLike, chord: bool = False) -> Array:
    """Each token's ratio, from frames x any shape and tokens x 3 times in seconds.

    It is NaN for a token that leaves the clip, crosses a frame of NaN, or has a route of no length.
    """
    frames, times = np.asarray(path, float), np.asarray(centres, float)
    if frames.ndim < 1 or not frames.size or times.shape[1:] != (3,) or not (np.diff(times) >= 0).all():
        raise InputError(f"Give frames and 3 rising times per token, not {frames.shape} and {times.shape}.")
    if not rate > 0:
        raise InputError(f"Give a rate above 0, not {rate}.")
    return ratios(Track(frames.reshape(len(frames), -1), rate), times, chord)


def ratios(path: Track, centres: Array, chord: bool = False) -> Array:
    steps = np.linalg.norm(np.diff(path.values, axis=0, prepend=path.values[:1]), axis=1).astype(float)
    so_far = np.stack([np.nancumsum(steps), np.cumsum(~path.known)], axis=1)
    length, gaps = np.diff(Track(so_far, path.rate).at(centres[:, ::2]), axis=1)[:, 0].T
    route = np.linalg.norm(np.diff(path.at(centres[:, ::2] if chord else centres), axis=1), axis=2).sum(
        axis=1
    )
    sound = (gaps == 0) & (route > 1e-6 * length) & (length > 0)
    return np.where(sound, np.maximum(length / np.where(sound, route, 1), 1), np.nan)


@dataclass(frozen=True)
class TokenRatios:
    """The tokens that could be measured."""

    tokens: SpokenTokens
    generated: Array
    reference: Array | None = None
    """One ratio for each token, or one for each rung of a ladder."""

    @property
    def time(self) -> Array:
        return self.tokens.centres[:, 1]

    def rows(self, values: Array, notices: Sequence[Notice] = ()) -> Rows:
        return Rows(self.time, values, notices=notices, basis=self.tokens.basis)


def measured(tokens: SpokenTokens, generated: Array, reference: Array | None = None) -> TokenRatios:
    if not (count := len(tokens.centres)):
        raise Unmeasurable("its speech holds 0 vowel-consonant-vowel tokens")
    kept = np.isfinite(generated)
    if reference is not None:
        kept &= np.isfinite(reference.reshape(count, -1)).all(axis=1)
    if not kept.any():
        raise Unmeasurable(f"the lips are still or out of view in all of its {count} tokens")
    return TokenRatios(tokens.only(kept), generated[kept], None if reference is None else reference[kept])


def too_few(clips: Iterable[TokenRatios]) -> str | None:
    if (count := sum(len(clip.time) for clip in clips)) < FEWEST_TOKENS:
        return f"too few vowel-consonant-vowel tokens: {count}, and it needs {FEWEST_TOKENS}"
    return None


def by_consonant(
    clips: Collection[TokenRatios], columns: Mapping[str, Callable[[TokenRatios], Any]]
) -> Table:
    """The mean of each column, for the commonest consonants first."""
    consonant = np.concatenate([clip.tokens.consonant for clip in clips])
    values = [np.concatenate(list(map(column, clips))) for column in columns.values()]
    labels, counts = np.unique(consonant, return_counts=True)
    rows = [
        [str(labels[i]), int(counts[i]), *(round(float(v[consonant == labels[i]].mean()), 3) for v in values)]
        for i in np.argsort(-counts, kind="stable")[:MOST_CONSONANTS]
    ]
    caption = (
        "A token is one consonant between two vowels, and R_pw is how much the lips curve through it. "
        "Without a transcript, the consonants are guessed from the sound."
    )
    return Table(title="By consonant", caption=caption, columns=["Consonant", "Tokens", *columns], rows=rows)


def _measure(made: TokenPath, chord: bool = False) -> TokenRatios:
    return measured(made.tokens, ratios(made.path, made.tokens.centres, chord))


def _measure_scope(scope: int, made: TokenPath) -> TokenRatios:
    if not (chosen := made.tokens.scope == scope).any():
        if len(chosen) and (made.tokens.scope == NO_WORDS).all():
            raise Unmeasurable("it needs words: a transcript in text/, or a TextGrid tier named 'words'")
        where = "within a word" if scope == WITHIN else "across words"
        raise Unmeasurable(f"0 of its {len(chosen)} vowel-consonant-vowel tokens lie {where}")
    return _measure(TokenPath(made.tokens.only(chosen), made.path))


def _pool(clips: Mapping[str, TokenRatios]) -> Pooled:
    rows = {name: clip.rows(clip.generated) for name, clip in clips.items()}
    return Pooled(rows, reason=too_few(clips.values()))


def _pool_with_table(clips: Mapping[str, TokenRatios]) -> Pooled:
    rows = {name: c.rows(c.generated, _left_out(c.tokens)) for name, c in clips.items()}
    table = by_consonant(clips.values(), {"R_pw": lambda clip: clip.generated})
    return Pooled(rows, figures=[table], reason=too_few(clips.values()))


def _left_out(tokens: SpokenTokens) -> list[Notice]:
    message = (
        f"The phones of {tokens.unknown} of its words or stretches are unknown, and give no tokens. "
        "They are missing from the dictionary or do not fit the sound; check the transcript."
    )
    return [Notice(code="speech_left_out", message=message)] if tokens.unknown else []


_ratio = partial(
    Metric,
    aspect="sync",
    direction="reference",
    inputs=(Tokens(GENERATED),),
    pool=_pool,
    beside_reference=True,
    bounds=(1, None),
    gate="never",
)

METRICS = (
    _ratio(
        name="coarticulation",
        label="Coarticulation",
        summary="How much the lips curve from vowel to consonant to vowel; 1 is straight lines",
        measure=_measure,
        pool=_pool_with_table,
        tolerance=0.03,
        gate="worse",
    ),
    _ratio(
        name="coarticulation_chord",
        label="Coarticulation (chord)",
        summary="The lips' path from one vowel to the next, over the straight line between them",
        measure=partial(_measure, chord=True),
        digits=2,
    ),
    _ratio(
        name="coarticulation_within",
        label="Coarticulation in words",
        summary="How much the lips curve from vowel to vowel within a word",
        measure=partial(_measure_scope, WITHIN),
    ),
    _ratio(
        name="coarticulation_across",
        label="Coarticulation across words",
        summary="How much the lips curve from vowel to vowel where two words meet",
        measure=partial(_measure_scope, ACROSS),
    ),
)
