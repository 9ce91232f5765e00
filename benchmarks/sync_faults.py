"""Real speakers with one known fault each, for `sync_score`. Needs `ffmpeg`.

A fault of the picture is made in the video, which is then tracked. Lips that move less or more are made in
the tracked meshes, as no filter can do that.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks import motion_faults
from benchmarks.takes import Take, delayed, load
from tfgeval.errors import Unmeasurable
from tfgeval.features.face.landmarks import RIGID, similarity_fit
from tfgeval.features.lips.offsets import clear_offset
from tfgeval.features.lips.sync import sync_curve
from tfgeval.media.sound import RATE

Fault = Callable[["Talker"], Take]


@dataclass
class Talker:
    path: Path
    other: Path
    """A clip of somebody else's speech."""

    @cached_property
    def speaker(self) -> motion_faults.Speaker:
        return motion_faults.Speaker(self.path)

    @cached_property
    def recorded(self) -> Take:
        take = load(self.path)
        return take.cut(0, min(take.seconds, len(self.speaker.real[0]) * np.median(np.diff(take.time))))

    @cached_property
    def real(self) -> Take:
        """With its sound set in step, so that a ladder of delays starts at none."""
        take, late = self.recorded, 0.0
        with suppress(Unmeasurable):
            blocks = sync_curve(take.cues, take.lips.measures())
            late = clear_offset(blocks.mean(), blocks.seconds.sum()) / 1000
        points = self.speaker.real[1][: len(take.time)]
        return replace(take, points=points, sound=delayed(take.sound, -late))


def talkers(paths: list[Path]) -> list[Talker]:
    return [Talker(path, paths[number - len(paths) // 2]) for number, path in enumerate(paths)]


def in_picture(fault: motion_faults.Fault) -> Fault:
    def made(talker: Talker) -> Take:
        points = fault(talker.speaker)[1][: len(talker.real.time)]
        return replace(talker.real, time=talker.real.time[: len(points)], points=points)

    return made


def late(seconds: float) -> Fault:
    return lambda talker: replace(talker.real, sound=delayed(talker.real.sound, seconds))


def other_speech(share: float) -> Fault:
    """For the last `share` of the speech."""

    def made(talker: Talker) -> Take:
        own, other = talker.real.sound, load(talker.other).sound
        start = round(np.quantile(np.flatnonzero(talker.real.cues.speech), 1 - share) / 100 * RATE)
        other = np.resize(other * own.std() / other.std(), len(own))
        return replace(talker.real, sound=np.concatenate([own[:start], other[start:]]))

    return made


def face_scaled(gain: float) -> Fault:
    """The face moves `gain` times as far from its mean shape, on a head that moves as before."""

    def made(talker: Talker) -> Take:
        points = talker.real.points.copy()
        found = np.isfinite(points[:, 0, 0])
        faces = points[found]
        shape = similarity_fit(faces[:, RIGID], faces[0, RIGID])(faces).mean(axis=0)
        still = similarity_fit(shape[RIGID], faces[:, RIGID])(np.broadcast_to(shape, faces.shape))
        points[found] = still + gain * (faces - still)
        return replace(talker.real, points=points)

    return made


def averaged(frames: int) -> Fault:
    centred = f"tmix={frames},trim=start_frame={frames // 2},setpts=PTS-STARTPTS"
    return in_picture(motion_faults.filtered(centred))


LADDERS: dict[str, dict[str, Fault]] = {
    "sound late": {f"{ms} ms": late(ms / 1000) for ms in (80, 160, 240, 400)},
    "sound early": {f"{ms} ms": late(-ms / 1000) for ms in (40, 80, 160, 400)},
    "lips damped": {f"x{gain}": face_scaled(gain) for gain in (0.75, 0.5, 0.35, 0.2)},
    "frames averaged": {str(frames): averaged(frames) for frames in (3, 5, 9, 15)},
    "lips exaggerated": {f"x{gain}": face_scaled(gain) for gain in (1.25, 1.5, 2, 3)},
    "frozen at the end": {f"{s:.0%}": in_picture(motion_faults.frozen(s)) for s in (0.25, 0.5, 0.75, 1)},
    "other speech": {f"{share:.0%}": other_speech(share) for share in (0.25, 0.5, 0.75, 1)},
}
CHEATS = {name: in_picture(motion_faults.CHEATS[name]) for name in ("photo with grain", "photo, swayed")}
OTHERS = {
    name: in_picture(fault)
    for name, fault in (
        motion_faults.OTHERS | {f"shake {percent}%": motion_faults.shaking(percent) for percent in (2, 8)}
    ).items()
}
