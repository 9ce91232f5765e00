"""One clip's features: from memory, from the cache, from the single pass, or computed from their inputs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple
from typing import Any

import numpy as np

from tfgeval.engine import graph
from tfgeval.engine.stream import Outcome, Pass, Streamed
from tfgeval.engine.supply import Supplied, supply
from tfgeval.errors import NoValue, Unavailable, Unmeasurable
from tfgeval.features.base import (
    GENERATED,
    REFERENCE,
    CorpusFeature,
    Feature,
    FrameFeature,
    Maybe,
    PairFeature,
    Side,
)
from tfgeval.features.inputs import Source
from tfgeval.files import digest_of
from tfgeval.inspection.framing import same_shape
from tfgeval.inspection.pair import ClipPair
from tfgeval.inspection.verdict import Verdict

_REASON = "(unmeasurable)"


class Resolver:
    def __init__(self, pair: ClipPair) -> None:
        self.pair, self._context = pair, pair.context
        self._options = pair.context.options
        self._verdict = Verdict()
        self._keys: dict[Feature, str | NoValue] = {}
        self._sources: dict[Source, Supplied] = {}
        self._outcomes: dict[str, Outcome | None] = {}

    def apply(self, verdict: Verdict) -> None:
        """From now on, what the verdict rules out has no value."""
        self._verdict = verdict
        self._keys.clear()

    def key(self, feature: Feature) -> str:
        """The content key. Raises `NoValue` where something that the feature needs is not there."""
        if feature not in self._keys:
            try:
                self._keys[feature] = self._new_key(feature)
            except NoValue as failure:
                self._keys[feature] = failure
        return _raised(self._keys[feature])

    def value(self, feature: Feature) -> Any:
        """Frame and pair features must have been through `stream`."""
        if isinstance(feature, Maybe):
            try:
                return self.value(feature.feature)
            except Unmeasurable:
                return None
        key = self.key(feature)
        if isinstance(feature, Source):
            return self._sources[feature].load()
        if self._lookup(key) is None:
            self.keep(feature, self._compute(feature))
        return _raised(self._outcomes[key])

    def values(self, features: Iterable[Feature]) -> tuple[Any, ...]:
        features = tuple(features)
        self.keys(features)
        return tuple(map(self.value, features))

    def keys(self, features: Iterable[Feature]) -> list[str]:
        """What the clip lacks is named before what the machine lacks, since weights would not help."""
        keys, lacking = [], None
        for feature in features:
            try:
                keys.append(self.key(feature))
            except Unavailable as failure:
                lacking = lacking or failure
        if lacking:
            raise lacking
        return keys

    def missing(self, groups: Iterable[Iterable[Feature]]) -> list[Feature]:
        """What must be computed for each group of features that can have a value, inputs first."""
        found: dict[Feature, None] = {}

        def visit(feature: Feature) -> None:
            if feature in found or isinstance(feature, Source) or not self._possible([feature]):
                return
            if isinstance(feature, Maybe):
                visit(feature.feature)
            elif self._lookup(self.key(feature)) is None:
                for child in feature.inputs(self._options):
                    visit(child)
                found[feature] = None

        for group in map(tuple, groups):
            for feature in group if self._possible(group) else ():
                visit(feature)
        return list(found)

    def stream(
        self, groups: Iterable[Iterable[Feature]], batch_size: int | None, progress: Callable[[float], None]
    ) -> None:
        missing: list[Streamed] = [f for f in self.missing(groups) if isinstance(f, Streamed)]
        if missing:
            known = {f: self._outcome(f) for f in self._stream_inputs(missing) if f not in missing}
            for feature, outcome in Pass(self.pair, missing, known).run(batch_size, progress).items():
                self.keep(feature, outcome)

    def keep(self, feature: Feature, outcome: Outcome) -> None:
        key = self.key(feature)
        self._outcomes[key] = outcome
        if isinstance(outcome, Unmeasurable):
            self.pair.store.put(key, {_REASON: np.array(str(outcome))})
        elif isinstance(outcome, dict):
            self.pair.store.put(key, outcome)

    def _stream_inputs(self, features: Iterable[Feature]) -> Iterator[Feature]:
        for feature in features:
            yield from (f.feature if isinstance(f, Maybe) else f for f in feature.inputs(self._options))

    def _outcome(self, feature: Feature) -> Outcome:
        try:
            return self.value(feature)
        except NoValue as failure:
            return failure

    def _possible(self, features: Iterable[Feature]) -> bool:
        try:
            self.keys(features)
        except NoValue:
            return False
        return True

    def _lookup(self, key: str) -> Outcome | None:
        if key not in self._outcomes:
            kept = self.pair.store.get(key)
            self._outcomes[key] = Unmeasurable(str(kept[_REASON])) if kept and _REASON in kept else kept
        return self._outcomes[key]

    def _compute(self, feature: Feature) -> Outcome:
        try:
            inputs = self.values(feature.inputs(self._options))
            if isinstance(feature, CorpusFeature):
                return feature.compute_many(self._context, [inputs])[0]
            return feature.compute(self._context, *inputs)
        except NoValue as failure:
            return failure

    def _new_key(self, feature: Feature) -> str:
        if isinstance(feature, Source):
            self._sources[feature] = supply(feature, self.pair, self._verdict)
            return self._sources[feature].key
        if isinstance(feature, Maybe):
            try:
                return self.key(feature.feature)
            except Unmeasurable:
                return "none"
        pictures = self._pictures(feature)
        inputs = self.keys(feature.inputs(self._options))
        weights = [self._context.runtime.weights.checksum(name) for name in feature.weights(self._options)]
        settings = [graph.setting(self._options, name) for name in feature.settings(self._options)]
        fields = [value for value in astuple(feature) if value not in (REFERENCE, GENERATED)]
        kind = f"{type(feature).__module__}.{type(feature).__qualname__}"
        return digest_of(kind, feature.version, fields, settings, weights, pictures, inputs)

    def _pictures(self, feature: Feature) -> tuple[Any, ...]:
        """The frames that it reads, by content: a clip has the same keys on either side."""
        if isinstance(feature, FrameFeature):
            return (self._clip_key(feature.side),)
        if not isinstance(feature, PairFeature):
            return ()
        if reason := self.pair.out_of_step or self._verdict.unpaired:
            raise Unmeasurable(reason)
        keys = self._clip_key(REFERENCE), self._clip_key(GENERATED)
        if not same_shape(*(opened.aspect for opened in self.pair.clips.values())):
            raise Unmeasurable("the two pictures differ in shape")
        return (*keys, self._options.shift)

    def _clip_key(self, side: Side) -> str:
        if side not in self.pair.clips:
            raise Unmeasurable(self.pair.out_of_step)
        if not self.pair.pictured(side):
            raise Unmeasurable(f"the {side} clip has no picture")
        return self.pair.clips[side].key


def _raised(outcome: Any) -> Any:
    if isinstance(outcome, NoValue):
        raise type(outcome)(*outcome.args)
    return outcome
