"""What a reader of a comparison or a leaderboard must know beside the numbers."""

from collections.abc import Mapping, Sequence

from tfgeval.notices import Notice
from tfgeval.stats.comparability import COPY, NO_BETTER_SIDE
from tfgeval.stats.coverage import LEAST, coverage
from tfgeval.stats.lineup import Lineup
from tfgeval.stats.standings import Standing
from tfgeval.stats.system import System
from tfgeval.wording import counted, listing, percent

_ROUTINE = (
    "paired",
    "task_found",
    "cache_failed",
    "gpu_unused",
    "unused_columns",
    "short_track",
    "speech_left_out",
)
"""Notices that say nothing of whether a score can be trusted."""


def telling_notices(system: System) -> list[Notice]:
    skipped = (*_ROUTINE, COPY) if system.real else _ROUTINE
    return [notice for notice in system.notices if notice.code not in skipped]


def input_remarks(systems: Sequence[System]) -> list[str]:
    """A line for each kind of notice, in which systems that got the same are named together."""
    named: dict[str, list[str]] = {}
    for system in systems:
        for remark in _own_remarks(system):
            named.setdefault(remark, []).append(system.name)
    return [f"{listing(names)}: {remark}" for remark, names in named.items()]


def _own_remarks(system: System) -> list[str]:
    by_code: dict[str, list[Notice]] = {}
    for notice in telling_notices(system):
        by_code.setdefault(notice.code, []).append(notice)
    share = coverage(system)
    short = [f"covers {percent(share)} of the references."] if share < LEAST else []
    return short + [_notice_remark(notices) for notices in by_code.values()]


def _notice_remark(notices: Sequence[Notice]) -> str:
    clips = list(dict.fromkeys(notice.clip for notice in notices if notice.clip))
    where = f" in {counted(len(clips), 'clip')} ({listing(clips, 3)})" if clips else ""
    return f"{notices[0].code}{where}. {notices[0].message}".strip()


def unranked_remarks(by_metric: Mapping[str, Mapping[str, Standing]]) -> list[str]:
    """Who has a value but no place, on which metrics, and why. `by_metric` is by metric, then system."""
    metrics: dict[tuple[str, str], list[str]] = {}
    scored: dict[str, int] = {}
    for metric, standings in by_metric.items():
        held = {name: standing for name, standing in standings.items() if standing.value is not None}
        for name, standing in held.items():
            if standing.unranked != NO_BETTER_SIDE:
                scored[name] = scored.get(name, 0) + 1
            if standing.unranked not in (None, NO_BETTER_SIDE):
                metrics.setdefault((name, standing.unranked or ""), []).append(metric)
    named: dict[tuple[str, str], list[str]] = {}
    for (name, why), own in metrics.items():
        named.setdefault(("" if len(own) == scored[name] else f" on {listing(own, 8)}", why), []).append(name)
    return [f"Not ranked{where}: {', '.join(names)} ({why})." for (where, why), names in named.items()]


def late_remarks(lineups: Mapping[str, Lineup]) -> list[str]:
    tested = {name: lineup.late for name, lineup in lineups.items() if lineup.late and lineup.ranked}
    clips = listing(sorted(set().union(*tested.values())))
    return [f"{listing(tested, 8)}: tests leave out {clips}, where the real video is out of sync."] * bool(
        tested
    )


def size_remarks(by_metric: Mapping[str, Mapping[str, Standing]]) -> list[str]:
    sized = [name for name, own in by_metric.items() if any(one.size is not None for one in own.values())]
    remark = "judged by the mean size of the clips' offsets, so that early and late do not cancel"
    return [f"{', '.join(sized)}: {remark}."] if sized else []
