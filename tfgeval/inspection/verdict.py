"""From the thumbnails of a clip and its reference to what may be compared, and the notices that say why."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from pydantic import BaseModel

from tfgeval.arrays import Array
from tfgeval.features.base import GENERATED, REFERENCE, Side
from tfgeval.inspection import copies, framing, motion
from tfgeval.inspection.pair import ClipPair
from tfgeval.inspection.shift import Slip, find_slip
from tfgeval.inspection.sounds import given_track, own_track, speech_of
from tfgeval.inspection.strips import Strip, lined_up
from tfgeval.inspection.task import ONE_SHOT, SELF_DRIVEN, task_of
from tfgeval.inspection.thumbnails import SIDE
from tfgeval.media.likeness import Speech
from tfgeval.media.pairing import Clocks, pairs

VERSION = 7
LOST_SHARE = 0.1
SAME_PICTURE = 1.5
"""Grey levels, in the thumbnail cell that differs most over time."""
CLOSER_SECONDS = 4.0
PAUSE_SECONDS = 2.0
"""For so long a real speaker may keep still, and an honest system with them."""
_DIFFERENT: tuple[Speech, ...] = ("other", "same rhythm")


class Verdict(BaseModel):
    generated_frames: int = 0
    reference_frames: int = 0
    pairs: int = 0
    findings: list[tuple[str, str]] = []
    """Each a notice's code and message."""
    task: str | None = None
    """What this clip alone shows."""
    unlike: str | None = None
    """Why the pictures cannot be compared at all."""
    unpaired: str | None = None
    """Why frames cannot be compared one by one."""
    other_speech: str | None = None
    """Why the reference does not show the same speech."""
    still_reference: bool = False
    """The reference is a photo that was saved as a video, so its motion is no yardstick."""

    def refuse(self, code: str, message: str) -> None:
        self.findings.append((code, message))
        self.unlike = self.unpaired = message


def judge(pair: ClipPair, generated: Strip, reference: Strip | None) -> Verdict:
    verdict = Verdict(
        generated_frames=len(generated.grey), reference_frames=len(reference.grey) if reference else 0
    )
    lead = pair.clocks.shift
    if layout := _panel_layout(generated, reference, not pair.out_of_step):
        verdict.refuse("panels", _panels_message(*layout))
    elif pair.from_photo:
        verdict.task = ONE_SHOT
    elif reference and not pair.other_speech:
        speech = cache(partial(speech_of, pair, given_track(pair)))
        verdict.task = task_of(pair, reference, generated, speech)
        if pair.out_of_step and verdict.task == ONE_SHOT and copies.is_still(reference.grey):
            verdict.refuse("still_reference", "The reference is one frozen frame, so it counts as a photo.")
            verdict.other_speech, verdict.still_reference = verdict.unlike, True
        elif pair.out_of_step:
            _compare_speech(verdict, generated, reference, pair.clocks, speech())
        else:
            lead = _compare_frames(verdict, pair, generated, reference)
    _check_origin(verdict, pair, generated, reference, lead)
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


def _compare_speech(
    verdict: Verdict, generated: Strip, reference: Strip, clocks: Clocks, speech: Speech
) -> None:
    """All that a one-shot clip must share with the real video."""
    if speech == "other":
        verdict.other_speech = "The clip says other words than its reference. Check that it is the right one."
        verdict.findings.append(("other_speech", verdict.other_speech))
    else:
        _check_lengths(verdict, generated, reference, clocks)


def _compare_frames(verdict: Verdict, pair: ClipPair, generated: Strip, reference: Strip) -> int:
    """Returns the reference's frame that the first generated one shows."""
    clocks, insisted = pair.clocks, pair.context.options.task_stated
    verdict.pairs = sum(1 for _ in pairs(reference.spans, generated.spans, clocks))
    if not verdict.pairs:
        verdict.refuse("length_mismatch", "The two clips have no moment in common. Check --shift.")
        return clocks.shift
    speech: Callable[[], Speech] = cache(
        lambda: "same" if insisted else speech_of(pair, own_track(pair, GENERATED))
    )
    if not framing.same_shape(generated.aspect, reference.aspect):
        shapes = f"{generated.aspect:.2f}:1 against the reference's {reference.aspect:.2f}:1"
        _refuse_framing(verdict, f"The picture has another shape, {shapes}.", speech())
        return clocks.shift
    real, made = reference.at(clocks), generated.at(clocks)
    slip, related = _lasting_slip(verdict, real, made, clocks.shift)
    real, made = _same_moments(real, made, slip or Slip(0, clocks.shift), framing.spread)
    own_motion = verdict.task == ONE_SHOT  # then the head may sit elsewhere throughout
    if not own_motion and (why := framing.mismatch(real, made)):
        _refuse_framing(verdict, f"The frames do not line up: {why}.", speech())
        return clocks.shift
    if slip:
        verdict.findings.append(("frame_shift", _slip_message(slip, clocks)))
    elif speech() == "other" or (not related and speech() == "same rhythm"):
        _other_speech(verdict, related, real.astype(np.float32) - made)
    _check_lengths(verdict, generated, reference, clocks)
    return slip.offset if slip and slip.step > 0 else clocks.shift


def _refuse_framing(verdict: Verdict, found: str, speech: Speech) -> None:
    fix = "Check the reference, crop both alike, or pass --task one-shot, cross-driven or novel-view."
    verdict.refuse("framing_mismatch", f"{found} {fix}")
    verdict.other_speech = verdict.unlike if speech in _DIFFERENT else None


def _lasting_slip(verdict: Verdict, real: Array, made: Array, lead: int) -> tuple[Slip | None, bool]:
    """A head that moves in its own way fits some short stretch by chance, so there a slip must hold."""
    slip, related = find_slip(real, made, lead)
    if slip is None or verdict.task != ONE_SHOT:
        return slip, related
    real, made = _same_moments(real, made, slip, lambda count: np.arange(min(count, motion.FRAMES)))
    if len(made) < motion.FEWEST_FRAMES or motion.agreement(real, made)[0] < motion.SURELY:
        return None, False
    verdict.task = SELF_DRIVEN
    return slip, related


def _same_moments(
    reference: Array, generated: Array, slip: Slip, choose: Callable[[int], Array]
) -> tuple[Array, Array]:
    """Thumbnails of each side that should show the same. `choose` picks some from their count."""
    made = np.arange(slip.start, len(generated))
    real = slip.offset + slip.step * made
    shown = np.flatnonzero((real >= 0) & (real < len(reference)))
    some = shown[choose(len(shown))] if len(shown) else np.zeros(1, int)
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
        compared = f"; {verdict.pairs} are compared" if verdict.pairs else ""
        message = (
            f"The clip has {len(generated.grey)} frames ({generated.seconds:.2f} s) and its reference "
            f"{len(reference.grey)} ({reference.seconds:.2f} s){compared}. "
            "Check that it was written to the end, and its frame rate."
        )
        verdict.findings.append(("length_mismatch", message))


def _check_origin(
    verdict: Verdict, pair: ClipPair, generated: Strip, reference: Strip | None, lead: int
) -> None:
    """Thumbnails can miss a small mouth in a large picture, so what they show is checked on finer cells."""
    clocks, closer = pair.clocks, partial(_closer, pair, generated.grey.shape[1])
    if copies.is_still(generated.grey):
        fine = closer(GENERATED)
        pause = generated.seconds < PAUSE_SECONDS and reference and copies.is_still(reference.grey)
        if not pause and (fine is None or copies.is_still(fine)):
            message = "The picture is one frozen frame: nothing moves but noise. Check that the system ran."
            verdict.findings.append(("still_picture", message))
    elif reference and copies.is_copy(*lined_up(reference.at(clocks), generated.at(clocks), lead)):
        real, made = closer(REFERENCE), closer(GENERATED)
        if real is None or made is None or copies.is_copy(*lined_up(real, made, lead), anywhere=True):
            message = "The picture is the real video itself, at most re-encoded or rescaled. "
            verdict.findings.append(
                ("copy_of_reference", f"{message}Check that this is the system's output.")
            )


def _closer(pair: ClipPair, cells: int, side: Side) -> Array | None:
    """The first seconds in finer cells; None where the thumbnails are fine enough."""
    width, height = np.clip(
        np.array(pair.clips[GENERATED].size) // copies.CELL_PIXELS, SIDE, 4 * SIDE
    ).tolist()
    if max(width, height) < 1.5 * cells:
        return None
    return Strip.opening(pair.clips[side], CLOSER_SECONDS, (width, height)).at(pair.clocks)
