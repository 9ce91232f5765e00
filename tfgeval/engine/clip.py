"""All the work on one clip: inspect it, stream it once, and measure it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tfgeval.engine import graph
from tfgeval.engine.attempt import attempt
from tfgeval.engine.resolve import Resolver
from tfgeval.errors import Unreadable
from tfgeval.features.base import GENERATED, REFERENCE, Feature, FrameFeature
from tfgeval.features.facts import Missing, Side
from tfgeval.inspection.contents import Contents
from tfgeval.inspection.context import Context
from tfgeval.inspection.pair import ClipPair
from tfgeval.inspection.review import review
from tfgeval.inspection.sounds import sound_track
from tfgeval.inspection.verdict import Verdict
from tfgeval.metrics.base import Metric, Rows
from tfgeval.notices import Notice
from tfgeval.options import Options
from tfgeval.results.model import ClipResult, Media
from tfgeval.runs.model import Item
from tfgeval.store import Store


@dataclass
class ScoredClip:
    """It holds no pixels."""

    name: str
    notices: list[Notice]
    about: ClipResult | None = None
    """Without its metrics. None for a clip that could not be read."""
    measured: dict[str, Any] = field(default_factory=dict)
    """By metric: `Rows`, a record to be pooled, or `Missing`."""
    on_reference: dict[str, Any] = field(default_factory=dict)
    device: str | None = None
    """Where its worker has run networks."""

    @classmethod
    def unreadable(cls, name: str, message: str) -> "ScoredClip":
        return cls(name, [Notice(code="unreadable", clip=name, message=message)])


def input_groups(metrics: Sequence[Metric], options: Options) -> list[tuple[Feature, ...]]:
    own = [metric.inputs for metric in metrics]
    beside = [graph.on_reference(metric.inputs) for metric in metrics if metric.beside_reference]
    return [graph.configured(group, options) for group in own + beside]


def score_clip(
    item: Item,
    metrics: Sequence[Metric],
    context: Context,
    store: Store,
    batch_size: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> ScoredClip:
    """With no metrics, this is the whole of `check`."""
    groups = input_groups(metrics, context.options)

    def extract(features: Sequence[Feature]) -> list[Any]:
        resolver.stream([*groups, features], batch_size, progress)
        return [resolver.value(feature) for feature in features]

    try:
        pair = ClipPair(item, context, store, choose_face=not metrics or _look_at_faces(groups, context))
        resolver = Resolver(pair)
        verdict = review(pair, extract)
        resolver.apply(verdict)
        noticing = resolver.noticing(groups)
        resolver.stream([*groups, *zip(noticing)], batch_size, progress)
    except Unreadable as error:
        return ScoredClip.unreadable(item.name, str(error))
    scored = ScoredClip(item.name, pair.notices, _about(pair, verdict))
    for feature in noticing:
        if not isinstance(value := resolver.value(feature), Missing):
            scored.notices += [one.model_copy(update={"clip": item.name}) for one in feature.notices(value)]
    for metric in metrics:
        scored.measured[metric.name] = _measure(metric, metric.inputs, resolver)
        if metric.beside_reference and REFERENCE in pair.clips and not verdict.still_reference:
            scored.on_reference[metric.name] = _measure(metric, graph.on_reference(metric.inputs), resolver)
    scored.device = context.runtime.device_label
    scored.notices += context.runtime.notices
    if store.failure:
        message = f"The cache could not be written ({store.failure}). "
        message += "Point TFGEVAL_CACHE at a folder with room."
        scored.notices.append(Notice(code="cache_failed", message=message))
    return scored


def _look_at_faces(groups: Sequence[Sequence[Feature]], context: Context) -> bool:
    features = graph.closure((feature for group in groups for feature in group), context.options)
    return any(isinstance(feature, FrameFeature) and feature.one_face for feature in features)


def _measure(metric: Metric, inputs: tuple[Feature, ...], resolver: Resolver) -> Any:
    values = resolver.values(graph.configured(inputs, resolver.pair.context.options))
    if isinstance(values, Missing):
        return values

    def measure() -> Any:
        measured = metric.measure(*values)
        if not (metric.pool or isinstance(measured, Rows)):
            raise TypeError(f"`measure` must return Rows, not {type(measured).__name__}")
        return measured

    return attempt(metric, measure)


def _about(pair: ClipPair, verdict: Verdict) -> ClipResult:
    sound = sound_track(pair, GENERATED)
    return ClipResult(
        frames=verdict.generated_frames if verdict.unpaired or not verdict.pairs else verdict.pairs,
        group=pair.item.group,
        generated=_media(pair, GENERATED, verdict.generated_frames),
        reference=_media(pair, REFERENCE, verdict.reference_frames) if REFERENCE in pair.clips else None,
        sound=valid_text(sound.path.as_posix()) if sound else None,
        sound_seconds=Contents(pair).sound_seconds(GENERATED, own=False) if pair.item.audio else None,
    )


def _media(pair: ClipPair, side: Side, frames: int) -> Media:
    opened = pair.clips[side]
    media = Media(path=valid_text(opened.clip.path.as_posix()), digest=opened.clip.digest)
    if opened.has_picture:
        media.frames, media.size = frames or None, opened.size
        media.rate = opened.probe.rate or opened.view.rate
        media.matrix, media.matrix_from = opened.view.matrix, opened.matrix_from
    else:
        media.seconds = Contents(pair).seconds(side)
    return media


def valid_text(text: str) -> str:
    """A path need not be valid Unicode, but JSON must be."""
    return text.encode(errors="backslashreplace").decode()
