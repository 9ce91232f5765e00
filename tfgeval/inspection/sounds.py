"""Which sound goes with each side of a pair."""

from dataclasses import replace

from tfgeval.features.base import GENERATED, REFERENCE, Side
from tfgeval.inspection.pair import ClipPair
from tfgeval.media.likeness import SHORTEST_SECONDS, Speech, Voiceprints, compare_speech
from tfgeval.media.memory import ArrayClip
from tfgeval.media.sound import track_number
from tfgeval.runs.model import SoundFile


def own_track(pair: ClipPair, side: Side) -> SoundFile | None:
    opened = pair.clips.get(side)
    if opened and isinstance(opened.clip, ArrayClip) and opened.clip.sound:
        return SoundFile(opened.clip.sound)
    if opened and opened.probe.has_sound:
        return _as_asked(pair, SoundFile(opened.clip.path))
    return pair.item.reference_audio if side == REFERENCE else None


def given_track(pair: ClipPair) -> SoundFile | None:
    """The generated clip's sound, unless it would have to borrow the reference's."""
    item = pair.item
    return _as_asked(pair, item.audio or own_track(pair, GENERATED) or item.spare_audio)


def sound_track(pair: ClipPair, side: Side) -> SoundFile | None:
    """The sound that goes with a side's picture. The other's serves only where both speak to one sound."""
    item, real = pair.item, own_track(pair, REFERENCE)
    if side == GENERATED:
        own, other, lead = given_track(pair), real, pair.clocks.lead
    else:
        own, other, lead = real, _as_asked(pair, item.audio or item.spare_audio), -pair.clocks.lead
    return own or (replace(other, start=other.start + lead) if other and not pair.other_speech else None)


def _as_asked(pair: ClipPair, sound: SoundFile | None) -> SoundFile | None:
    asked = pair.context.options.sound_track
    return replace(sound, track=asked) if sound and asked else sound


def sounds_key(pair: ClipPair) -> list[str | None]:
    """All that `speech_of` may hear."""
    tracks = own_track(pair, GENERATED), given_track(pair), own_track(pair, REFERENCE)
    return [track.key if track else None for track in tracks]


def speech_of(pair: ClipPair, made: SoundFile | None) -> Speech:
    """How `made` is related to the reference's sound."""
    if made is None or (real := own_track(pair, REFERENCE)) is None:
        return "unknown"
    if any(opened.has_picture and opened.seconds < SHORTEST_SECONDS for opened in pair.clips.values()):
        return "unknown"
    prints, lead = Voiceprints(pair.store), pair.clocks.lead
    return compare_speech(
        prints.of(made.path, made.start, made.track), prints.of(real.path, real.start + lead, real.track)
    )


def report_sounds(pair: ClipPair) -> None:
    """Notices for a sound that was borrowed, or chosen from several."""
    asked = pair.context.options.sound_track
    for opened in pair.clips.values():
        if (probe := opened.probe).tracks > 1:
            number = track_number(opened.clip.path, probe.tracks, probe.default_track, asked)
            why = "as --sound-track asks" if asked else "as in a player; choose another with --sound-track N"
            message = f"{opened.clip.path} has {probe.tracks} sound tracks. Track {number} is heard, {why}."
            pair.notice("several_tracks", message)
    if (
        pair.pictured(GENERATED)
        and not own_track(pair, GENERATED)
        and (sound := sound_track(pair, GENERATED))
    ):
        start = f", from {sound.start:.2f} s" if sound.start else ""
        pair.notice("audio_borrowed", f"The clip is silent; its sound is taken from {sound.path}{start}.")
