"""The gate's checks that need no statistics: the task, the clips, the notices and fixed limits."""

from typing import Literal

from pydantic import BaseModel, Field

from tfgeval.results.damage import shortened_clips
from tfgeval.results.model import Result
from tfgeval.results.rules import Rule
from tfgeval.results.tables.formats import number
from tfgeval.stats.comparability import COPY, GRAVE, grave_clips, is_copy
from tfgeval.stats.system import System
from tfgeval.wording import counted

Status = Literal["failed", "unclear", "passed", "skipped"]


class Check(BaseModel):
    name: str
    status: Status = Field(description="`unclear` is over the tolerance but may be noise; it does not fail.")
    message: str
    baseline: float | None = None
    candidate: float | None = None
    change: float | None = None
    ci95: tuple[float, float] | None = None
    tolerance: float | None = None
    clips: dict[str, str] = Field(
        {}, description="The clips at fault, worst first, and what happened to each."
    )
    digits: int = Field(3, exclude=True)


def task_checks(old: System, new: System) -> list[Check]:
    """Other changes of task are a mistake in the scoring, and are refused."""
    if (old.task, new.task) != ("self-driven", "one-shot"):
        return []
    message = "the baseline follows its reference's motion, and the candidate does not: it is one-shot"
    return [Check(name="task", status="failed", message=message)]


def clips_check(old: System, new: System, lost_frames: float) -> Check:
    """The candidate has every clip of the baseline, at its length."""
    said = {notice.clip: notice.message.rstrip(".") for notice in new.notices}
    missing = {name: said.get(name, "missing") for name in old.extents if name not in new.extents}
    short = shortened_clips(old, new, lost_frames)
    kinds = [(missing, "missing"), (short, "cut short")]
    if faults := [f"{counted(len(clips), 'clip')} {what}" for clips, what in kinds if clips]:
        return Check(name="clips", status="failed", message=", ".join(faults), clips=missing | short)
    message = f"has the baseline's {counted(len(old.extents), 'clip')}"
    return Check(name="clips", status="passed", message=message)


def notice_checks(old: System, new: System, unchanged: set[str]) -> list[Check]:
    """One for each grave notice that only the candidate has, outside the `unchanged` clips."""
    before, fresh = _faults(old), dict[str, dict[str, str]]()
    for clip, code in _faults(new).items():
        if before.get(clip) != code and clip not in unchanged and not (code == COPY and is_copy(old)):
            fresh.setdefault(code, {})[clip] = code
    return [
        Check(name=code, status="failed", message=f"{GRAVE[code]}, unlike the baseline", clips=clips)
        for code, clips in fresh.items()
    ]


def _faults(system: System) -> dict[str, str]:
    return dict.fromkeys(system.extents, COPY) if system.real else grave_clips(system)


def limit_check(metric: str, rule: Rule, result: Result) -> Check:
    """A fixed limit holds for the value as it stands, with no allowance for noise."""
    about = result.metrics.get(metric)
    name = f"{metric} limit"
    if about is None or about.value is None:
        return Check(name=name, status="failed", message="there is no value to hold to the limit")

    def breach(value: float | None) -> str | None:
        if value is not None and rule.min is not None and value < rule.min:
            return f"{value:.6g} is {rule.min - value:.3g} below the minimum of {rule.min:g}"
        if value is not None and rule.max is not None and value > rule.max:
            return f"{value:.6g} is {value - rule.max:.3g} above the maximum of {rule.max:g}"
        return None

    check = Check(
        name=name, status="passed", message="within the limits", candidate=about.value, digits=about.digits
    )
    if fault := breach(about.value):
        values = {clip: found.metrics.get(metric) for clip, found in result.clips.items()}
        check.status, check.message = "failed", fault
        check.clips = {
            clip: number(value, about.digits).text for clip, value in values.items() if breach(value)
        }
    return check
