"""Any answers as votes between two videos of one clip."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from tfgeval.ratings.answers import TIE, Answer


class Tally(NamedTuple):
    """The votes for the first of two videos, for the second, and for neither."""

    wins: int
    losses: int
    ties: int

    @property
    def share(self) -> float:
        """The first video's share of the votes. A tie is half a vote for each."""
        return (self.wins + TIE * self.ties) / sum(self)

    @property
    def two_raters_agree(self) -> float | None:
        """The chance that two raters picked the same video. Where either called a tie, it is half."""
        couples = _couples(sum(self))
        with_a_tie = couples - _couples(self.wins + self.losses)
        return (_couples(self.wins) + _couples(self.losses) + TIE * with_a_tie) / couples if couples else None


def _couples(raters: int) -> int:
    return raters * (raters - 1) // 2


Votes = Mapping[tuple[str, str, str], Tally]
"""By clip and two systems, in the order of their names."""


def duels(choices: Iterable[Answer]) -> Iterator[Answer]:
    """Choices between two systems, in the order of their names.

    The best of several beats each of the others, and nothing is known of those among themselves.
    """
    for choice in choices:
        points = sorted(zip(choice.shown, choice.points, strict=True))
        for (one, own), (other, rivals) in combinations(points, 2):
            if own or rivals:
                won = own / (own + rivals)
                yield choice._replace(shown=(one, other), points=(won, 1 - won))


def votes_of_choices(choices: Iterable[Answer]) -> Votes:
    counts: dict[tuple[str, str, str], Counter[float]] = defaultdict(Counter)
    for duel in duels(choices):
        counts[duel.clip, duel.shown[0], duel.shown[1]][duel.points[0]] += duel.times
    return _tallies(counts)


def votes_of_scores(scores: Iterable[Answer]) -> Votes:
    """A rater who scored two videos of a clip votes for the one with the higher score."""
    counts: dict[tuple[str, str, str], Counter[float]] = defaultdict(Counter)
    for (_, clip), by_system in scores_by_sitting(scores).items():
        for (one, own), (other, rivals) in combinations(sorted(by_system.items()), 2):
            counts[clip, one, other][TIE if own == rivals else float(own > rivals)] += 1
    return _tallies(counts)


def scores_by_sitting(scores: Iterable[Answer]) -> dict[tuple[str, str], dict[str, float]]:
    """By rater and clip, then by system: the mean score."""
    given: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for score in scores:
        given[score.rater, score.clip][score.shown[0]].append(score.points[0])
    return {sitting: {name: fmean(own) for name, own in found.items()} for sitting, found in given.items()}


def _tallies(counts: Mapping[tuple[str, str, str], Counter[float]]) -> Votes:
    return {pair: Tally(counts[pair][1], counts[pair][0], counts[pair][TIE]) for pair in sorted(counts)}
