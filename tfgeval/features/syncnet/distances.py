"""How far SyncNet puts each window's lips from the sound, at every shift."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import Feature, Side
from tfgeval.features.inputs import Sound
from tfgeval.features.syncnet.windows import LipWindows, SyncLips
from tfgeval.media.sound import to_pcm16
from tfgeval.networks import syncnet
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.syncnet import FRAME_SAMPLES, SHIFTS, WINDOW

FEWEST_FRAMES = WINDOW + int(SHIFTS[-1]) + 1
"""In a shorter track, some shifts would compare the lips with nothing but padding."""


@dataclass(frozen=True)
class WindowDistances:
    """One row for each window of a track that can be scored."""

    distances: Array
    """At each of the 31 shifts."""
    tick: Array
    track: Array
    face_size: Array
    ticks: int
    """The clip's length at 25 fps."""


class SyncDistances(Feature[WindowDistances]):
    id = "syncdistances"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return Sound(self.side), SyncLips(self.side)

    def weights(self) -> tuple[str, ...]:
        return ("syncnet",)

    def compute(self, runtime: Runtime, sound: Array, lips: LipWindows) -> WindowDistances:
        tracks = np.unique(lips.track, return_index=True, return_counts=True)
        if not (tracks[2] + WINDOW - 1 >= FEWEST_FRAMES).any():
            raise Unmeasurable(
                f"SyncNet needs a face that stays in view for {FEWEST_FRAMES} frames at 25 fps"
            )
        rows, ticks, distances = [], [], []
        for track, first, count in zip(*tracks, strict=True):
            pcm = to_pcm16(sound[track * FRAME_SAMPLES : (track + count + WINDOW - 1) * FRAME_SAMPLES])
            if (frames := len(pcm) // FRAME_SAMPLES) >= FEWEST_FRAMES and pcm.any():
                windows = np.arange(frames - WINDOW)  # upstream leaves out the last whole window
                heard = syncnet.embed_sound(runtime, pcm, len(windows))
                distances.append(syncnet.shift_distances(lips.embedding[first : first + len(windows)], heard))
                rows.append(first + windows)
                ticks.append(track + windows)
        if not rows:
            raise Unmeasurable("the sound is silent, or has ended, while the face shows")
        kept = np.concatenate(rows)
        return WindowDistances(
            np.vstack(distances),
            np.concatenate(ticks),
            lips.track[kept],
            lips.face_size[kept],
            int(lips.ticks[0]),
        )
