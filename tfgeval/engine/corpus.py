"""Features that are computed for many clips in one call, ahead of the clips' own turns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from tfgeval.engine import graph
from tfgeval.engine.attempt import attempt
from tfgeval.engine.clip import input_groups
from tfgeval.engine.resolve import Resolver
from tfgeval.errors import Unreadable
from tfgeval.features.base import CorpusFeature, Feature
from tfgeval.features.facts import Missing
from tfgeval.inspection.context import Context
from tfgeval.inspection.pair import ClipPair
from tfgeval.metrics.base import Metric
from tfgeval.records import as_arrays
from tfgeval.runs.model import Item
from tfgeval.store import Store

CLIPS_PER_CALL = 200


class _Waiting(NamedTuple):
    resolver: Resolver
    feature: CorpusFeature
    inputs: tuple[Any, ...]


def fill_cache(items: Sequence[Item], metrics: Sequence[Metric], context: Context, store: Store) -> None:
    """Whatever fails here fails again, with its reason, in the clip's own turn."""
    groups = input_groups(metrics, context.options)
    features = graph.closure((feature for group in groups for feature in group), context.options)
    if not any(isinstance(feature, CorpusFeature) for feature in features):
        return
    for start in range(0, len(items), CLIPS_PER_CALL):
        by_kind: dict[str, dict[Any, _Waiting]] = defaultdict(dict)
        for item in items[start : start + CLIPS_PER_CALL]:
            with suppress(Unreadable):
                for clip in _waiting(Resolver(ClipPair(item, context, store)), groups):
                    by_kind[clip.feature.id][clip.resolver.key(clip.feature)] = clip
        for clips in by_kind.values():
            _compute(list(clips.values()), context)


def _waiting(resolver: Resolver, groups: Sequence[Sequence[Feature]]) -> Iterator[_Waiting]:
    for feature in resolver.uncomputed(groups):
        if isinstance(feature, CorpusFeature):
            inputs = resolver.values(resolver.inputs(feature))
            if not isinstance(inputs, Missing):
                yield _Waiting(resolver, feature, inputs)


def _compute(clips: list[_Waiting], context: Context) -> None:
    feature = clips[0].feature
    values = attempt(feature, partial(feature.compute_many, context.runtime, [clip.inputs for clip in clips]))
    if not isinstance(values, Missing):
        for clip, value in zip(clips, values, strict=True):
            clip.resolver.keep(clip.feature, value if isinstance(value, Missing) else as_arrays(value))
