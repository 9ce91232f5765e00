"""From the scored clips to the result."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tfgeval import __version__
from tfgeval.engine.attempt import attempt
from tfgeval.engine.clip import ScoredClip, valid_text
from tfgeval.engine.graph import signature
from tfgeval.engine.plan import Plan
from tfgeval.engine.pool import Tally, Total
from tfgeval.features.facts import Missing
from tfgeval.metrics.base import Metric
from tfgeval.metrics.catalogue import plugin_notices
from tfgeval.networks.weights import Weights
from tfgeval.results.model import MetricResult, ResolvedProtocol, Result
from tfgeval.stats.intervals import estimate
from tfgeval.stats.series import Estimate

_DECLARED = (
    *("summary", "label", "aspect", "unit", "direction", "additive"),
    *("tolerance", "relative_tolerance", "gate", "bounds", "digits"),
)


def assemble(plan: Plan, clips: Iterable[ScoredClip], weights: Weights) -> Result:
    result, tallies = _empty_result(plan), _Tallies(plan)
    devices = set()
    for scored in clips:
        result.notices += scored.notices
        devices.add(scored.device)
        if scored.about:
            result.clips[scored.name] = scored.about.model_copy(deep=True)
            tallies.add(scored, scored.about.group)
    result.device = ", ".join(sorted(filter(None, devices))) or None
    for metric in plan.metrics:
        signed = signature(metric, plan.options, weights)
        if metric.per_run:
            found = _reported(metric, plan.run.timing)
        else:
            total = tallies.run[metric.name].total()
            found = _measured(metric, total, tallies, result)
            signed += f"|basis={'+'.join(sorted(total.bases))}" if total.bases else ""
        declared = {name: getattr(metric, name) for name in _DECLARED}
        result.metrics[metric.name] = found.model_copy(update=declared | {"signature": signed})
    notices = dict.fromkeys(result.notices)
    result.notices = [notice.model_copy(update={"message": valid_text(notice.message)}) for notice in notices]
    return result


def _empty_result(plan: Plan) -> Result:
    protocol = ResolvedProtocol(
        name=plan.protocol.name,
        version=plan.protocol.version,
        metrics=[metric.name for metric in plan.metrics],
        options=plan.options.model_dump(mode="json"),
    )
    return Result(
        tfgeval=__version__,
        name=plan.run.name,
        note=plan.run.settings.note,
        task=plan.options.task,
        protocol=protocol,
        metrics={},
        clips={},
        notices=[*plan.run.notices, *plugin_notices()],
    )


class _Tallies:
    """For each metric: of the run, of its references, and of each group."""

    def __init__(self, plan: Plan) -> None:
        self._metrics = {metric.name: metric for metric in plan.clip_metrics}
        self.run = {name: Tally(metric) for name, metric in self._metrics.items()}
        self.reference = {name: Tally(metric) for name, metric in self._metrics.items()}
        self.groups: dict[str, dict[str, Tally]] = defaultdict(dict)

    def add(self, scored: ScoredClip, group: str | None) -> None:
        for name, measured in scored.measured.items():
            self.run[name].add(scored.name, measured)
            if group:
                if group not in self.groups[name]:
                    self.groups[name][group] = Tally(self._metrics[name])
                self.groups[name][group].add(scored.name, measured)
        for name, measured in scored.on_reference.items():
            self.reference[name].add(scored.name, measured)


def _estimate(total: Total, metric: Metric) -> Estimate:
    if not total.series:
        return Estimate(value=None, reason=valid_text(total.reason))
    return estimate(total.series, metric.bounds)


def _measured(metric: Metric, total: Total, tallies: _Tallies, result: Result) -> MetricResult:
    """Also enters the metric in the result's clips, groups and rows."""
    name = metric.name
    real = tallies.reference[name].total()
    for clip_name, clip in result.clips.items():
        if clip_name in real.clip_values:
            clip.reference_metrics[name] = real.clip_values[clip_name]
        clip.metrics[name] = total.clip_values.get(clip_name)
        if clip.metrics[name] is None:
            clip.reasons[name] = valid_text(total.reasons.get(clip_name) or total.reason)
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
        reference=_estimate(real, metric).value,
        figures=total.figures,
    )


def _reported(metric: Metric, timing: Path | None) -> MetricResult:
    if timing is None:
        return MetricResult(value=None, reason="the run has no timing.json")
    reported = attempt(metric, partial(metric.measure, timing))
    if isinstance(reported, Missing):
        return MetricResult(value=None, reason=valid_text(reported.reason))
    return MetricResult(value=reported.value, conditions=reported.conditions, ci_reason="a single figure")
