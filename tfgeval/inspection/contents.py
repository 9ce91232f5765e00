"""The files of a pair of clips, as features are given them."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.errors import InputError, Unreadable
from tfgeval.features.facts import Missing, Side
from tfgeval.features.inputs import Content
from tfgeval.features.meshes.vertices import read_vertices
from tfgeval.inspection.pair import ClipPair
from tfgeval.inspection.sounds import own_track, sound_track
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.media.sound import RATE
from tfgeval.runs.listing import MESH


class Contents:
    def __init__(self, pair: ClipPair) -> None:
        self._pair = pair

    def path(self, side: Side) -> Path:
        return self._pair.clips[side].clip.path

    def transcript(self) -> Path:
        assert self._pair.item.text
        return self._pair.item.text

    def sound(self, side: Side, own: bool) -> Content | Missing:
        """Keyed by its samples, so one track in many files is analysed once."""
        track = own_track(self._pair, side) if own else sound_track(self._pair, side)
        if track is None:
            return Missing("there is no sound; add audio/<clip>.wav")

        @cache
        def samples() -> Array:
            return track.read()

        def summary() -> Arrays:
            digest = hashlib.sha256(samples().data).hexdigest()
            return {"digest": np.array(digest), "length": np.array(len(samples()))}

        try:
            found = self._pair.store.fetch(track.key, summary)
        except (Unreadable, OSError) as error:
            self._pair.notice("unreadable", str(error))
            return Missing(str(error))
        if not found["length"]:
            return Missing(f"{track.path} holds no sound from {track.start:.2f} s on")
        return Content(str(found["digest"]), samples, int(found["length"]) / RATE)

    def seconds(self, side: Side) -> float | None:
        """The length of a clip that has no picture."""
        if self.path(side).suffix.lower() == MESH:
            with suppress(InputError):
                return len(read_vertices(self.path(side))) / (self._pair.context.options.fps or DEFAULT_RATE)
        return self.sound_seconds(side, own=True)

    def sound_seconds(self, side: Side, own: bool) -> float | None:
        sound = self.sound(side, own)
        return None if isinstance(sound, Missing) else sound.seconds
