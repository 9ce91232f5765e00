"""The gate's ruling on one metric: worse overall, in single clips, or in a stretch of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tfgeval.results.checks import Check, Status
from tfgeval.results.damage import GROSS, ClipChange, clip_changes, gross_clips
from tfgeval.results.model import Result
from tfgeval.results.tables.formats import number
from tfgeval.stats.differences import Difference, between
from tfgeval.stats.sample import Sample
from tfgeval.stats.series import Series
from tfgeval.stats.stretches import Stretch, damaged_stretches
from tfgeval.stats.student import holm_factors
from tfgeval.wording import counted

RUN_LEVEL, CLIP_LEVEL, STRETCH_LEVEL = 0.025, 0.005, 0.005
"""The chances of a false alarm that all paired tests, all tests of single clips and all of stretches share.

They sum to well under 5%, as t's far tails are only approximate for clips of unequal length.
"""

ERRATIC_SHARE = 0.15
"""A run in which this share of the metrics goes both ways varies by chance from run to run."""

Finding = tuple[Status, str, dict[str, str]]
"""A check's status and message, and what happened to each clip at fault."""


@dataclass(frozen=True)
class Watched:
    metric: str
    found: Difference
    any_change: bool
    allowed: float
    by_clip: Difference
    """For a pooled metric, on the clips' own values: its rows say little of a clip that strays far."""
    targets: Mapping[str, float]
    """By clip, the real video's value."""
    late: bool
    """Whether it compares the lips with real ones that are out of sync."""

    @property
    def loss(self) -> float:
        return abs(self.found.change) if self.any_change else self.found.loss or 0.0

    @property
    def chance(self) -> float | None:
        spread = self.found.spread
        return spread.chance(self.loss) if spread else None

    @cached_property
    def changes(self) -> list[ClipChange]:
        return clip_changes(self.by_clip, self.any_change, self.targets)

    @property
    def goes_both_ways(self) -> bool:
        """Whether one clip gained more than the tolerance while another lost more."""
        return bool(self.changes) and min(self.changes[0].loss, -self.changes[-1].loss) > self.allowed

    @property
    def word(self) -> str:
        return "changed" if self.any_change else "worse"

    def amount(self, value: float) -> str:
        return f"{number(value, self.found.about.digits).text} {self.found.about.unit}".strip()

    def signed(self, change: float) -> str:
        return number(change, self.found.about.digits, sign="+").text


def judge(watched: Sequence[Watched]) -> dict[str, Check]:
    """By metric. All are tested as one family."""
    chances = [step.chance for step in watched]
    clear = [
        chance is not None and chance * factor < RUN_LEVEL
        for chance, factor in zip(chances, holm_factors(chances), strict=True)
    ]
    erratic = sum(step.goes_both_ways for step in watched) >= max(2, ERRATIC_SHARE * len(watched))
    by_metric = {step.metric: step for step in watched}
    return {
        step.metric: _check(
            step, _towards_the_sound(step, by_metric) or _finding(step, sure, len(watched), erratic)
        )
        for step, sure in zip(watched, clear, strict=True)
    }


def _check(step: Watched, finding: Finding) -> Check:
    found, (status, message, clips) = step.found, finding
    return Check(
        name=step.metric,
        status=status,
        message=message,
        baseline=found.before,
        candidate=found.after,
        change=found.change,
        ci95=found.spread.around(found.change) if found.spread else None,
        tolerance=step.allowed,
        clips=clips,
        digits=found.about.digits,
    )


def _towards_the_sound(step: Watched, watched: Mapping[str, Watched]) -> Finding | None:
    """A system that leaves a late reference's timing for that of the sound has improved."""
    offset = watched.get("av_offset")
    if offset is None or step.loss <= step.allowed:
        return None
    if step.metric == "av_offset_change" and not step.any_change and -offset.loss > step.loss / 2:
        return "passed", "further from the real video's timing, but nearer the sound's", {}
    if step.late and -offset.loss > offset.allowed:
        return "unclear", f"{_overall(step)}, as it now keeps to the sound and the real video does not", {}
    return None


def _finding(step: Watched, clear: bool, tests: int, erratic: bool) -> Finding:
    stretches = damaged_stretches(step.found, step.any_change, step.allowed, STRETCH_LEVEL / tests)
    by_clip = replace(step.by_clip, spread=step.found.spread)
    gross = gross_clips(by_clip, step.changes, step.allowed, CLIP_LEVEL / tests, erratic)
    return _failure(step, clear, gross, stretches) or _doubt(step) or _pass(step, clear)


def _failure(step: Watched, clear: bool, gross: list[ClipChange], stretches: list[Stretch]) -> Finding | None:
    far_over = f"far over the tolerance of {step.amount(step.allowed)}"
    seconds = {one.clip: f"{step.signed(one.change)} {_when(one)}" for one in stretches}
    if step.loss > step.allowed and (clear or step.found.samples is None):
        return "failed", _overall(step), _blamed(step, step.changes, step.allowed) | seconds
    if gross:
        worst = f"{step.word} by up to {step.amount(gross[0].loss)} in {counted(len(gross), 'clip')}"
        return "failed", f"{worst}, {far_over}", _blamed(step, gross, 0) | seconds
    if stretches:
        worst = f"{step.word} by {step.amount(stretches[0].loss)} {_when(stretches[0])}"
        return "failed", f"{worst}, {far_over}", seconds
    return None


def _doubt(step: Watched) -> Finding | None:
    if step.loss > step.allowed:
        doubt = "it may be noise" if step.found.spread else "with too few data for an interval"
        return "unclear", f"{_overall(step)}, but {doubt}", _blamed(step, step.changes, step.allowed)
    if step.allowed and (strays := _blamed(step, step.changes, GROSS * step.allowed)):
        return "unclear", f"{step.word} in {counted(len(strays), 'clip')}, but not overall", strays
    return None


def _pass(step: Watched, clear: bool) -> Finding:
    few = "" if step.found.spread or not step.found.samples else " (too few data for an interval)"
    return "passed", "better" if clear and step.loss < 0 else f"within the tolerance{few}", {}


def _overall(step: Watched) -> str:
    return f"{step.word} by {step.amount(step.loss)}, over the tolerance of {step.amount(step.allowed)}"


def _when(stretch: Stretch) -> str:
    return f"from {stretch.start:.0f} s to {stretch.end:.0f} s"


def _blamed(step: Watched, changes: list[ClipChange], over: float) -> dict[str, str]:
    return {clip.name: step.signed(clip.change) for clip in changes if clip.loss > over}


def on_own_values(metric: str, old: Result, new: Result) -> Difference | None:
    before, after = _own_values(metric, old), _own_values(metric, new)
    names = sorted(before.keys() & after.keys())
    return between(old.metrics[metric], Sample.of(before, names), Sample.of(after, names)) if names else None


def _own_values(metric: str, result: Result) -> dict[str, Series]:
    values = {name: clip.metrics.get(metric) for name, clip in result.clips.items()}
    return {name: Series(time=[0], value=[value]) for name, value in values.items() if value is not None}
