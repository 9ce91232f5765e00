"""One clip's features: from memory, from the cache, from the single pass, or computed from their inputs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.engine import graph
from tfgeval.engine.attempt import attempt
from tfgeval.engine.set_aside import ArraysAside, is_large
from tfgeval.engine.stream import Pass, Streamed
from tfgeval.features.base import CorpusFeature, Feature, FrameFeature, Maybe, PairFeature
from tfgeval.features.facts import Missing
from tfgeval.features.inputs import ClipInput, Content
from tfgeval.files import digest_of
from tfgeval.inspection.contents import Contents
from tfgeval.inspection.facts import lacking
from tfgeval.inspection.pair import ClipPair
from tfgeval.inspection.verdict import Verdict
from tfgeval.records import as_arrays, from_arrays

_REASON = "reason"


class Resolver:
    """It takes features that are configured."""

    def __init__(self, pair: ClipPair) -> None:
        self.pair = pair
        self._runtime, self._options = pair.context.runtime, pair.context.options
        self._lacking = lacking(pair, Verdict())
        self._keys: dict[Feature, str | Missing] = {}
        self._contents: dict[Feature, Content | Missing] = {}
        self._found: dict[str, Arrays | Missing | None] = {}
        self._large: ArraysAside[str] = ArraysAside()

    def apply(self, verdict: Verdict) -> None:
        """From now on, what the verdict rules out has no value."""
        if (now := lacking(self.pair, verdict)) != self._lacking:
            self._lacking = now
            self._keys.clear()

    def key(self, feature: Feature) -> str | Missing:
        """The content key, where all that the feature needs is there."""
        if feature not in self._keys:
            self._keys[feature] = self._new_key(feature)
        return self._keys[feature]

    def value(self, feature: Feature) -> Any:
        """Or `Missing`. Frame and pair features must have been through `stream`."""
        if isinstance(feature, Maybe):
            value = self.value(feature.feature)
            return None if isinstance(value, Missing) and value.lasting else value
        if isinstance(feature, ClipInput):
            content = self._content(feature)
            return content if isinstance(content, Missing) else content.load()
        arrays = self._arrays(feature)
        return arrays if isinstance(arrays, Missing) else from_arrays(feature.output, arrays)

    def values(self, features: Sequence[Feature]) -> tuple[Any, ...] | Missing:
        if absent := self._absent(features):
            return absent
        values = []
        for feature in features:
            values.append(self.value(feature))
            if isinstance(values[-1], Missing):
                return values[-1]
        return tuple(values)

    def inputs(self, feature: Feature) -> tuple[Feature, ...]:
        return graph.inputs_of(feature, self._options)

    def uncomputed(self, groups: Iterable[Sequence[Feature]]) -> list[Feature]:
        """What must be computed for each group of features that can have a value, inputs first."""
        found: dict[Feature, None] = {}
        for group in groups:
            if not self._absent(group):
                self._gather(group, found)
        return list(found)

    def noticing(self, groups: Iterable[Sequence[Feature]]) -> list[Feature]:
        """Of the features behind the groups that can have a value, those that may give notices."""
        wanted = [feature for group in groups if not self._absent(group) for feature in group]
        return [f for f in graph.closure(wanted, self._options) if type(f).notices is not Feature.notices]

    def stream(
        self, groups: Iterable[Sequence[Feature]], batch_size: int | None, progress: Callable[[float], None]
    ) -> None:
        """Decode the clips once, for all the frame and pair features that these groups still need."""
        wanted = [feature for feature in self.uncomputed(groups) if isinstance(feature, Streamed)]
        if not wanted:
            return
        given = {f.feature if isinstance(f, Maybe) else f for one in wanted for f in self.inputs(one)}
        known = {feature: self._arrays(feature) for feature in given.difference(wanted)}
        for feature, arrays in Pass(self.pair, wanted, known).run(batch_size, progress):
            self.keep(feature, arrays)

    def keep(self, feature: Feature, arrays: Arrays | Missing) -> None:
        key = self.key(feature)
        assert isinstance(key, str)
        self._hold(key, arrays)
        if not isinstance(arrays, Missing):
            self.pair.store.put(key, arrays)
        elif arrays.lasting:
            self.pair.store.put(key, {_REASON: np.array(arrays.reason)})

    def _gather(self, features: Iterable[Feature], found: dict[Feature, None]) -> None:
        for feature in features:
            key = self.key(feature)
            if feature in found or isinstance(feature, ClipInput) or isinstance(key, Missing):
                continue
            if isinstance(feature, Maybe):
                self._gather(self.inputs(feature), found)
            elif key not in self._large and self._lookup(key) is None:
                self._gather(self.inputs(feature), found)
                found[feature] = None

    def _absent(self, features: Iterable[Feature]) -> Missing | None:
        """What the clip lacks is named before what the machine lacks, since weights would not help."""
        unavailable = None
        for key in map(self.key, features):
            if isinstance(key, Missing):
                if key.lasting:
                    return key
                unavailable = unavailable or key
        return unavailable

    def _arrays(self, feature: Feature) -> Arrays | Missing:
        if isinstance(key := self.key(feature), Missing):
            return key
        if (arrays := self._lookup(key)) is None:
            self.keep(feature, arrays := self._compute(feature))
        return arrays

    def _lookup(self, key: str) -> Arrays | Missing | None:
        if key in self._large:
            return self._large[key]
        if key in self._found:
            return self._found[key]
        kept = self.pair.store.get(key)
        self._hold(key, found := Missing(str(kept[_REASON])) if kept and _REASON in kept else kept)
        return found

    def _hold(self, key: str, arrays: Arrays | Missing | None) -> None:
        """A long clip's meshes and thumbnails take memory only while they are in use."""
        if isinstance(arrays, dict) and is_large(arrays):
            self._large.add(key, arrays)
        else:
            self._found[key] = arrays

    def _compute(self, feature: Feature) -> Arrays | Missing:
        if isinstance(inputs := self.values(self.inputs(feature)), Missing):
            return inputs

        def compute() -> Arrays | Missing:
            if isinstance(feature, CorpusFeature):
                [value] = feature.compute_many(self._runtime, [inputs])
            else:
                value = feature.compute(self._runtime, *inputs)
            return value if isinstance(value, Missing) else as_arrays(value)

        return attempt(feature, compute)

    def _unmet(self, feature: Feature) -> Missing | None:
        return next((Missing(self._lacking[f]) for f in feature.requires() if f in self._lacking), None)

    def _content(self, feature: ClipInput) -> Content | Missing:
        if unmet := self._unmet(feature):
            return unmet
        if feature not in self._contents:
            self._contents[feature] = feature.content(Contents(self.pair))
        return self._contents[feature]

    def _new_key(self, feature: Feature) -> str | Missing:
        if isinstance(feature, Maybe):
            key = self.key(feature.feature)
            return "none" if isinstance(key, Missing) and key.lasting else key
        if isinstance(feature, ClipInput):
            content = self._content(feature)
            return content if isinstance(content, Missing) else content.key
        inputs = self.inputs(feature)
        if absent := self._unmet(feature) or self._absent(inputs):
            return absent
        weights = attempt(feature, lambda: list(map(self._runtime.weights.checksum, feature.weights())))
        if isinstance(weights, Missing):
            return weights
        made_of = weights, sorted(feature.checksums().items()), self._pictures(feature)
        return digest_of(feature.id, feature.version, _parameters(feature), made_of, [*map(self.key, inputs)])

    def _pictures(self, feature: Feature) -> tuple[Any, ...]:
        """The frames that it reads, by content: a clip has the same keys on either side."""
        if isinstance(feature, FrameFeature):
            return (self.pair.clips[feature.side].key,)
        if isinstance(feature, PairFeature):
            return *(opened.key for opened in self.pair.clips.values()), self._options.shift
        return ()


def _parameters(feature: Any) -> list[tuple[str, Any]]:
    names = [field.name for field in fields(feature) if field.name != "side"]
    return [(name, graph.by_content(getattr(feature, name))) for name in names]
