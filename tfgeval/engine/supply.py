"""The values of `Source` features for one clip, each with a key that says what it holds."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.engine.material import READING_VERSION, Material
from tfgeval.errors import Unmeasurable, Unreadable
from tfgeval.features import sources
from tfgeval.features.base import GENERATED, REFERENCE, Side
from tfgeval.files import digest_of, file_digest
from tfgeval.inspection.verdict import Verdict
from tfgeval.media.sound import read_sound
from tfgeval.runs.listing import MESH
from tfgeval.runs.model import Track


@dataclass(frozen=True)
class Supplied:
    key: str
    load: Callable[[], Any]


def supply(source: sources.Source, material: Material, verdict: Verdict) -> Supplied:
    """Raises `Unmeasurable` where the clip lacks it."""
    side = getattr(source, "side", None)
    if side == REFERENCE and REFERENCE not in material.reels:
        raise Unmeasurable(material.out_of_step)
    other_speech = material.out_of_step or verdict.other_speech
    text = None if side == REFERENCE and other_speech else material.item.text
    match source:
        case sources.Sound():
            return _sound(sound_track(material, source.side), material)
        case sources.OwnSound():
            return _sound(own_track(material, source.side), material)
        case sources.Transcript():
            return _file(text, "a transcript in text/")
        case sources.NoTranscript():
            return _true_unless("there is a transcript" if text else None)
        case sources.MeshFile():
            path = material.reels[source.side].clip.path
            return _file(path if path.suffix.lower() == MESH else None, "a mesh sequence (.npy)")
        case sources.Sidecar():
            return _sidecar(material.reels[source.side].clip.path, source.suffix)
        case sources.SamePerformance():
            return _true_unless(other_speech)
        case sources.SameFraming():
            return _true_unless(verdict.unlike)
    raise TypeError(f"{source} is not a source of a clip")


def own_track(material: Material, side: Side) -> Track | None:
    reel = material.reels.get(side)
    if reel and reel.probe.has_sound:
        return Track(reel.clip.path)
    return material.item.reference_audio if side == REFERENCE else None


def sound_track(material: Material, side: Side) -> Track | None:
    """The sound that goes with a side's picture. The other's serves only where both show one performance."""
    item, real = material.item, own_track(material, REFERENCE)
    if side == GENERATED:
        own, other, lead = (
            item.audio or own_track(material, side) or item.spare_audio,
            real,
            material.clocks.lead,
        )
    else:
        own, other, lead = real, item.audio or item.spare_audio, -material.clocks.lead
    return own or (Track(other.path, other.start + lead) if other and not material.out_of_step else None)


def _sound(track: Track | None, material: Material) -> Supplied:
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
        found = material.store.fetch(
            digest_of("sound", READING_VERSION, file_digest(track.path), track.start), summary
        )
    except (Unreadable, OSError) as error:
        material.notice("unreadable", str(error))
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
