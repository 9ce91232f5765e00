"""The values of `Source` features for one clip, each with a key that says what it holds."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.errors import Unmeasurable, Unreadable
from tfgeval.features import inputs as sources
from tfgeval.features.base import REFERENCE
from tfgeval.files import digest_of, file_digest
from tfgeval.inspection.pair import READING_VERSION, ClipPair
from tfgeval.inspection.sounds import own_track, sound_track
from tfgeval.inspection.verdict import Verdict
from tfgeval.media.sound import read_sound
from tfgeval.runs.listing import MESH
from tfgeval.runs.model import SoundFile


@dataclass(frozen=True)
class Supplied:
    key: str
    load: Callable[[], Any]


def supply(source: sources.Source, pair: ClipPair, verdict: Verdict) -> Supplied:
    """Raises `Unmeasurable` where the clip lacks it."""
    side = getattr(source, "side", None)
    if side == REFERENCE and REFERENCE not in pair.clips:
        raise Unmeasurable(pair.out_of_step)
    other_speech = pair.out_of_step or verdict.other_speech
    text = None if side == REFERENCE and other_speech else pair.item.text
    match source:
        case sources.Sound():
            return _sound(sound_track(pair, source.side), pair)
        case sources.OwnSound():
            return _sound(own_track(pair, source.side), pair)
        case sources.Transcript():
            return _file(text, "a transcript in text/")
        case sources.NoTranscript():
            return _true_unless("there is a transcript" if text else None)
        case sources.MeshFile():
            path = pair.clips[source.side].clip.path
            return _file(path if path.suffix.lower() == MESH else None, "a mesh sequence (.npy)")
        case sources.Sidecar():
            return _sidecar(pair.clips[source.side].clip.path, source.suffix)
        case sources.SamePerformance():
            return _true_unless(other_speech)
        case sources.SameFraming():
            return _true_unless(verdict.unlike)
    raise TypeError(f"{source} is not a source of a clip")


def _sound(track: SoundFile | None, pair: ClipPair) -> Supplied:
    """Keyed by its samples, so one track in many files is analysed once."""
    if track is None:
        raise Unmeasurable("there is no sound; add audio/<clip>.wav")

    @cache
    def samples() -> Array:
        return read_sound(track.path, track.start)

    def summary() -> Arrays:
        return {
            "digest": np.array(hashlib.sha256(samples().data).hexdigest()),
            "length": np.array(len(samples())),
        }

    try:
        found = pair.store.fetch(
            digest_of("sound", READING_VERSION, file_digest(track.path), track.start), summary
        )
    except (Unreadable, OSError) as error:
        pair.notice("unreadable", str(error))
        raise Unmeasurable(str(error)) from error
    if not found["length"]:
        raise Unmeasurable(f"{track.path} holds no sound from {track.start:.2f} s on")
    return Supplied(str(found["digest"]), samples)


def _file(path: Path | None, needed: str) -> Supplied:
    if path is None:
        raise Unmeasurable(f"it needs {needed}")
    return Supplied(digest_of(file_digest(path), path.suffix.lower()), lambda: path)


def _sidecar(clip: Path, suffix: str) -> Supplied:
    stem = clip.name if clip.is_dir() else clip.stem
    spellings = [clip.with_name(stem + ending) for ending in (suffix, suffix.upper())]
    return _file(next(filter(Path.is_file, spellings), None), f"the file {spellings[0]}")


def _true_unless(reason: str | None) -> Supplied:
    if reason:
        raise Unmeasurable(reason)
    return Supplied("true", lambda: True)
