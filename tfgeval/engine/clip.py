"""All the work on one clip: inspect it, stream it once, and measure it."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.engine import graph
from tfgeval.engine.resolve import Resolver
from tfgeval.errors import NoValue, Unreadable
from tfgeval.features.base import GENERATED, REFERENCE, Context, Feature, Side
from tfgeval.files import digest_of, file_digest
from tfgeval.inspection import verdict as verdicts
from tfgeval.inspection.pair import ClipPair, OpenClip
from tfgeval.inspection.sounds import own_track, sound_track
from tfgeval.inspection.thumbnails import Thumbnails
from tfgeval.inspection.verdict import Strip, Verdict, judge
from tfgeval.media.likeness import Speech, Voiceprints, compare_speech
from tfgeval.metrics.base import Metric, Rows
from tfgeval.notices import Notice
from tfgeval.runs.model import Item, SoundFile
from tfgeval.store import Store

Measured = Rows | Arrays | str
"""What a metric's `measure` gave, or the reason why it gave nothing."""


@dataclass
class ClipOutcome:
    name: str
    notices: list[Notice]
    clips: dict[Side, OpenClip] = field(default_factory=dict)
    """Empty for a clip that could not be read."""
    verdict: Verdict = field(default_factory=Verdict)
    sound: SoundFile | None = None
    measured: dict[str, Measured] = field(default_factory=dict)
    on_reference: dict[str, Measured] = field(default_factory=dict)
    cache_failure: str | None = None


def input_groups(metrics: Sequence[Metric]) -> list[tuple[Feature, ...]]:
    beside = [graph.on_reference(metric.inputs) for metric in metrics if metric.beside_reference]
    return [metric.inputs for metric in metrics] + beside


def score_clip(
    item: Item,
    metrics: Sequence[Metric],
    context: Context,
    store: Store,
    batch_size: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> ClipOutcome:
    """With no metrics, this is the whole of `check`."""
    gc.collect(1)  # kept failures tie the last clip's arrays into cycles, and the collector counts no bytes
    try:
        resolver = Resolver(pair := ClipPair(item, context, store))
        verdict = _inspect_and_stream(resolver, input_groups(metrics), batch_size, progress)
    except Unreadable as error:
        return ClipOutcome(item.name, [Notice(code="unreadable", clip=item.name, message=str(error))])
    outcome = ClipOutcome(item.name, pair.notices, pair.clips, verdict, sound_track(pair, GENERATED))
    for code, message in verdict.findings:
        pair.notice(code, message)
    if outcome.sound and pair.pictured(GENERATED) and not own_track(pair, GENERATED):
        start = f", from {outcome.sound.start:.2f} s" if outcome.sound.start else ""
        pair.notice(
            "audio_borrowed", f"The clip is silent; its sound is taken from {outcome.sound.path}{start}."
        )
    for metric in metrics:
        outcome.measured[metric.name] = measured = _measure(metric, metric.inputs, resolver)
        if isinstance(measured, Rows):
            outcome.notices += [notice.model_copy(update={"clip": item.name}) for notice in measured.notices]
        if metric.beside_reference and REFERENCE in pair.clips:
            outcome.on_reference[metric.name] = _measure(metric, graph.on_reference(metric.inputs), resolver)
    outcome.cache_failure = store.failure
    return outcome


def _measure(metric: Metric, inputs: tuple[Feature, ...], resolver: Resolver) -> Measured:
    try:
        return metric.measure(*resolver.values(inputs))
    except NoValue as failure:
        return str(failure)


def _inspect_and_stream(
    resolver: Resolver,
    groups: list[tuple[Feature, ...]],
    batch_size: int | None,
    progress: Callable[[float], None],
) -> Verdict:
    pair = resolver.pair
    if not pair.pictured(GENERATED):
        resolver.stream(groups, batch_size, progress)
        return Verdict()
    sides = [side for side in pair.clips if pair.pictured(side)]
    insisted = "task" in pair.context.options.model_fields_set
    facts: tuple[object, ...] = (
        pair.clocks.shift,
        pair.out_of_step,
        insisted,
        *(pair.clips[side].key for side in sides),
    )
    if sound := pair.item.reference_audio:
        facts += (file_digest(sound.path), sound.start)

    def inspect() -> Arrays:
        resolver.stream([*groups, *([Thumbnails(side)] for side in sides)], batch_size, progress)
        strips = {side: _strip(pair.clips[side], resolver.value(Thumbnails(side))) for side in sides}
        found = judge(
            strips[GENERATED],
            strips.get(REFERENCE),
            pair.clocks,
            in_step=not pair.out_of_step,
            speech=lambda: "same" if insisted else _speech(pair),
        )
        return {"json": np.array(found.model_dump_json())}

    kept = pair.store.fetch(digest_of("verdict", verdicts.VERSION, facts), inspect)
    resolver.apply(verdict := Verdict.model_validate_json(str(kept["json"])))
    resolver.stream(groups, batch_size, progress)
    return verdict


def _strip(opened: OpenClip, thumbnails: Any) -> Strip:
    return Strip(
        thumbnails["grey"], thumbnails["time"], opened.tick, opened.aspect, held=opened.clip.stills is None
    )


def _speech(pair: ClipPair) -> Speech:
    made, real = own_track(pair, GENERATED), own_track(pair, REFERENCE)
    if made is None or real is None:
        return "same"
    prints, real = Voiceprints(pair.store), replace(real, start=real.start + pair.clocks.lead)
    return compare_speech(prints.of(made.path), prints.of(real.path, real.start))
