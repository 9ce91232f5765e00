"""Whether a run is self-driven or one-shot, from the first seconds of a few of its clips."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.errors import Unreadable
from tfgeval.features.base import GENERATED, REFERENCE
from tfgeval.files import digest_of
from tfgeval.inspection import framing, motion
from tfgeval.inspection.context import Context
from tfgeval.inspection.copies import is_still
from tfgeval.inspection.pair import ClipPair, OpenClip
from tfgeval.inspection.sounds import given_track, sounds_key, speech_of
from tfgeval.inspection.strips import Strip, lined_up
from tfgeval.inspection.thumbnails import Thumbnails
from tfgeval.media.likeness import Speech
from tfgeval.media.pairing import Clocks
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.notices import Notice
from tfgeval.runs.model import Item
from tfgeval.store import Store

VERSION = 3
SELF_DRIVEN, ONE_SHOT = "self-driven", "one-shot"
CLIPS = 7
LEAD = 2
"""Clips by which one task must be ahead for the rest to be skipped."""
LENGTH_SLACK_SECONDS = 1.0
FRAMED_ALIKE = 0.8
"""A likeness that only a slight crop keeps, under which the motion still lines up."""


def find_task(items: Sequence[Item], context: Context, store: Store) -> Notice | None:
    """The notice `task_found` if the run is one-shot. With a tie, or no sign at all, it is self-driven."""
    items = [item for item in items if item.reference]
    places = np.linspace(0, len(items) - 1, min(CLIPS, len(items))).round().astype(int).tolist()
    waiting = [items[place] for place in places[::3] + places[1::3] + places[2::3]]
    votes: Counter[str | None] = Counter()
    while waiting and abs(votes[ONE_SHOT] - votes[SELF_DRIVEN]) < min(LEAD, len(waiting) + 1):
        votes[_vote(waiting.pop(0), context, store)] += 1
    if votes[ONE_SHOT] <= votes[SELF_DRIVEN]:
        return None
    if all(item.reference and item.reference.is_photo for item in items):
        message = "The task is one-shot, since each reference is a photo."
    else:
        message = (
            "The task is one-shot, since the clips do not move as their references do. No metric compares "
            "them frame by frame. Pass --task self-driven to insist on that."
        )
    return Notice(code="task_found", message=message)


def _vote(item: Item, context: Context, store: Store) -> str | None:
    try:
        pair = ClipPair(item, context, store, choose_face=False)
        if pair.from_photo:
            return ONE_SHOT
        if not (pair.pictured(GENERATED) and pair.pictured(REFERENCE)):
            return None
        key = digest_of("task", VERSION, [opened.key for opened in pair.clips.values()], sounds_key(pair))
        return str(store.fetch(key, lambda: {"task": np.array(_from_opening(pair) or "")})["task"]) or None
    except Unreadable:  # it is reported in its own turn
        return None


def _from_opening(pair: ClipPair) -> str | None:
    """One second settles most self-driven clips. The others take four."""
    clocks, sides = pair.clocks, (pair.clips[REFERENCE], pair.clips[GENERATED])
    tick = _step(clocks) * clocks.tick
    if min(opened.seconds for opened in sides) < (motion.FEWEST_FRAMES - 0.5) * tick:
        return None
    first = [_opening(opened, motion.FEWEST_FRAMES * tick, pair.store) for opened in sides]
    real, made = _paced(first[0], first[1], clocks)
    if len(made) >= motion.FEWEST_FRAMES and motion.surely_follows(real, made):
        return SELF_DRIVEN
    reference, generated = (_opening(opened, motion.FRAMES * tick, pair.store) for opened in sides)
    return task_of(pair, reference, generated, cache(partial(speech_of, pair, given_track(pair))))


def _opening(opened: OpenClip, seconds: float, store: Store) -> Strip:
    """It is kept, since the next system has the same reference."""

    def read() -> Arrays:
        strip = Strip.opening(opened, seconds)
        return {"grey": strip.grey, "time": strip.time}

    return Strip.of(
        opened, **store.fetch(digest_of("opening", Thumbnails.version, opened.key, seconds), read)
    )


def task_of(pair: ClipPair, reference: Strip, generated: Strip, speech: Callable[[], Speech]) -> str | None:
    """What the first four seconds of one clip show. None where they show neither task."""
    real, made = _paced(reference, generated, pair.clocks)
    if len(made) < motion.FEWEST_FRAMES:
        return None
    if is_still(real):
        return ONE_SHOT if _animates(real, made) else None
    if motion.follows(real, made):
        return SELF_DRIVEN
    likeness = framing.likeness(*(grey[framing.spread(len(grey))].mean(axis=0) for grey in (real, made)))
    if np.isnan(likeness):
        return None
    if likeness < FRAMED_ALIKE and motion.follows_elsewhere(real, made):
        return SELF_DRIVEN
    if speech() != "unknown":
        return ONE_SHOT if speech() == "same" else None
    # Without sound it may also be the wrong reference, or one part of a longer one.
    lengths = [opened.seconds for opened in pair.clips.values()]
    alike = likeness > framing.UNLIKE and framing.same_shape(reference.aspect, generated.aspect)
    return ONE_SHOT if alike and abs(lengths[0] - lengths[1]) < LENGTH_SLACK_SECONDS else None


def _animates(still: Array, made: Array) -> bool:
    """Whether a photo that was saved as a video has come to life."""
    return not is_still(made) and framing.likeness(still[0], made[0]) > framing.UNLIKE


def _step(clocks: Clocks) -> int:
    return max(1, round(1 / DEFAULT_RATE / clocks.tick))


def _paced(reference: Strip, generated: Strip, clocks: Clocks) -> tuple[Array, Array]:
    """The first thumbnails of both, at about 25 frames a second."""
    real, made = lined_up(reference.at(clocks), generated.at(clocks), clocks.shift)
    return real[:: _step(clocks)][: motion.FRAMES], made[:: _step(clocks)][: motion.FRAMES]
