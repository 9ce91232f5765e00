"""What people thought of each system: mean opinion scores and their leads, or shares and preferences."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tfgeval.arrays import Array
from tfgeval.ratings.answers import TIE, UNNAMED, Answer
from tfgeval.ratings.intervals import exact_interval, mean_interval, share_interval
from tfgeval.ratings.model import Difference, Interval, Opinion, Preference, Share
from tfgeval.ratings.votes import duels, scores_by_sitting

Ranked = TypeVar("Ranked", Opinion, Share)


class Observation(NamedTuple):
    value: float
    rater: str
    clip: str
    times: int = 1


def opinions(scores: Iterable[Answer], scale: Interval) -> list[Opinion]:
    """Best first."""
    return _best_first(
        [Opinion(system=name, **_mean(own, scale)) for name, own in _by_system(scores).items()]
    )


def leads(scores: Iterable[Answer], ranked: Sequence[str], scale: Interval) -> list[Difference]:
    """Each system over the next."""
    sittings, span = scores_by_sitting(scores), scale[1] - scale[0]

    def lead(one: str, other: str) -> Difference:
        both = {sitting: given for sitting, given in sittings.items() if one in given and other in given}
        gaps = [Observation(given[one] - given[other], *sitting) for sitting, given in both.items()]
        return Difference(system=one, other=other, **_mean(gaps, (-span, span)))

    return [lead(*neighbours) for neighbours in pairwise(ranked)]


def shares(choices: Iterable[Answer]) -> list[Share]:
    """Best first."""
    return _best_first([Share(system=name, **_percentage(own)) for name, own in _by_system(choices).items()])


def preferences(choices: Iterable[Answer]) -> list[Preference]:
    """Each pair of systems, whichever side each was shown on, with the winner first."""
    pairs = defaultdict(list)
    for duel in duels(choices):
        pairs[duel.shown].append(Observation(duel.points[0], duel.rater, duel.clip, duel.times))
    return [_preference(one, other, pairs[one, other]) for one, other in sorted(pairs)]


def _preference(one: str, other: str, trials: Sequence[Observation]) -> Preference:
    wins, losses, ties = (sum(trial.times for trial in trials if trial.value == won) for won in (1, 0, TIE))
    if wins < losses:
        return _preference(other, one, [trial._replace(value=1 - trial.value) for trial in trials])
    decided = [trial for trial in trials if trial.value != TIE]
    estimate = _percentage(decided) if decided else {"value": None, "reason": "every trial was a tie"}
    exact = exact_interval(wins, wins + losses) if decided else None
    fields = estimate | _counts(trials)
    return Preference(
        system=one, other=other, exact_ci95=exact, wins=wins, losses=losses, ties=ties, **fields
    )


def _by_system(answers: Iterable[Answer]) -> dict[str, list[Observation]]:
    systems = defaultdict(list)
    for answer in answers:
        for system, points in zip(answer.shown, answer.points, strict=True):
            systems[system].append(Observation(points, answer.rater, answer.clip, answer.times))
    return systems


def _best_first(rows: list[Ranked]) -> list[Ranked]:
    return sorted(rows, key=lambda row: (-(row.value or 0), row.system))


def _mean(rows: Sequence[Observation], bounds: Interval) -> dict[str, Any]:
    if not rows:
        return {"value": None, "reason": "no rater scored both on one clip", **_counts(rows)}
    values, raters, clips, _ = _columns(rows)
    return _estimate(fmean(values), mean_interval(values, raters, clips, bounds), rows)


def _percentage(rows: Sequence[Observation]) -> dict[str, Any]:
    won, raters, clips, times = _columns(rows)
    return _estimate(100 * fmean(won, times), share_interval(won, raters, clips, times), rows)


def _estimate(value: float, interval: Interval | None, rows: Sequence[Observation]) -> dict[str, Any]:
    reason = None if interval else "an interval needs two clips or two named raters"
    return {"value": value, "ci95": interval, "reason": reason, **_counts(rows)}


def _columns(rows: Sequence[Observation]) -> tuple[Array, Array, Array, Array]:
    values, raters, clips, times = zip(*rows, strict=True)
    return np.array(values), np.array(raters, object), np.array(clips, object), np.array(times, float)


def _counts(rows: Sequence[Observation]) -> dict[str, Any]:
    raters = {row.rater for row in rows}
    return {
        "ratings": sum(row.times for row in rows),
        "raters": None if UNNAMED in raters else len(raters),
        "clips": len({row.clip for row in rows}),
    }
