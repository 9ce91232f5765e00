"""Fetching the weights that a run can use and no others, and the stand-ins for those that cannot be had."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from tfgeval.engine import graph
from tfgeval.engine.plan import Plan
from tfgeval.features.base import FrameFeature
from tfgeval.features.facts import Fact
from tfgeval.inspection import faces
from tfgeval.inspection.facts import lacking_by_name
from tfgeval.metrics.base import Metric
from tfgeval.metrics.catalogue import choose, named
from tfgeval.networks.weights import Weights
from tfgeval.options import Options
from tfgeval.progress import Progress, unheard
from tfgeval.protocol import Protocol


@dataclass(frozen=True)
class Needs:
    metric: Metric
    weights: list[str]
    lacking: list[str]
    """Those of them that cannot be had."""


def with_weights(plan: Plan, weights: Weights, progress: Progress) -> Plan:
    """The plan with the protocol's stand-ins."""
    clips = {frozenset(lacking_by_name(item, plan.options)) for item in plan.run.items}
    needs = _fetch(plan.metrics, plan.protocol, plan.options, clips, weights, progress)
    return replace(plan, metrics=[one.metric for one in needs])


def protocol_needs(protocol: Protocol, weights: Weights, progress: Progress = unheard) -> list[Needs]:
    """For any run of videos: each metric, followed by its stand-in where that is called for."""
    return _fetch(choose(protocol.metrics), protocol, protocol.options, [()], weights, progress)


def _fetch(
    metrics: Sequence[Metric],
    protocol: Protocol,
    options: Options,
    clips: Collection[Collection[Fact]],
    weights: Weights,
    progress: Progress,
) -> list[Needs]:
    """`clips` has, for each kind of clip in the run, the facts that do not hold of it."""
    wanted = {metric.name: _weights_of(metric, options, clips) for metric in metrics}
    weights.fetch({name for names in wanted.values() for name in names}, progress)
    needs: dict[str, Needs] = {}
    waiting = list(metrics)
    while waiting:
        metric = waiting.pop(0)
        if metric.name in needs:
            continue
        names = wanted.get(metric.name) or _weights_of(metric, options, clips)
        weights.fetch(names, progress)
        needs[metric.name] = Needs(metric, names, [name for name in names if not weights.has(name)])
        if needs[metric.name].lacking and metric.name in protocol.fallbacks:
            waiting.insert(0, named(protocol.fallbacks[metric.name]))
    return list(needs.values())


def _weights_of(metric: Metric, options: Options, clips: Iterable[Collection[Fact]]) -> list[str]:
    names: set[str] = set()
    for feature in {f for lacking in clips for f in graph.usable(metric.inputs, options, lacking)}:
        names.update(feature.weights())
        if isinstance(feature, FrameFeature) and feature.one_face and feature.weights():
            names.update(faces.WEIGHTS)  # so that every network is told the same face
    return sorted(names)
