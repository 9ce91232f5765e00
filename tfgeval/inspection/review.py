"""Looking at a pair of clips: the verdict on them, from the cache or from their thumbnails."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.features.base import GENERATED, REFERENCE, Feature
from tfgeval.files import digest_of
from tfgeval.inspection.pair import ClipPair
from tfgeval.inspection.sounds import report_sounds, sounds_key
from tfgeval.inspection.strips import Strip
from tfgeval.inspection.task import ONE_SHOT, SELF_DRIVEN
from tfgeval.inspection.thumbnails import Thumbnails, cells_for
from tfgeval.inspection.verdict import VERSION, Verdict, judge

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
    _report_other_task(pair, verdict.task)
    return verdict


def _report_other_task(pair: ClipPair, task: str | None) -> None:
    options = pair.context.options
    if task == ONE_SHOT and options.task == SELF_DRIVEN and not options.task_stated:
        found = "does not move as its reference does, as from a one-shot system"
    elif task == SELF_DRIVEN and options.task == ONE_SHOT:
        found = "follows its reference's motion, as from a self-driven system"
    else:
        return
    pair.notice("mixed_tasks", f"{pair.item.name} {found}, but the run is {options.task}. Score it apart.")


def _key(pair: ClipPair) -> str:
    pictures = [opened.key for opened in pair.clips.values() if opened.has_picture]
    options = pair.context.options
    task = options.task, options.task_stated, pair.from_photo
    return digest_of("verdict", VERSION, options.shift, task, pictures, sounds_key(pair))


def _judge(pair: ClipPair, extract: Extract) -> Verdict:
    sides = [side for side in pair.clips if pair.pictured(side)]
    cells = cells_for(max(pair.clips[side].probe.frames for side in sides))
    thumbnails = zip(sides, extract([Thumbnails(side, cells) for side in sides]), strict=True)
    strips = {side: Strip.of(pair.clips[side], found.value, found.time) for side, found in thumbnails}
    return judge(pair, strips[GENERATED], strips.get(REFERENCE))
