"""Looking at a pair of clips: the verdict on them, from the cache or from their thumbnails."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.features.base import GENERATED, REFERENCE, Feature, Timed
from tfgeval.files import digest_of
from tfgeval.inspection.pair import ClipPair, OpenClip
from tfgeval.inspection.sounds import own_track, report_sounds, speech_of
from tfgeval.inspection.thumbnails import Thumbnails
from tfgeval.inspection.verdict import VERSION, Strip, Verdict, judge

Extract = Callable[[Sequence[Feature]], Sequence[Any]]
"""Gives the values of frame features, from the one pass that serves the metrics too."""


def review(pair: ClipPair, extract: Extract) -> Verdict:
    """Its findings also become notices of the pair."""
    report_sounds(pair)
    if not pair.pictured(GENERATED):
        return Verdict()

    def judged() -> Arrays:
        return {"json": np.array(_judge(pair, extract).model_dump_json())}

    verdict = Verdict.model_validate_json(str(pair.store.fetch(_key(pair), judged)["json"]))
    for code, message in verdict.findings:
        pair.notice(code, message)
    return verdict


def _insisted(pair: ClipPair) -> bool:
    return "task" in pair.context.options.model_fields_set


def _key(pair: ClipPair) -> str:
    pictures = [opened.key for opened in pair.clips.values() if opened.has_picture]
    sound = pair.item.reference_audio
    heard = sound and sound.key, pair.context.options.sound_track
    return digest_of(
        "verdict", VERSION, pair.clocks.shift, pair.out_of_step, _insisted(pair), pictures, heard
    )


def _judge(pair: ClipPair, extract: Extract) -> Verdict:
    sides = [side for side in pair.clips if pair.pictured(side)]
    thumbnails = extract([Thumbnails(side) for side in sides])
    strips = {side: _strip(pair.clips[side], found) for side, found in zip(sides, thumbnails, strict=True)}
    return judge(
        strips[GENERATED],
        strips.get(REFERENCE),
        pair.clocks,
        in_step=not pair.out_of_step,
        speech=lambda: "same" if _insisted(pair) else speech_of(pair, own_track(pair, GENERATED)),
    )


def _strip(opened: OpenClip, thumbnails: Timed) -> Strip:
    held = opened.clip.stills is None
    return Strip(thumbnails.value, thumbnails.time, opened.tick, opened.aspect, held=held)
