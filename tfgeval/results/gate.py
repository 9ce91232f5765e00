"""Did this change break something? A candidate result against a baseline."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from tfgeval.documents import read_model
from tfgeval.errors import InputError
from tfgeval.results.damage import (
    GROSS,
    ClipChange,
    clip_changes,
    gross_clips,
    shortened_clips,
    unmeasured_clips,
)
from tfgeval.results.loading import ResultOrFile, has_value, load_named
from tfgeval.results.model import Result
from tfgeval.results.rules import Rule, Rules
from tfgeval.results.systems import systems_of
from tfgeval.results.tables.formats import number
from tfgeval.stats.comparability import paired, require_comparable
from tfgeval.stats.differences import Difference, NotComparable, between
from tfgeval.stats.sample import Sample
from tfgeval.stats.series import Series
from tfgeval.stats.student import holm_factors
from tfgeval.wording import counted

RUN_LEVEL, CLIP_LEVEL = 0.025, 0.005
"""The chances of a false alarm that all paired tests, and all tests of single clips, share.

They sum to well under 5%, as t's far tails are only approximate for clips of unequal length.
"""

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


class Ruling(BaseModel):
    format: Literal[1] = 1
    candidate: str
    baseline: str
    checks: list[Check]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(check.status != "failed" for check in self.checks)


@dataclass(frozen=True)
class _Watched:
    metric: str
    found: Difference
    any_change: bool
    allowed: float
    by_clip: Difference
    """For a pooled metric, on the clips' own values: its rows say little of a clip that strays far."""

    @property
    def loss(self) -> float:
        return abs(self.found.change) if self.any_change else self.found.loss or 0.0

    @property
    def chance(self) -> float | None:
        spread = self.found.spread
        return spread.chance(self.loss) if spread else None


def gate(candidate: ResultOrFile, baseline: ResultOrFile, rules: Rules | str | Path | None = None) -> Ruling:
    """Every check of a candidate. Raises `InputError` for unlike results and for faulty rules."""
    old, new = results = load_named([baseline, candidate])
    settings, by_metric = _read_rules(rules, results)
    active = {name: rule for name, rule in by_metric.items() if not rule.ignore}
    if not any(has_value(old, name) for name in old.metrics):
        raise InputError(f"The baseline {old.name} holds no score, so anything would pass. Score it again.")
    if not new.metrics:
        raise InputError(
            f"{new.name} lists no metric, as when `check` wrote it. Pass a file from `score -o`."
        )
    first, second = systems_of(results)
    require_comparable([first, second], active, ", or set `ignore = true` for it in the rules")
    steps = [
        step for name, rule in active.items() for step in _steps(name, rule, old, new, settings.lost_frames)
    ]
    watched = [step for step in steps if isinstance(step, _Watched)]
    chances = iter(
        s.chance and s.chance * f
        for s, f in zip(watched, holm_factors([s.chance for s in watched]), strict=True)
    )
    checks = [
        _clips(old, new, settings.lost_frames),
        *(
            _judge(step, next(chances), len(watched)) if isinstance(step, _Watched) else step
            for step in steps
        ),
        *(
            Check(name=name, status="skipped", message="ignored by the rules")
            for name in by_metric
            if name not in active
        ),
    ]
    return Ruling(candidate=new.name, baseline=old.name, checks=checks)


def _read_rules(source: Rules | str | Path | None, results: list[Result]) -> tuple[Rules, dict[str, Rule]]:
    rules = read_model(Rules, Path(source)) if isinstance(source, str | Path) else source or Rules()
    try:
        return rules, rules.by_metric(results)
    except InputError as error:
        raise InputError(f"{source if isinstance(source, str | Path) else 'The rules'}: {error}") from error


def _clips(old: Result, new: Result, lost_frames: float) -> Check:
    """The candidate has every clip of the baseline, at its length."""
    said = {notice.clip: notice.message.rstrip(".") for notice in new.notices}
    missing = {name: said.get(name, "missing") for name in old.clips if name not in new.clips}
    short = shortened_clips(old, new, lost_frames)
    faults = [
        f"{counted(len(clips), 'clip')} {what}"
        for clips, what in [(missing, "missing"), (short, "cut short")]
        if clips
    ]
    if faults:
        return Check(name="clips", status="failed", message=", ".join(faults), clips=missing | short)
    return Check(
        name="clips", status="passed", message=f"has the baseline's {counted(len(old.clips), 'clip')}"
    )


def _steps(metric: str, rule: Rule, old: Result, new: Result, lost_frames: float) -> list[Check | _Watched]:
    limits = [] if rule.min is None and rule.max is None else [_limit(metric, rule, new)]
    if not has_value(old, metric):
        return [Check(name=metric, status="skipped", message="the baseline has no value"), *limits]
    about, other = old.metrics[metric], new.metrics.get(metric)
    plain = Check(
        name=metric, status="skipped", message="not gated", baseline=about.value, digits=about.digits
    )
    if other is None or other.value is None:
        why = (other and other.reason) or "it was not scored"
        return [
            plain.model_copy(update={"status": "failed", "message": f"no value any more: {why}"}),
            *limits,
        ]
    plain.candidate = other.value
    if (watches := rule.watches(about)) == "never":
        return [plain, *limits]
    if lost := unmeasured_clips(metric, old, new, lost_frames):
        message = f"measured on less than before in {counted(len(lost), 'clip')}"
        # Pooling may leave out a clip whose evidence is weak, and noise decides that.
        sure = about.additive or 2 * len(lost) > about.clips
        status: Status = "failed" if sure else "unclear"
        limits.append(Check(name=f"{metric} coverage", status=status, message=message, clips=lost))
    own = None if about.additive else _on_own_values(metric, old, new)
    try:
        found = paired(metric, *systems_of([old, new]))
    except NotComparable as why:
        if own is None:
            return [plain.model_copy(update={"message": str(why)}), *limits]
        found = own  # so that a new clip switches no check off
    any_change = watches == "change" or found.loss is None
    return [_Watched(metric, found, any_change, rule.allowance(about, found.before), own or found), *limits]


def _on_own_values(metric: str, old: Result, new: Result) -> Difference | None:
    before, after = _own_values(metric, old), _own_values(metric, new)
    names = sorted(before.keys() & after.keys())
    return between(old.metrics[metric], Sample.of(before, names), Sample.of(after, names)) if names else None


def _own_values(metric: str, result: Result) -> dict[str, Series]:
    values = {name: clip.metrics.get(metric) for name, clip in result.clips.items()}
    return {name: Series(time=[0], value=[value]) for name, value in values.items() if value is not None}


def _limit(metric: str, rule: Rule, result: Result) -> Check:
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


def _judge(step: _Watched, chance: float | None, tests: int) -> Check:
    found, digits = step.found, step.found.about.digits
    changes = clip_changes(step.by_clip, step.any_change)
    status, message, blamed = _ruling(step, chance, changes, CLIP_LEVEL / tests)
    return Check(
        name=step.metric,
        status=status,
        message=message,
        baseline=found.before,
        candidate=found.after,
        change=found.change,
        ci95=found.interval,
        tolerance=step.allowed,
        clips={clip.name: number(clip.change, digits, sign="+").text for clip in blamed},
        digits=digits,
    )


def _ruling(
    step: _Watched, chance: float | None, changes: list[ClipChange], level: float
) -> tuple[Status, str, list[ClipChange]]:
    found, word = step.found, "changed" if step.any_change else "worse"

    def amount(value: float) -> str:
        return f"{number(value, found.about.digits).text} {found.about.unit}".strip()

    over = step.loss > step.allowed
    size = f"{word} by {amount(step.loss)}, over the tolerance of {amount(step.allowed)}"
    blamed = [clip for clip in changes if clip.loss > step.allowed]
    if over and (found.samples is None or (chance is not None and chance < RUN_LEVEL)):
        return "failed", size, blamed
    if gross := gross_clips(replace(step.by_clip, spread=found.spread), changes, step.allowed, level):
        worst = f"{word} by up to {amount(gross[0].loss)} in {counted(len(gross), 'clip')}"
        return "failed", f"{worst}, far over the tolerance of {amount(step.allowed)}", gross
    if over:
        doubt = "it may be noise" if found.spread else "with too few data for an interval"
        return "unclear", f"{size}, but {doubt}", blamed
    if strays := [clip for clip in changes if clip.loss > GROSS * step.allowed > 0]:
        return "unclear", f"{word} in {counted(len(strays), 'clip')}, but not overall", strays
    better = not step.any_change and step.loss < 0 and chance is not None and chance < RUN_LEVEL
    few = "" if found.spread or not found.samples else " (too few data for an interval)"
    return "passed", "better" if better else f"within the tolerance{few}", []
