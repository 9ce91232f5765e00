"""How far SyncNet puts each window's lips from the sound, at every shift."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import Context, Feature, Side
from tfgeval.features.inputs import Sound
from tfgeval.features.syncnet.windows import SyncLips
from tfgeval.media.sound import to_pcm16
from tfgeval.networks import syncnet
from tfgeval.networks.syncnet import FRAME_SAMPLES, SHIFTS, WINDOW
from tfgeval.options import Options

FEWEST_FRAMES = WINDOW + int(SHIFTS[-1]) + 1
"""In a shorter track, some shifts would compare the lips with nothing but padding."""


@dataclass(frozen=True)
class SyncDistances(Feature):
    """For each window of a track that can be scored: 31 `distances`, its `tick`, `track` and `face_size`.

    `ticks` holds the clip's length at 25 fps.
    """

    side: Side

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        return Sound(self.side), SyncLips(self.side)

    def weights(self, options: Options) -> tuple[str, ...]:
        return ("syncnet",)

    def compute(self, context: Context, sound: Array, lips: Arrays) -> Arrays:
        tracks = np.unique(lips["track"], return_index=True, return_counts=True)
        if not (tracks[2] + WINDOW - 1 >= FEWEST_FRAMES).any():
            raise Unmeasurable(
                f"SyncNet needs a face that stays in view for {FEWEST_FRAMES} frames at 25 fps"
            )
        rows, ticks, distances = [], [], []
        for track, first, count in zip(*tracks, strict=True):
            pcm = to_pcm16(sound[track * FRAME_SAMPLES : (track + count + WINDOW - 1) * FRAME_SAMPLES])
            if (frames := len(pcm) // FRAME_SAMPLES) >= FEWEST_FRAMES and pcm.any():
                windows = np.arange(frames - WINDOW)  # upstream leaves out the last whole window
                heard = syncnet.embed_sound(context.runtime, pcm, len(windows))
                distances.append(
                    syncnet.shift_distances(lips["embedding"][first : first + len(windows)], heard)
                )
                rows.append(first + windows)
                ticks.append(track + windows)
        if not rows:
            raise Unmeasurable("the sound is silent, or has ended, while the face shows")
        kept = {name: lips[name][np.concatenate(rows)] for name in ("track", "face_size")}
        return {
            **kept,
            "tick": np.concatenate(ticks),
            "distances": np.vstack(distances),
            "ticks": lips["ticks"],
        }
