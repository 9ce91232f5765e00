"""Which videos each rater sees, in which order and on which side.

A schedule is one rater's list of trials. Schedules come in twos, and the second has the first's sides swapped
and its order reversed. Within a schedule, every system is on each side equally often, to within one trial.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from math import ceil
from random import Random

from tfgeval.ratings.study.key import Kind, Video

FEWEST_SCHEDULES = 24
CHECK_ANSWERS = {"pairs": ("A", "B"), "scores": ("2", "5", "1", "4")}
"""Each check asks for another answer than the last, so that one answer throughout fails."""

Trial = tuple[Video, ...]


@dataclass(frozen=True)
class Design:
    kind: Kind
    systems: Sequence[str]
    clips: Sequence[str]
    most_trials: int
    """For one rater, without the checks. To score, a rater always gets all systems' versions of a clip."""
    checks: int
    against: str | None = None
    """Only pairs with this system."""


def schedules(design: Design, random: Random) -> list[list[Trial]]:
    checks = _checks(design, random)
    made: list[list[Trial]] = []
    while len(made) < FEWEST_SCHEDULES:
        for hand in _dealt(design, random):
            trials = _balanced(hand, random) if design.kind == "pairs" else hand
            random.shuffle(trials)
            mirrored = [trial[::-1] for trial in reversed(trials)]
            made += [_with_checks(trials, checks, random), _with_checks(mirrored, checks, random)]
    return made


def raters_per_round(design: Design) -> int:
    """How many raters it takes for every trial to be seen once."""
    blocks = _blocks(design)
    return ceil(len(blocks) / max(design.most_trials // len(blocks[0]), 1))


def _blocks(design: Design) -> list[list[Trial]]:
    """All trials, in the groups that go to one rater."""
    by_clip = [[Video(system=system, clip=clip) for system in design.systems] for clip in design.clips]
    if design.kind == "scores":
        return [[(video,) for video in videos] for videos in by_clip]
    pairs = chain.from_iterable(combinations(videos, 2) for videos in by_clip)
    return [[pair] for pair in pairs if design.against in (None, pair[0].system, pair[1].system)]


def _dealt(design: Design, random: Random) -> list[list[Trial]]:
    """Every trial once, dealt like cards, so that each hand has its share of each pair of systems."""
    blocks, hands = _blocks(design), raters_per_round(design)
    random.shuffle(blocks)
    blocks.sort(key=lambda block: [video.system for video in block[0]])
    return [list(chain.from_iterable(blocks[start::hands])) for start in range(hands)]


def _balanced(trials: Sequence[Trial], random: Random) -> list[Trial]:
    """Each pair of systems takes turns on the first side. The trials left over are balanced by system."""
    by_pair = defaultdict(list)
    for trial in trials:
        by_pair[trial[0].system, trial[1].system].append(trial)
    left_over = [alike.pop() for alike in by_pair.values() if len(alike) % 2]
    random.shuffle(left_over)
    in_turns = [trial[:: -1 if at % 2 else 1] for alike in by_pair.values() for at, trial in enumerate(alike)]
    return in_turns + _chained(left_over)


def _chained(trials: list[Trial]) -> list[Trial]:
    """Laid like dominoes: the system that comes second in one trial comes first in the next.

    A chain starts with a system that has an odd number of trials left, if any has. So no system is the loose
    end of two chains.
    """
    chained = []
    while trials:
        uses = Counter(video.system for trial in trials for video in trial)
        system = max(uses, key=lambda name: uses[name] % 2)
        while trial := next((one for one in trials if system in (one[0].system, one[1].system)), None):
            trials.remove(trial)
            chained.append(trial if trial[0].system == system else trial[::-1])
            system = chained[-1][1].system
    return chained


def _checks(design: Design, random: Random) -> list[Trial]:
    """Ordinary trials in which the last video tells the rater what to answer."""
    trials, answers = list(chain.from_iterable(_blocks(design))), CHECK_ANSWERS[design.kind]
    random.shuffle(trials)
    checks = []
    for index in range(design.checks):
        *others, last = trials[index % len(trials)]
        checks.append((*others, replace(last, expected=answers[index % len(answers)])))
    return checks


def _with_checks(trials: Sequence[Trial], checks: Sequence[Trial], random: Random) -> list[Trial]:
    """One check in each equal stretch of the trials, and none before the first."""
    schedule, stretch = list(trials), len(trials) / max(len(checks), 1)
    for index, check in reversed(list(enumerate(random.sample(checks, len(checks))))):
        schedule.insert(1 + int(stretch * (index + random.random())), check)
    return schedule
