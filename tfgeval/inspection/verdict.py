"""From the thumbnails of a clip and its reference to what may be compared, and the notices that say why."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from tfgeval.arrays import Array
from tfgeval.inspection import framing
from tfgeval.inspection.shift import Slip, find_slip
from tfgeval.inspection.thumbnails import Span, spans
from tfgeval.media.likeness import Speech
from tfgeval.media.pairing import Clocks, pairs

VERSION = 1
LOST_SHARE = 0.1
SAME_PICTURE = 1.5
"""Grey levels, in the thumbnail cell that differs most over time."""


@dataclass(frozen=True)
class Strip:
    """One clip in miniature."""

    grey: Array
    time: Array
    tick: float
    aspect: float
    held: bool

    @property
    def spans(self) -> list[Span]:
        return spans(self.time, self.tick, self.held)

    @property
    def seconds(self) -> float:
        return float(self.time[-1]) + self.tick

    @property
    def typical(self) -> Array:
        return np.median(self.grey[framing.spread(len(self.grey))], axis=0)

    def at(self, clocks: Clocks) -> Array:
        """The thumbnails on an even grid at the common rate."""
        moments = np.arange(clocks.middle, max(self.seconds, clocks.tick), clocks.tick)
        return self.grey[np.searchsorted(self.time, moments, side="right") - 1]


class Verdict(BaseModel):
    generated_frames: int = 0
    reference_frames: int = 0
    pairs: int = 0
    findings: list[tuple[str, str]] = []
    """Each a notice's code and message."""
    unlike: str | None = None
    """Why the pictures cannot be compared at all."""
    unpaired: str | None = None
    """Why frames cannot be compared one by one."""
    other_speech: str | None = None
    """Why the reference does not show the same speech."""

    def refuse(self, code: str, message: str) -> None:
        self.findings.append((code, message))
        self.unlike = self.unpaired = message


def judge(
    generated: Strip,
    reference: Strip | None,
    clocks: Clocks,
    in_step: bool,
    speech: Callable[[], Speech],
) -> Verdict:
    """`in_step` is whether the task says that the two correspond frame by frame."""
    verdict = Verdict(
        generated_frames=len(generated.grey), reference_frames=len(reference.grey) if reference else 0
    )
    if layout := _panel_layout(generated, reference, in_step):
        verdict.refuse("panels", _panels_message(*layout))
    elif reference and in_step:
        _compare(verdict, generated, reference, clocks, speech)
    return verdict


def _panel_layout(generated: Strip, reference: Strip | None, in_step: bool) -> tuple[int, bool] | None:
    if reference and framing.same_shape(generated.aspect, reference.aspect):
        return None
    if reference:
        layout = framing.panel_layout(
            generated.typical, generated.aspect, reference.typical, reference.aspect
        )
        if layout or in_step:
            return layout
    return framing.twin_layout(generated.typical, generated.aspect)


def _panels_message(count: int, down: bool) -> str:
    choices = " or ".join(f"--panel {number}/{count}{'v' if down else ''}" for number in range(1, count + 1))
    arranged = "one above the other" if down else "side by side"
    return f"The picture holds {count} panels {arranged}. Choose the generated one with {choices}."


def _compare(
    verdict: Verdict, generated: Strip, reference: Strip, clocks: Clocks, speech: Callable[[], Speech]
) -> None:
    verdict.pairs = sum(1 for _ in pairs(reference.spans, generated.spans, clocks))
    if not verdict.pairs:
        return verdict.refuse("length_mismatch", "The two clips have no moment in common. Check --shift.")
    fix = "Check the reference, crop both alike, or pass --task cross-driven or novel-view."
    if not framing.same_shape(generated.aspect, reference.aspect):
        shapes = f"{generated.aspect:.2f}:1 against the reference's {reference.aspect:.2f}:1"
        verdict.refuse("framing_mismatch", f"The picture has another shape, {shapes}. {fix}")
        verdict.other_speech = verdict.unlike if speech() != "same" else None
        return None
    real, made = reference.at(clocks), generated.at(clocks)
    slip, related = find_slip(real, made, clocks.shift)
    real, made = _same_moments(real, made, slip or Slip(0, clocks.shift))
    if why := framing.mismatch(real, made):
        verdict.refuse("framing_mismatch", f"The frames do not line up: {why}. {fix}")
        verdict.other_speech = verdict.unlike if speech() != "same" else None
        return None
    if slip:
        verdict.findings.append(("frame_shift", _slip_message(slip, clocks)))
    elif speech() == "other" or (not related and speech() == "same rhythm"):
        _other_speech(verdict, related, real.astype(np.float32) - made)
    _check_lengths(verdict, generated, reference, clocks)
    return None


def _same_moments(reference: Array, generated: Array, slip: Slip) -> tuple[Array, Array]:
    """A few thumbnails of each side that should show the same."""
    made = np.arange(slip.start, len(generated))
    real = slip.offset + slip.step * made
    shown = np.flatnonzero((real >= 0) & (real < len(reference)))
    some = shown[framing.spread(len(shown))] if len(shown) else np.zeros(1, int)
    return reference[real[some].clip(0, len(reference) - 1)], generated[made[some]]


def _other_speech(verdict: Verdict, related: bool, difference: Array) -> None:
    insist = "or --task self-driven to compare the frames all the same"
    if difference.std(axis=0).max() < SAME_PICTURE:
        message = "The picture follows the reference, but the sound is other speech. Check the sound track."
        verdict.findings.append(("other_speech", message))
    elif related:
        message = f"The clip says other words than its reference. Pass --task cross-driven, {insist}."
        verdict.findings.append(("other_speech", message))
        verdict.unpaired = verdict.other_speech = message
    else:
        message = "Neither the motion nor the speech is the reference's. Check that it is the right one, "
        message += f"pass --task cross-driven, {insist}."
        verdict.findings.append(("framing_mismatch", message))
        verdict.unpaired = verdict.other_speech = message


def _slip_message(slip: Slip, clocks: Clocks) -> str:
    when, shown = slip.start * clocks.tick, (slip.offset + slip.step * slip.start) * clocks.tick
    if slip.step < 0:
        return (
            f"From {when:.2f} s the picture plays backwards. Cut the clip there, or pass --task cross-driven."
        )
    if slip.start > max(0, -clocks.shift):
        return (
            f"At {when:.2f} s the picture jumps to the reference's {max(shown, 0):.2f} s "
            f"({slip.offset:+d} frames). Cut it there, check its frame rate, or pass --task cross-driven."
        )
    amount = f"{abs(slip.offset)} frame{'' if abs(slip.offset) == 1 else 's'}"
    return (
        f"The picture is {amount} {'behind' if slip.offset < 0 else 'ahead of'} the reference. "
        f"Pass --shift {slip.offset} to correct it."
    )


def _check_lengths(verdict: Verdict, generated: Strip, reference: Strip, clocks: Clocks) -> None:
    common = min(reference.seconds, generated.seconds + clocks.lead) - max(0.0, clocks.lead)
    longest = max(reference.seconds - max(0.0, clocks.lead), generated.seconds + min(0.0, clocks.lead))
    if common < (1 - LOST_SHARE) * longest - 1e-6:
        message = (
            f"The clip has {len(generated.grey)} frames ({generated.seconds:.2f} s) and its reference "
            f"{len(reference.grey)} ({reference.seconds:.2f} s); {verdict.pairs} are compared. "
            "Check that it was written to the end, and its frame rate."
        )
        verdict.findings.append(("length_mismatch", message))
