"""What follows from features' declarations alone: their weights, their signature, their use of a reference."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfgeval.engine.material import READING_VERSION
from tfgeval.features.base import GENERATED, REFERENCE, Feature, FrameFeature, Maybe, PairFeature
from tfgeval.features.sources import MeshFile, SamePerformance, Source
from tfgeval.files import file_digest
from tfgeval.metrics.base import Metric
from tfgeval.networks.weights import Weights
from tfgeval.options import Options

_CHOICES_OF_DATA = ("face", "reference_matrix")
"""Options that change what is scored in the reference, so that runs which differ in them are not comparable."""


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


def computable(feature: Feature, options: Options, reference: bool, pictures: bool) -> bool:
    """Whether a run with or without references and pictures could have the feature at all."""
    if isinstance(feature, Maybe):
        return True
    if isinstance(feature, PairFeature | SamePerformance) and not (
        reference and options.task == "self-driven"
    ):
        return False
    if isinstance(feature, FrameFeature | PairFeature if not pictures else MeshFile):
        return False
    if getattr(feature, "side", None) == REFERENCE and not reference:
        return False
    return all(computable(child, options, reference, pictures) for child in feature.inputs(options))


def wanted_weights(
    features: Iterable[Feature], options: Options, reference: bool, pictures: bool
) -> Iterator[str]:
    """The weights that such a run would load, so that no other is downloaded."""
    features = list(features)
    if all(computable(feature, options, reference, pictures) for feature in features):
        for feature in features:
            yield from feature.weights(options)
            yield from wanted_weights(children(feature, options), options, reference, pictures)
