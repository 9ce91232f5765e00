"""Clip by clip: where a regression lies, and damage too gross to need the paired test.

That test asks whether clips get worse in general. It is blind to one ruined clip among good ones, and weak
or absent with one or two clips.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfgeval.results.model import Result
from tfgeval.stats.differences import Difference
from tfgeval.stats.sample import Sample
from tfgeval.stats.student import tails
from tfgeval.stats.system import System

GROSS = 3
"""Tolerances; also standard deviations of a clip's rows."""
FEWEST_ROWS = 10
"""For a clip's rows to show their own scatter."""
POOLED_SHARE = 0.1
"""A clip's own value of a pooled metric can jump, as to another peak. It takes this share of the clips."""
PLAIN_TOLERANCES, PLAIN_RATIO = 5, 20
"""One or two other clips can pass no test. Where they stay within the tolerance, a clip needs none if it
loses this many tolerances, and this many times what they move.
"""
SLACK_FRAMES, SLACK_SECONDS = 5, 0.2


@dataclass(frozen=True)
class ClipChange:
    name: str
    change: float
    loss: float


def clip_changes(found: Difference, any_change: bool, targets: Mapping[str, float]) -> list[ClipChange]:
    """Worst first. With `any_change`, a move in either direction is a loss.

    `targets` holds the real clips' own values, where they are known.
    """
    if found.samples is None:
        return []
    before, after = (sample.clip_means() for sample in found.samples)

    def loss(name: str) -> float:
        if any_change:
            return abs(after[name] - before[name])
        if found.about.direction == "reference" and name in targets:
            return abs(after[name] - targets[name]) - abs(before[name] - targets[name])
        if found.about.direction == "reference":  # only the whole run's target is known
            return (after[name] - before[name]) * float(np.sign(found.change)) * ((found.loss or 0) > 0)
        return Difference(found.about, before[name], after[name]).loss or 0.0

    changes = [ClipChange(name, after[name] - before[name], loss(name)) for name in before]
    return sorted(changes, key=lambda clip: -clip.loss)


def gross_clips(
    found: Difference, changes: list[ClipChange], allowed: float, level: float, erratic: bool
) -> list[ClipChange]:
    """The clips that lost several tolerances, and far more than their frames or the other clips scatter.

    In an `erratic` run the size of a loss proves nothing by itself.
    """
    suspects = [clip for clip in changes if clip.loss > GROSS * allowed]
    if found.samples is None or not suspects or (found.spread and not allowed):
        return []
    scatter = [_scatter(*found.samples, clip.name) if found.about.additive else None for clip in suspects]
    steady = [
        clip
        for clip, own in zip(suspects, scatter, strict=True)
        if own is not None and clip.loss > GROSS * own
    ]
    unjudged = all(own is None for own in scatter) and (len(changes) > 1 or found.spread is None)
    jumps_agree = not found.about.additive and len(suspects) >= POOLED_SHARE * len(changes) > POOLED_SHARE
    if not (others := [clip.change for clip in changes[len(suspects) :]]):
        sure = steady == suspects if erratic else steady or unjudged
        return suspects if sure else []
    steady = suspects if jumps_agree else steady
    noise = float(np.sqrt(np.mean(np.square(others)))) or np.finfo(float).eps
    clear = [clip for clip in steady if tails(clip.loss / noise, len(others)) * len(changes) < level]
    if erratic or noise > allowed:
        return clear
    trusted = [clip for clip in suspects if clip in steady or _cannot_jump(found, clip.name)]
    bar = max(PLAIN_TOLERANCES * allowed, PLAIN_RATIO * noise)
    return [clip for clip in trusted if clip in clear or clip.loss > bar]


def _cannot_jump(found: Difference, name: str) -> bool:
    """A clip's mean of a few tokens, such as closed lips, jumps when one token does. Other means do not."""
    if found.samples is None or not found.about.additive:
        return False
    rows = found.samples[0].clip_rows(name)
    one_value = rows.time.tolist() == [0]
    return one_value or len(rows.value) >= FEWEST_ROWS or bool((rows.weight != 1).any())


def _scatter(before: Sample, after: Sample, name: str) -> float | None:
    """The standard deviation of a clip's baseline rows, or of its paired differences if that is less."""
    old, new = before.clip_rows(name).value, after.clip_rows(name).value
    if len(old) < FEWEST_ROWS:
        return None
    return float(min(old.std(), (new - old).std()) if len(new) == len(old) else old.std())


def shortened_clips(baseline: System, candidate: System, allowed: float) -> dict[str, str]:
    """By clip, how much shorter it became. Time past the end of its reference does not count."""
    found = {}
    for name, old in baseline.extents.items():
        if (new := candidate.extents.get(name)) is None:
            continue
        if old.seconds and new.seconds:
            full = min(old.seconds, old.due or new.due or old.seconds)
            if full - new.seconds > max(allowed * full, SLACK_SECONDS) + 1e-9:
                found[name] = f"{new.seconds:.2f} s of {full:.2f}"
        elif old.frames - new.frames > max(allowed * old.frames, SLACK_FRAMES):
            found[name] = f"{new.frames} frames of {old.frames}"
    return found


def unmeasured_clips(metric: str, baseline: Result, candidate: Result, allowed: float) -> dict[str, str]:
    """By clip, what the baseline could measure and the candidate cannot: the clip, or many of its frames."""
    found = {}
    for name, rows in baseline.rows.get(metric, {}).items():
        if name not in baseline.clips or (clip := candidate.clips.get(name)) is None:
            continue
        if (kept := candidate.rows.get(metric, {}).get(name)) is None:
            found[name] = clip.reasons.get(metric, "no value").rstrip(".")
            continue
        share = len(rows.value) / max(baseline.clips[name].frames, 1)
        lost = share * clip.frames - len(kept.value)
        if 0.5 <= share <= 1 and lost > max(allowed * clip.frames, 1):
            found[name] = f"{lost:.0f} of {clip.frames} frames lost"
    return found
