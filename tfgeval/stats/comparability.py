"""The one rule of which values may be set against each other, and on which rows.

`require_comparable` refuses systems that took different tests: another task, reference or signature.
`paired` gives the rows on which two values differ. The rest finds what makes a good value worthless, which
`tfgeval.stats.lineup` applies to all the systems of a table.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.stats.differences import Difference, NotComparable, between, common_rows
from tfgeval.stats.score import Score
from tfgeval.stats.system import System

COPY = "copy_of_reference"
STILL = "still_picture"
GRAVE = {
    COPY: "it copies the real video",
    STILL: "it is a still picture",
    "hidden_mouth": "its mouth is hidden",
}
"""The notices that make a clip's scores worthless, each with what it says of the system."""
NO_BETTER_SIDE = "the metric has no better side"
OUT_OF_SYNC_MS = 100
STILL_SHARE = 0.25
"""Of the real video's motion."""
USUAL_SYNC_CORR = 0.5
_WON_BY_SHUT_LIPS = ("bilabial_closure", "silence_opening")
_FOLLOW_THE_REAL_LIPS = (
    *("av_offset_change", "lmd", "lmd_mesh", "lmd_mesh_norm", "psnr_mouth", "ssim_mouth"),
    *("coarticulation", "coarticulation_chord", "coarticulation_within", "coarticulation_across"),
)


def require_comparable(systems: Sequence[System], metrics: Iterable[str], way_out: str = "") -> None:
    """Raise `InputError` unless the systems share their task, references and signatures.

    A metric that changed between two releases is only left out, so long as another remains.
    """
    _require_same_task([system for system in systems if not _fits_either_task(system)] or systems)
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


def _fits_either_task(system: System) -> bool:
    """The real video looks self-driven and a photo one-shot, whatever they stand beside."""
    return system.task in ("self-driven", "one-shot") and (is_copy(system) or _mostly(system, STILL))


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
    return system.real or _mostly(system, COPY)


def _mostly(system: System, code: str) -> bool:
    return 2 * Counter(grave_clips(system).values())[code] > len(system.extents)


def late_clips(metric: str, system: System) -> set[str]:
    """Where the metric would punish keeping to the sound, because the real clip is itself out of sync."""
    if metric not in _FOLLOW_THE_REAL_LIPS:
        return set()
    real = system.scores["av_offset"].reference if "av_offset" in system.scores else None
    named = {notice.clip for notice in system.notices if notice.code == "reference_out_of_sync"}
    if None in named or (not named and abs(real or 0) > OUT_OF_SYNC_MS):
        return set(system.extents)
    return {clip for clip in named if clip}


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
