"""The clips that stand out: unfit to train on, or made so badly that a mean would hide it.

The limits were set on real clips, and `benchmarks/clip_problems.py` checks them on other speakers.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tfgeval.results.loading import has_value
from tfgeval.results.model import ClipResult, Result
from tfgeval.stats.comparability import GRAVE, OUT_OF_SYNC_MS
from tfgeval.stats.coverage import LOST_CLIP

LEAST_FIT = 0.2, 0.26
"""For `sync_corr`: a part that stays, and one that like chance falls with the root of the seconds."""
LEAST_FACE_SIZE = 80
LEAST_SHARPNESS = 35
LEAST_FACE_COVERAGE = 0.9

_NOTICED = {*LOST_CLIP, *GRAVE, "av_drift"}


class Problem(NamedTuple):
    code: str
    evidence: str = ""


def problems(result: Result) -> dict[str, list[Problem]]:
    """By clip, for those that have any. A clip is judged only by the metrics that were scored."""
    found = {name: list(_measured(clip)) for name, clip in result.clips.items()}
    for name in _unheard(result):
        found[name].append(Problem("sync_not_measured"))
    for clip, code in dict.fromkeys((notice.clip, notice.code) for notice in result.notices):
        if clip and code in _NOTICED:
            found.setdefault(clip, []).append(Problem(code))
    return {clip: own for clip, own in found.items() if own}


def _measured(clip: ClipResult) -> Iterator[Problem]:
    values = {name: value for name, value in clip.metrics.items() if value is not None}
    if abs(offset := values.get("av_offset", 0)) > OUT_OF_SYNC_MS:
        yield Problem("out_of_sync", f"sound {abs(offset):.0f} ms {'late' if offset > 0 else 'early'}")
    if (fit := values.get("sync_corr")) is not None and fit < _least_fit(clip):
        yield Problem("sound_does_not_fit", f"sync_corr {fit:.2f}")
    if (size := values.get("face_size")) is not None and size < LEAST_FACE_SIZE:
        yield Problem("tiny_face", f"{size:.0f} px")
    if (sharpness := values.get("face_sharpness")) is not None and sharpness < LEAST_SHARPNESS:
        yield Problem("blurred_face", f"face_sharpness {sharpness:.0f}")
    if (share := values.get("face_coverage")) is not None and share < LEAST_FACE_COVERAGE:
        yield Problem("face_missing", f"found in {share:.0%} of frames")


def _unheard(result: Result) -> list[str]:
    """The clips without speech or without lips, in a run whose other clips have both."""
    lacking = [name for name, clip in result.clips.items() if "sync_corr" in clip.reasons]
    return lacking if has_value(result, "sync_corr") else []


def _least_fit(clip: ClipResult) -> float:
    rate = clip.generated and clip.generated.rate
    return LEAST_FIT[0] + LEAST_FIT[1] * (max(clip.frames, 1) / (rate or 25)) ** -0.5
