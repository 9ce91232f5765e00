"""Did this change break something? A candidate result against a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from tfgeval.documents import read_model
from tfgeval.errors import InputError
from tfgeval.results.checks import Check, Status, clips_check, limit_check, notice_checks, task_checks
from tfgeval.results.damage import unmeasured_clips
from tfgeval.results.loading import ResultOrFile, has_value, load_named
from tfgeval.results.model import Result
from tfgeval.results.regression import Watched, judge, on_own_values
from tfgeval.results.rules import Rule, Rules
from tfgeval.results.systems import systems_of
from tfgeval.stats.comparability import late_clips, paired, redefined, require_comparable, too_still
from tfgeval.stats.differences import NotComparable
from tfgeval.stats.system import System
from tfgeval.wording import counted

ASPECTS = ("picture", "identity", "sync", "motion", "timing")
NO_BASELINE, NOT_GATED, IGNORED = "the baseline has no value", "not gated", "ignored by the rules"
REDEFINED = "defined anew since the baseline's release; score the baseline again"


class Ruling(BaseModel):
    format: Literal[1] = 1
    candidate: str
    baseline: str
    checks: list[Check]
    unchecked: list[str] = Field(description="The aspects that no check looked at.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(check.status != "failed" for check in self.checks)


def gate(candidate: ResultOrFile, baseline: ResultOrFile, rules: Rules | str | Path | None = None) -> Ruling:
    """Every check of a candidate. Raises `InputError` for unlike results and for faulty rules."""
    old, new = results = load_named([baseline, candidate])
    _require_scores(old, new)
    settings, by_metric = _read_rules(rules, results)
    first, second = systems_of(results)
    checks = [
        *(other_task := task_checks(first, second)),
        clips_check(first, second, settings.lost_frames),
        *notice_checks(first, second, _unchanged_clips(old, new)),
    ]
    if other_task:
        require_comparable([first, replace(second, task=first.task)], [])
    else:
        active = [name for name, rule in by_metric.items() if not rule.ignore]
        require_comparable([first, second], active, ", or set `ignore = true` for it in the rules")
        checks += _Pair(old, new, first, second, settings.lost_frames).checks(by_metric)
    return Ruling(candidate=new.name, baseline=old.name, checks=checks, unchecked=_unchecked(checks, old))


def _require_scores(old: Result, new: Result) -> None:
    if not any(has_value(old, name) for name in old.metrics):
        raise InputError(f"The baseline {old.name} holds no score, so anything would pass. Score it again.")
    if not new.metrics:
        raise InputError(
            f"{new.name} lists no metric, as when `check` wrote it. Pass a file from `score -o`."
        )


def _read_rules(source: Rules | str | Path | None, results: list[Result]) -> tuple[Rules, dict[str, Rule]]:
    rules = read_model(Rules, Path(source)) if isinstance(source, str | Path) else source or Rules()
    try:
        return rules, rules.by_metric(results)
    except InputError as error:
        raise InputError(f"{source if isinstance(source, str | Path) else 'The rules'}: {error}") from error


def _unchanged_clips(old: Result, new: Result) -> set[str]:
    digests = {name: clip.generated.digest for name, clip in old.clips.items() if clip.generated}
    return {
        name
        for name, clip in new.clips.items()
        if clip.generated and clip.generated.digest == digests.get(name)
    }


def _unchecked(checks: list[Check], old: Result) -> list[str]:
    """That a face is found says little of how it looks or moves."""
    held = {check.name.removesuffix(" limit") for check in checks if check.status != "skipped"}
    seen = {about.aspect for name, about in old.metrics.items() if name in held - {"face_coverage"}}
    return [aspect for aspect in ASPECTS if aspect not in seen]


@dataclass(frozen=True)
class _Pair:
    """The baseline and the candidate, as results and as systems."""

    old: Result
    new: Result
    first: System
    second: System
    lost_frames: float

    def checks(self, rules: dict[str, Rule]) -> list[Check]:
        steps = [step for metric, rule in rules.items() for step in self._steps(metric, rule)]
        judged = judge([step for step in steps if isinstance(step, Watched)])
        return [judged[step.metric] if isinstance(step, Watched) else step for step in steps]

    def _steps(self, metric: str, rule: Rule) -> Iterator[Check | Watched]:
        if plain := self._untested(metric, rule):
            yield plain
        else:
            yield self._watched(metric, rule)
            yield from self._coverage(metric)
        if not rule.ignore and (rule.min is not None or rule.max is not None):
            yield limit_check(metric, rule, self.new)

    def _untested(self, metric: str, rule: Rule) -> Check | None:
        if rule.ignore or not has_value(self.old, metric):
            return self._plain(metric, IGNORED if rule.ignore else NO_BASELINE)
        if redefined(metric, self.first, self.second):
            return self._plain(metric, REDEFINED)
        if not has_value(self.new, metric):
            why = self.new.metrics[metric].reason if metric in self.new.metrics else None
            return self._plain(metric, f"no value any more: {why or 'it was not scored'}", "failed")
        return self._plain(metric, NOT_GATED) if rule.watches(self.old.metrics[metric]) == "never" else None

    def _plain(self, metric: str, message: str, status: Status = "skipped") -> Check:
        about, other = self.old.metrics.get(metric), self.new.metrics.get(metric)
        check = Check(name=metric, status=status, message=message, candidate=other.value if other else None)
        return check.model_copy(update={"baseline": about.value, "digits": about.digits}) if about else check

    def _watched(self, metric: str, rule: Rule) -> Watched | Check:
        about = self.old.metrics[metric]
        own = None if about.additive else on_own_values(metric, self.old, self.new)
        try:
            found = paired(metric, self.first, self.second)
        except NotComparable as why:
            if own is None:
                return self._plain(metric, str(why))
            found = own  # so that a new clip switches no check off
        froze = too_still(metric, self.second) and not too_still(metric, self.first)
        any_change = rule.watches(about) == "change" or found.loss is None or bool(froze)
        allowed = rule.allowance(about, found.before) + found.doubts[0]
        real = {name: clip.reference_metrics for name, clip in self.old.clips.items()}
        targets = {name: values[metric] for name, values in real.items() if metric in values}
        late = bool(late_clips(metric, self.first))
        return Watched(metric, found, any_change, allowed, own or found, targets, late)

    def _coverage(self, metric: str) -> Iterator[Check]:
        if lost := unmeasured_clips(metric, self.old, self.new, self.lost_frames):
            about = self.old.metrics[metric]
            # Pooling may leave out a clip whose evidence is weak, and noise decides that.
            status: Status = "failed" if about.additive or 2 * len(lost) > about.clips else "unclear"
            message = f"measured on less than before in {counted(len(lost), 'clip')}"
            yield Check(name=f"{metric} coverage", status=status, message=message, clips=lost)
