"""Features that are computed for many clips in one call, ahead of the clips' own turns."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tfgeval.engine import graph
from tfgeval.engine.clip import input_groups
from tfgeval.engine.resolve import Resolver
from tfgeval.errors import NoValue, Unavailable, Unreadable
from tfgeval.features.base import Context, CorpusFeature
from tfgeval.inspection.pair import ClipPair
from tfgeval.metrics.base import Metric
from tfgeval.runs.model import Item
from tfgeval.store import Store

CLIPS_PER_CALL = 200


def fill_cache(items: Sequence[Item], metrics: Sequence[Metric], context: Context, store: Store) -> None:
    """Whatever fails here fails again, with its reason, in the clip's own turn."""
    groups = input_groups(metrics)
    features = graph.closure((feature for group in groups for feature in group), context.options)
    if not any(isinstance(feature, CorpusFeature) for feature in features):
        return
    for start in range(0, len(items), CLIPS_PER_CALL):
        waiting: dict[type, dict[str, tuple[Resolver, CorpusFeature, tuple[Any, ...]]]] = defaultdict(dict)
        for item in items[start : start + CLIPS_PER_CALL]:
            with suppress(Unreadable):
                resolver = Resolver(ClipPair(item, context, store))
                for feature in resolver.missing(groups):
                    if isinstance(feature, CorpusFeature):
                        with suppress(NoValue):
                            inputs = resolver.values(feature.inputs(context.options))
                            waiting[type(feature)][resolver.key(feature)] = resolver, feature, inputs
        for clips in waiting.values():
            with suppress(Unavailable):
                _compute(list(clips.values()), context)


def _compute(clips: list[tuple[Resolver, CorpusFeature, tuple[Any, ...]]], context: Context) -> None:
    outcomes = clips[0][1].compute_many(context, [inputs for _, _, inputs in clips])
    for (resolver, feature, _), outcome in zip(clips, outcomes, strict=True):
        resolver.keep(feature, outcome)
