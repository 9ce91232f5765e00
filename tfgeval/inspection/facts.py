"""Which facts do not hold of a pair of clips, and why. Each step of knowledge only adds to the last."""

from collections.abc import Iterator

from tfgeval.features.facts import (
    GENERATED,
    REFERENCE,
    SAME_FRAMES,
    SAME_FRAMING,
    SAME_SPEECH,
    SAME_WORDS,
    Fact,
    has_clip,
    has_mesh,
    has_pictures,
    has_words,
)
from tfgeval.inspection.framing import same_shape
from tfgeval.inspection.pair import NO_REFERENCE, ClipPair, frames_differ, speech_differs
from tfgeval.inspection.verdict import Verdict
from tfgeval.options import Options
from tfgeval.runs.listing import MESH, SOUNDS, TABLE
from tfgeval.runs.model import Item

Lacking = dict[Fact, str]
"""The reason for each fact that does not hold."""
_Finding = tuple[Fact, str | None]

_NO_TRANSCRIPT = "it needs a transcript in text/"


def lacking_by_name(item: Item, options: Options) -> Lacking:
    """What shows before a file is opened."""
    return _first_reasons(_by_name(item, options))


def lacking(pair: ClipPair, verdict: Verdict) -> Lacking:
    """All that is known once the clips are open, and with a `verdict` once they have been looked at."""
    return _first_reasons(_by_name(pair.item, pair.context.options), _by_content(pair, verdict))


def _first_reasons(*steps: Iterator[_Finding]) -> Lacking:
    found: Lacking = {}
    for step in steps:
        for fact, reason in step:
            if reason:
                found.setdefault(fact, reason)
    if SAME_SPEECH in found:  # the transcript is the generated clip's
        found.setdefault(has_words(REFERENCE), _NO_TRANSCRIPT)
    return found


def _by_name(item: Item, options: Options) -> Iterator[_Finding]:
    for side, clip in ((GENERATED, item.generated), (REFERENCE, item.reference)):
        if clip is None:
            needs = has_clip(side), has_pictures(side), SAME_SPEECH, SAME_FRAMES
            yield from ((fact, NO_REFERENCE) for fact in needs)
            continue
        suffix = "" if clip.path.is_dir() else clip.path.suffix.lower()
        if suffix in (MESH, TABLE, *SOUNDS):
            yield has_pictures(side), f"the {side} clip has no picture"
        if suffix != MESH:
            yield has_mesh(side), "it needs a mesh sequence (.npy)"
        if not item.text:
            yield has_words(side), _NO_TRANSCRIPT
    yield SAME_FRAMES, frames_differ(options.task)
    yield SAME_SPEECH, speech_differs(options.task)
    if options.task == "cross-driven":
        yield SAME_WORDS, "in a cross-driven run the reference speaks other words"


def _by_content(pair: ClipPair, verdict: Verdict) -> Iterator[_Finding]:
    for side in pair.clips:
        if not pair.pictured(side):
            yield has_pictures(side), f"the {side} clip has no picture"
    yield SAME_SPEECH, pair.other_speech or verdict.other_speech
    yield SAME_FRAMING, verdict.unlike
    yield SAME_FRAMES, pair.out_of_step or verdict.unpaired
    if pair.pictured(REFERENCE) and pair.pictured(GENERATED):
        aspects = (opened.aspect for opened in pair.clips.values())
        yield SAME_FRAMES, None if same_shape(*aspects) else "the two pictures differ in shape"
