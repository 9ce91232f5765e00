"""What follows from the declarations of features alone: their weights, signature and needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfgeval.features.base import GENERATED, REFERENCE, Feature, FrameFeature, Maybe, PairFeature
from tfgeval.features.inputs import MeshFile, NoTranscript, SamePerformance, Source, Transcript
from tfgeval.files import file_digest
from tfgeval.inspection.pair import READING_VERSION
from tfgeval.metrics.base import Metric
from tfgeval.networks.weights import Weights
from tfgeval.options import Options

_CHOICES_OF_DATA = ("face", "reference_matrix")
"""Options that change the reference, so that runs which differ in them are not comparable."""


def children(feature: Feature, options: Options) -> tuple[Feature, ...]:
    return (feature.feature,) if isinstance(feature, Maybe) else feature.inputs(options)


def closure(features: Iterable[Feature], options: Options) -> list[Feature]:
    """The features and all that they are made from, inputs first."""
    found: dict[Feature, None] = {}

    def visit(feature: Feature) -> None:
        if feature not in found:
            for child in children(feature, options):
                visit(child)
            found[feature] = None

    for feature in features:
        visit(feature)
    return list(found)


def setting(options: Options, name: str) -> Any:
    value = getattr(options, name)
    if isinstance(value, Path):
        return file_digest(value)[:16] if value.is_file() else str(value)
    return value


def signature(metric: Metric, options: Options, weights: Weights) -> str:
    """Everything that defines the number, such as `lpips|v1|read1+lpips1|alexnet=7be5be7911`."""
    features = [f for f in closure(metric.inputs, options) if not isinstance(f, Maybe | Source)]
    parts = sorted({f"{type(feature).__name__.lower()}{feature.version}" for feature in features})
    names = {name for feature in features for name in feature.settings(options)}
    if not metric.per_run:
        names |= set(_CHOICES_OF_DATA)
        parts.insert(0, f"read{READING_VERSION}")
    settings = [
        f"{name}={setting(options, name)}" for name in sorted(names) if getattr(options, name) is not None
    ]
    used = sorted({name for feature in features for name in feature.weights(options)})
    fields = [metric.name, f"v{metric.version}", "+".join(parts), *settings]
    return "|".join(filter(None, fields + [f"{name}={weights.identity(name)}" for name in used]))


def on_reference(features: Iterable[Feature]) -> tuple[Feature, ...]:
    """The same inputs, turned to the real video."""

    def turned(feature: Any) -> Feature:
        if isinstance(feature, Maybe):
            return Maybe(turned(feature.feature))
        return replace(feature, side=REFERENCE) if getattr(feature, "side", None) == GENERATED else feature

    return tuple(map(turned, features))


@dataclass(frozen=True)
class Holdings:
    """What any clip of a run has."""

    reference: bool = True
    pictures: bool = True
    transcripts: bool = True
    untranscribed: bool = True

    def allow(self, feature: Feature, options: Options) -> bool:
        """Whether the run could have the feature at all."""
        in_step = self.reference and options.task == "self-driven"
        lacking = (
            isinstance(feature, PairFeature | SamePerformance) and not in_step,
            isinstance(feature, MeshFile if self.pictures else FrameFeature | PairFeature),
            isinstance(feature, Transcript) and not self.transcripts,
            isinstance(feature, NoTranscript) and not self.untranscribed,
            getattr(feature, "side", None) == REFERENCE and not self.reference,
        )
        return not any(lacking) and all(self.allow(child, options) for child in feature.inputs(options))

    def weights(self, features: Sequence[Feature], options: Options) -> Iterator[str]:
        """The weights that the run would load, so that no other is downloaded."""
        if all(self.allow(feature, options) for feature in features):
            for feature in features:
                yield from feature.weights(options)
                yield from self.weights(children(feature, options), options)
