"""What follows from the declarations of features alone: their order, weights and signature."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfgeval.features.base import GENERATED, REFERENCE, Feature, Maybe, option_fields
from tfgeval.features.facts import Fact
from tfgeval.features.inputs import ClipInput
from tfgeval.files import file_digest
from tfgeval.inspection.pair import READING_VERSION
from tfgeval.metrics.base import Metric
from tfgeval.networks.weights import Weights
from tfgeval.options import Options, parse_panel


def configured(features: Iterable[Feature], options: Options) -> tuple[Feature, ...]:
    return tuple(
        Maybe(feature.feature.configured(options))
        if isinstance(feature, Maybe)
        else feature.configured(options)
        for feature in features
    )


def inputs_of(feature: Feature, options: Options) -> tuple[Feature, ...]:
    return (feature.feature,) if isinstance(feature, Maybe) else configured(feature.inputs(), options)


def closure(features: Iterable[Feature], options: Options) -> list[Feature]:
    """The features and all that they are made from, configured, inputs first."""
    found: dict[Feature, None] = {}
    _gather(configured(features, options), options, found)
    return list(found)


def _gather(features: Iterable[Feature], options: Options, found: dict[Feature, None]) -> None:
    for feature in features:
        if feature not in found:
            _gather(inputs_of(feature, options), options, found)
            found[feature] = None


def usable(features: Sequence[Feature], options: Options, lacking: Collection[Fact]) -> Iterator[Feature]:
    """Those of the closure that would be computed for a clip of which the `lacking` facts do not hold."""
    features = configured(features, options)
    if all(_possible(feature, options, lacking) for feature in features):
        for feature in features:
            yield feature
            yield from usable(inputs_of(feature, options), options, lacking)


def _possible(feature: Feature, options: Options, lacking: Collection[Fact]) -> bool:
    if any(fact in lacking for fact in feature.requires()):
        return False
    return all(_possible(given, options, lacking) for given in configured(feature.inputs(), options))


def by_content(value: Any) -> Any:
    """A parameter that names a file counts by what the file holds."""
    if isinstance(value, Path):
        return file_digest(value)[:16] if value.is_file() else str(value)
    return value


def signature(metric: Metric, options: Options, weights: Weights) -> str:
    """Everything that defines the number, such as `lpips|v1|read1+lpips1|alexnet=7be5be7911`."""
    features = [f for f in closure(metric.inputs, options) if not isinstance(f, Maybe | ClipInput)]
    parts = sorted({f"{feature.id}{feature.version}" for feature in features})
    settings = {name: getattr(f, name) for f in features for name in option_fields(f)}
    if not metric.per_run:
        parts.insert(0, f"read{READING_VERSION}")
        settings = _choices_of_data(options) | {k: v for k, v in settings.items() if v is not None}
    files = {name: weights.identity(name) for feature in features for name in feature.weights()}
    files |= {name: value[:10] for feature in features for name, value in feature.checksums().items()}
    stated = [f"{name}={by_content(value)}" for name, value in sorted(settings.items()) if value is not None]
    stated += [f"{name}={checksum}" for name, checksum in sorted(files.items())]
    return "|".join(filter(None, [metric.name, f"v{metric.version}", "+".join(parts), *stated]))


def _choices_of_data(options: Options) -> dict[str, Any]:
    """The options that change which pictures and sounds are scored against which."""
    panel = parse_panel(options.panel)
    return {
        "face": options.face,
        "reference_matrix": options.reference_matrix,
        "sound_track": options.sound_track,
        "shift": options.shift or None,
        "panel": panel and f"{panel[0]}/{panel[1]}{'v' * panel[2]}",
    }


def on_reference(features: Iterable[Any]) -> tuple[Feature, ...]:
    """The same inputs, turned to the real video."""
    turned = []
    for feature in features:
        if isinstance(feature, Maybe):
            turned.append(Maybe(*on_reference([feature.feature])))
        elif getattr(feature, "side", None) == GENERATED:
            turned.append(replace(feature, side=REFERENCE))
        else:
            turned.append(feature)
    return tuple(turned)
