"""From the clips' outcomes to the result."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from tfgeval import __version__
from tfgeval.engine.clip import ClipOutcome
from tfgeval.engine.graph import signature
from tfgeval.engine.pool import Tally, Total
from tfgeval.errors import NoValue
from tfgeval.features.base import GENERATED, REFERENCE
from tfgeval.inspection.pair import OpenClip
from tfgeval.metrics.base import Metric
from tfgeval.networks.weights import Weights
from tfgeval.notices import Notice
from tfgeval.results.model import ClipResult, Media, MetricResult, ResolvedProtocol, Result
from tfgeval.scoring.plan import Plan
from tfgeval.stats.intervals import estimate
from tfgeval.stats.series import Estimate

_DECLARED = (
    "summary",
    "label",
    "aspect",
    "unit",
    "direction",
    "additive",
    "tolerance",
    "relative_tolerance",
    "gate",
    "bounds",
    "digits",
)


def assemble(plan: Plan, outcomes: Iterable[ClipOutcome], weights: Weights) -> Result:
    run, protocol = plan.run, plan.protocol
    options = plan.options.model_dump(mode="json")
    result = Result(
        tfgeval=__version__,
        name=run.name,
        note=run.settings.note,
        task=plan.options.task,
        protocol=ResolvedProtocol(
            name=protocol.name, version=protocol.version, metrics=protocol.metrics, options=options
        ),
        metrics={},
        clips={},
        notices=list(run.notices),
    )
    tallies = _Tallies(plan)
    for item, outcome in zip(run.items, outcomes, strict=True):
        result.notices += outcome.notices
        if outcome.cache_failure:
            message = f"The cache could not be written ({outcome.cache_failure}). "
            message += "Point TFGEVAL_CACHE at a folder with room."
            result.notices.append(Notice(code="cache_failed", message=message))
        if outcome.clips:
            result.clips[item.name] = _clip_result(outcome, item.group)
            tallies.add(outcome, item.group)
    for metric in plan.metrics:
        found = _reported(metric, run.timing) if metric.per_run else _measured(metric, tallies, result)
        declared = {name: getattr(metric, name) for name in _DECLARED}
        declared["signature"] = signature(metric, plan.options, weights)
        result.metrics[metric.name] = found.model_copy(update=declared)
    result.notices = [_valid_text(notice) for notice in dict.fromkeys(result.notices)]
    return result


class _Tallies:
    """For each metric: of the run, of its references, and of each group."""

    def __init__(self, plan: Plan) -> None:
        self._metrics = {metric.name: metric for metric in plan.metrics if not metric.per_run}
        self.run = {name: Tally(metric) for name, metric in self._metrics.items()}
        self.reference = {name: Tally(metric) for name, metric in self._metrics.items()}
        self.groups: dict[str, dict[str, Tally]] = defaultdict(dict)

    def add(self, outcome: ClipOutcome, group: str | None) -> None:
        for name, measured in outcome.measured.items():
            self.run[name].add(outcome.name, measured)
            if group:
                if group not in self.groups[name]:
                    self.groups[name][group] = Tally(self._metrics[name])
                self.groups[name][group].add(outcome.name, measured)
        for name, measured in outcome.on_reference.items():
            self.reference[name].add(outcome.name, measured)


def _estimate(total: Total, metric: Metric) -> Estimate:
    return (
        estimate(total.series, metric.bounds)
        if total.series
        else Estimate(value=None, reason=_valid(total.reason))
    )


def _measured(metric: Metric, tallies: _Tallies, result: Result) -> MetricResult:
    """Also enters the metric in the result's clips, groups and rows."""
    name, total = metric.name, tallies.run[metric.name].total()
    for clip_name, clip in result.clips.items():
        clip.metrics[name] = total.clip_values.get(clip_name)
        if clip.metrics[name] is None:
            clip.reasons[name] = _valid(total.reasons.get(clip_name) or total.reason) or ""
        if clip_name in total.clip_figures:
            clip.figures[name] = total.clip_figures[clip_name]
    for group, tally in tallies.groups[name].items():
        result.groups.setdefault(group, {})[name] = _estimate(tally.total(), metric)
    if total.series:
        result.rows[name] = total.series
    result.notices += total.notices
    return MetricResult(
        **_estimate(total, metric).model_dump(),
        count=sum(len(series.value) for series in total.series.values()),
        reference=_estimate(tallies.reference[name].total(), metric).value,
        figures=total.figures,
    )


def _reported(metric: Metric, timing: Path | None) -> MetricResult:
    if timing is None:
        return MetricResult(value=None, reason="the run has no timing.json")
    try:
        reported = metric.measure(timing)
    except NoValue as failure:
        return MetricResult(value=None, reason=_valid(str(failure)))
    return MetricResult(value=reported.value, conditions=reported.conditions, ci_reason="a single figure")


def _clip_result(outcome: ClipOutcome, group: str | None) -> ClipResult:
    verdict, clips = outcome.verdict, outcome.clips
    return ClipResult(
        frames=verdict.generated_frames if verdict.unpaired or not verdict.pairs else verdict.pairs,
        group=group,
        generated=_media(clips[GENERATED], verdict.generated_frames),
        reference=_media(clips[REFERENCE], verdict.reference_frames) if REFERENCE in clips else None,
        sound=_valid(outcome.sound.path.as_posix()) if outcome.sound else None,
    )


def _media(opened: OpenClip, frames: int) -> Media:
    media = Media(path=_valid(opened.clip.path.as_posix()) or "", digest=opened.clip.digest)
    if opened.has_picture:
        media.frames, media.rate, media.size = (
            frames or None,
            opened.probe.rate or opened.view.rate,
            opened.size,
        )
        media.matrix, media.matrix_from = opened.view.matrix, opened.matrix_from
    return media


def _valid(text: str | None) -> str | None:
    """A path need not be valid Unicode, but JSON must be."""
    return text and text.encode(errors="backslashreplace").decode()


def _valid_text(notice: Notice) -> Notice:
    return notice.model_copy(update={"message": _valid(notice.message)})
