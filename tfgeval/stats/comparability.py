"""The one rule of which values may be set against each other, and on which rows.

`require_comparable` refuses systems that took different tests: another task, reference or signature.
`paired` gives the rows on which two values differ. A `Lineup` then asks whether a system could have gained by
a short, copied or frozen clip, or by rows that dropped out, and takes that gain away.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.stats.coverage import LEAST, Coverage
from tfgeval.stats.differences import Difference, NotComparable, between, common_rows
from tfgeval.stats.sample import Sample
from tfgeval.stats.score import Score
from tfgeval.stats.system import System
from tfgeval.wording import counted

COPY = "copy_of_reference"
GRAVE = {
    COPY: "it copies the real video",
    "still_picture": "it is a still picture",
    "hidden_mouth": "its mouth is hidden",
}
"""The notices that make a clip's scores worthless, each with what it says of the system."""
REAL = "it is the real video"
NO_BETTER_SIDE = "the metric has no better side"
OUT_OF_SYNC_MS = 100
STILL_SHARE = 0.25
"""Of the real video's motion."""
USUAL_SYNC_CORR = 0.5
_WON_BY_SHUT_LIPS = ("bilabial_closure", "silence_opening")


def require_comparable(systems: Sequence[System], metrics: Iterable[str], way_out: str = "") -> None:
    """Raise `InputError` unless the systems share their task, references and signatures.

    A metric that changed between two releases is only left out, so long as another remains.
    """
    _require_same_task([system for system in systems if not system.real])
    _require_same_references(systems)
    holders = {name: [system for system in systems if system.has_value(name)] for name in metrics}
    shared = {name: list(_unlike_signatures(name, own)) for name, own in holders.items() if len(own) > 1}
    for metric, unlike in shared.items():
        for first, second in unlike:
            if first.release == second.release or all(shared.values()):
                raise InputError(
                    f"The signatures of {metric} differ: {_signature_parts(metric, first, second)}. "
                    f"Score both with one release, protocol and set of weights{way_out}."
                )


def _require_same_task(systems: Sequence[System]) -> None:
    for other in systems[1:]:
        if other.task != systems[0].task:
            raise InputError(
                f"{systems[0].name} is a {systems[0].task} run and {other.name} a {other.task} run. "
                "Set only runs of one task against each other, or score both with the same --task."
            )


def _require_same_references(systems: Sequence[System]) -> None:
    seen: dict[str, tuple[str, str]] = {}
    for system in systems:
        for name, own in system.references.items():
            if own is None:
                continue
            owner, digest = seen.setdefault(name, (system.name, own))
            if digest != own:
                raise InputError(
                    f"{owner} and {system.name} were scored against different references: clip {name} has "
                    f"digest {digest[:12]} in one and {own[:12]} in the other. "
                    "Score both against the same files."
                )


def _unlike_signatures(metric: str, systems: Sequence[System]) -> Iterator[tuple[System, System]]:
    """Each system against the first of its release, or against the very first if it is that one."""
    firsts: dict[str, System] = {}
    for system in systems:
        other = firsts.get(system.release, systems[0])
        firsts.setdefault(system.release, system)
        if other.scores[metric].signature != system.scores[metric].signature:
            yield other, system


def _signature_parts(metric: str, first: System, second: System) -> str:
    parts = [(system.scores[metric].signature or "").split("|") for system in (first, second)]
    own = [[part for part in mine if part not in theirs] for mine, theirs in (parts, parts[::-1])]
    found = ["|".join(side) or "nothing" for side in (own if any(own) else parts)]
    return f"{first.name} has {found[0]} where {second.name} has {found[1]}"


def redefined(metric: str, first: System, second: System) -> bool:
    """Whether two releases scored the metric, each with its own definition."""
    signatures = {system.scores[metric].signature for system in (first, second) if metric in system.scores}
    return first.release != second.release and len(signatures) > 1


def grave_clips(system: System) -> dict[str, str]:
    """By clip, the code of its grave notice. A notice that names no clip speaks of all."""
    return {
        clip: notice.code
        for notice in system.notices
        if notice.code in GRAVE and not system.real
        for clip in ([notice.clip] if notice.clip else system.extents)
    }


def is_copy(system: System) -> bool:
    """Whether most of its clips are the real video, unchanged or encoded again."""
    return system.real or 2 * Counter(grave_clips(system).values())[COPY] > len(system.extents)


def follows_a_late_reference(metric: str, system: System) -> bool:
    """Whether the metric would punish a system for keeping to the sound where the real video does not."""
    if metric != "av_offset_change":
        return False
    real = system.scores["av_offset"].reference if "av_offset" in system.scores else None
    clips = {notice.clip for notice in system.notices if notice.code == "reference_out_of_sync"}
    return abs(real or 0) > OUT_OF_SYNC_MS or None in clips or len(clips) > (1 - LEAST) * len(system.extents)


def too_still(metric: str, system: System) -> str | None:
    """Why the value may be that of a face which does not move. Such a face is near many targets."""
    score = system.scores[metric]
    an_amount = score.direction == "reference" and score.bounds[0] == 0 and score.aspect in ("motion", "sync")
    if an_amount and (score.value or 0) < STILL_SHARE * (score.reference or 0):
        return "it is far stiller than the real video"
    if metric in _WON_BY_SHUT_LIPS and system.has_value("sync_corr"):
        sync = system.scores["sync_corr"]
        if (sync.value or 0) < (sync.reference or USUAL_SYNC_CORR) / 2:
            return "its lips do not follow the sound"
    return None


def paired(metric: str, first: System, second: System, among: Array | None = None) -> Difference:
    """On the rows that both have, in the clips that `among` flags. Raises `NotComparable`."""
    about, other = _alike_scores(metric, first, second)
    before, after = first.sample(metric), second.sample(metric)
    if before is None or after is None:
        if first.extents.keys() != second.extents.keys() and about.conditions is None:
            raise NotComparable("it has no rows, and the clips differ")
        return Difference(about, about.value or 0.0, other.value or 0.0)
    both = (before.counts > 0) & (after.counts > 0) & (True if among is None else among)
    whole = both[before.clip].all() and both[after.clip].all()
    if not (whole or about.by_size or (first.splits_by_clip(metric) and second.splits_by_clip(metric))):
        raise NotComparable("it is pooled over all clips, and the clips differ")
    before, after = before.in_clips(both), after.in_clips(both)
    if about.additive:
        before, after = common_rows(before, after)
    if about.by_size:
        before, after = before.sizes(), after.sizes()
    margin = count_margin(about, other)
    return replace(between(about, before, after), doubts=(margin, margin))


def _alike_scores(metric: str, first: System, second: System) -> tuple[Score, Score]:
    for system in (first, second):
        if not system.has_value(metric):
            why = system.scores[metric].reason if metric in system.scores else None
            raise NotComparable(f"{system.name} has no value ({(why or 'not scored').rstrip('.')})")
    one, other = first.scores[metric], second.scores[metric]
    if one.signature != other.signature:
        raise NotComparable(f"releases {first.release} and {second.release} define it differently")
    if one.conditions != other.conditions:
        raise NotComparable(f"the conditions differ ({one.conditions}, against {other.conditions})")
    return one, other


def count_margin(one: Score, other: Score) -> float:
    """How far apart two distances between sets may lie for their counts alone.

    Such a distance holds a bias that is no larger than itself, and falls no faster than 1 / count. The
    tolerance covers KID, whose bias can cancel its value.
    """
    fewer, more = sorted((one.count, other.count))
    if not one.by_count or fewer == more or not fewer:
        return 0.0
    return (more / fewer - 1) * max(abs(one.value or 0), abs(other.value or 0)) + one.tolerance


class Lineup:
    """Several systems on one metric: who may be ranked, and what each must give up for the rows it lacks."""

    def __init__(self, metric: str, systems: Sequence[System], coverage: Coverage | None = None) -> None:
        """At least one system has a value, and `require_comparable` has passed them."""
        self.metric, self.systems, self._coverage = metric, systems, coverage or Coverage(systems)
        holders = [system for system in systems if system.has_value(metric)]
        self._short = {one: why for one in holders if (why := self._too_short(one))}
        self._grave = self._grave_clips()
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
        found = paired(self.metric, first, second, ~np.any(spoilt, axis=0) if spoilt else None)
        doubts = found.doubts[0] + self.doubt(first), found.doubts[1] + self.doubt(second)
        return replace(found, doubts=doubts, withheld=self._withheld(found, first, second))

    def _withheld(self, found: Difference, first: System, second: System) -> str | None:
        leader = first if (found.loss or 0) > 0 else second
        if found.loss and leader in self._suspects:
            return f"{leader.name} cannot be called better, as {self._suspects[leader]}"
        if found.loss is not None and follows_a_late_reference(self.metric, leader):
            return self._no_order()
        if found.doubts[0] >= abs(found.change) > 0:
            return "the counts of frames differ, and that alone can move it so far"
        return None

    def _no_order(self) -> str | None:
        if self.about.badness(0) is None:
            return NO_BETTER_SIDE if self.about.direction == "none" else "no real video sets its target"
        if any(follows_a_late_reference(self.metric, system) for system in self.systems):
            return "the real video is itself out of sync"
        return None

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


def percent(share: float) -> str:
    """Rounded down, so that a share under a limit never reads as the limit."""
    return f"{int(100 * share + 1e-9)}%"
