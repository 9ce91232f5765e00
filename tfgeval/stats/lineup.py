"""The rule of comparability for several systems at once: who may be ranked, and on what terms.

A system could gain by a short, copied or frozen clip, or by rows that dropped out. That gain is taken away.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tfgeval.arrays import Array
from tfgeval.stats.comparability import (
    COPY,
    GRAVE,
    NO_BETTER_SIDE,
    grave_clips,
    is_copy,
    late_clips,
    paired,
    too_still,
)
from tfgeval.stats.coverage import LEAST, Coverage
from tfgeval.stats.differences import Difference, NotComparable
from tfgeval.stats.sample import Sample
from tfgeval.stats.score import Score
from tfgeval.stats.system import System
from tfgeval.wording import counted, percent

REAL = "it is the real video"


class Lineup:
    """Several systems on one metric: who may be ranked, and what each must give up for the rows it lacks."""

    def __init__(self, metric: str, systems: Sequence[System], coverage: Coverage | None = None) -> None:
        """At least one system has a value, and `require_comparable` has passed them."""
        self.metric, self.systems, self._coverage = metric, systems, coverage or Coverage(systems)
        holders = [system for system in systems if system.has_value(metric)]
        self._short = {one: why for one in holders if (why := self._too_short(one))}
        self._grave = self._grave_clips()
        self.late = {clip for system in holders for clip in late_clips(metric, system)}
        """The clips that no test may use."""
        self._mostly_late = 2 * len(self.late) > len(systems[0].numbering)
        doubtful = {one: why for one in holders if (why := self._too_grave(one) or too_still(metric, one))}
        self._suspects = doubtful | self._short
        sound = [one for one in holders if one not in self._suspects and not one.real]
        self.about = _usual_score(metric, sound or holders)
        self._apart = {one: why for one in holders if (why := self._unlike(one.scores[metric]))}
        self._lost = self._lost_shares([one for one in sound if one not in self._apart])
        self._suspects |= {one: why for one in self._lost if (why := self._too_much_lost(one))}
        self.ranked = [system for system in systems if not self.unranked(system)]

    def unranked(self, system: System) -> str | None:
        """Why the system may have no place and no bold type on this metric."""
        if not system.has_value(self.metric):
            return "it has no value"
        if system.real:
            return REAL
        return self._suspects.get(system) or self._apart.get(system) or self._no_order()

    def sample(self, system: System) -> Sample | None:
        """Its rows, less those of the clips with a grave notice."""
        sample = system.sample(self.metric)
        return sample and sample.in_clips(~self._grave[system])

    def doubt(self, system: System) -> float:
        """How much worse it would be, were each row that it lacks as bad as any ranked system's worst."""
        own = self.about.badness(system.scores[self.metric].value or 0)
        if not self._lost.get(system) or own is None:
            return 0.0
        ends = [end for one in {system, *self.ranked} for end in self._extremes(one)]
        return self._lost[system] * max([0, *((self.about.badness(end) or 0) - own for end in ends)])

    def difference(self, first: System, second: System) -> Difference:
        """Raises `NotComparable`. A suspect system may be found worse, but never better."""
        for system in (first, second):
            if system in self._short:
                raise NotComparable(f"{system.name} gets no verdict, as {self._short[system]}")
        spoilt = [self._grave[system] for system in (first, second) if system not in self._suspects]
        late = np.isin(first.numbering, [] if self._mostly_late else list(self.late))
        found = paired(self.metric, first, second, ~np.any([late, *spoilt], axis=0))
        doubts = found.doubts[0] + self.doubt(first), found.doubts[1] + self.doubt(second)
        return replace(found, doubts=doubts, withheld=self._withheld(found, first, second))

    def _withheld(self, found: Difference, first: System, second: System) -> str | None:
        leader = first if (found.loss or 0) > 0 else second
        if found.loss and leader in self._suspects:
            return f"{leader.name} cannot be called better, as {self._suspects[leader]}"
        if found.loss is not None and self._mostly_late:
            return self._no_order()
        if found.doubts[0] >= abs(found.change) > 0:
            return "the counts of frames differ, and that alone can move it so far"
        return None

    def _no_order(self) -> str | None:
        if self.about.badness(0) is None:
            return NO_BETTER_SIDE if self.about.direction == "none" else "no real video sets its target"
        return "the real video is itself out of sync" if self._mostly_late else None

    def _too_short(self, system: System) -> str | None:
        share = self._coverage.delivered(system)
        return f"it covers only {percent(share)} of its clips' length" if share < LEAST else None

    def _grave_clips(self) -> dict[System, Array]:
        """Less what all rivals share: a mouth hidden in the footage, or copies in a study of codecs."""
        found = {system: grave_clips(system) for system in self.systems}
        rivals = [system for system in self.systems if not system.real]
        hidden = [{clip for clip, code in found[one].items() if code == "hidden_mouth"} for one in rivals]
        excused = set.intersection(*hidden) if len(rivals) > 1 else set()
        if len(rivals) > 1 and all(map(is_copy, rivals)):
            found = {
                one: {clip: code for clip, code in own.items() if code != COPY} for one, own in found.items()
            }
        return {
            system: np.array([clip in codes and clip not in excused for clip in system.numbering], bool)
            for system, codes in found.items()
        }

    def _too_grave(self, system: System) -> str | None:
        grave = self._grave[system]
        share = self._coverage.share(grave, self._coverage.held[self.systems.index(system)])
        if not grave.any() or (share <= 1 - LEAST and system.splits_by_clip(self.metric)):
            return None
        ((code, clips),) = Counter(grave_clips(system).values()).most_common(1)
        return GRAVE[code] + ("" if clips == len(system.extents) else f" in {counted(clips, 'clip')}")

    def _unlike(self, score: Score) -> str | None:
        if score.signature != self.about.signature:
            return "another release scored it, with another definition"
        return "it was timed under other conditions" if score.conditions != self.about.conditions else None

    def _lost_shares(self, rivals: Sequence[System]) -> dict[System, float]:
        """Of the clips that at least half of the rivals have a value for, the share that each one lacks."""
        measured = {one: sample.counts > 0 for one in rivals if (sample := self.sample(one))}
        if not measured:
            return {}
        coverage, expected = self._coverage, 2 * np.sum(list(measured.values()), axis=0) >= len(measured)
        stumps = np.where(coverage.cut > 1 - LEAST, coverage.cut, 0)
        lacking = np.minimum(coverage.holes(self.metric, self.about.aspect) + stumps, 1)
        return {
            one: coverage.share(np.where(has, lacking[self.systems.index(one)], 1), expected)
            for one, has in measured.items()
        }

    def _too_much_lost(self, system: System) -> str | None:
        if self._lost[system] > 1 - LEAST + 1e-9:
            return f"it was measured on only {percent(1 - self._lost[system])} of what the others were"
        return None

    def _extremes(self, system: System) -> tuple[float, ...]:
        sample = self.sample(system)
        if sample is None or not len(sample.value):
            return ()
        values = sample.value if self.about.additive else sample.pooled(sample.clip)[0]
        return system.extremes.get(self.metric, (float(values.min()), float(values.max())))


def lineups(metrics: Iterable[str], systems: Sequence[System]) -> dict[str, Lineup]:
    """For each of the metrics that any system has a value for."""
    coverage = Coverage(systems)
    scored = [name for name in metrics if any(system.has_value(name) for system in systems)]
    return {name: Lineup(name, systems, coverage) for name in scored}


def _usual_score(metric: str, systems: Sequence[System]) -> Score:
    """One of the commonest signature and conditions; on a draw, the first."""
    scores = [system.scores[metric] for system in systems]
    uses = Counter((score.signature, score.conditions) for score in scores)
    return max(scores, key=lambda score: uses[score.signature, score.conditions])
