"""Which sound goes with each side of a pair."""

from tfgeval.features.base import GENERATED, REFERENCE, Side
from tfgeval.inspection.pair import ClipPair
from tfgeval.runs.model import SoundFile


def own_track(pair: ClipPair, side: Side) -> SoundFile | None:
    opened = pair.clips.get(side)
    if opened and opened.probe.has_sound:
        return SoundFile(opened.clip.path)
    return pair.item.reference_audio if side == REFERENCE else None


def sound_track(pair: ClipPair, side: Side) -> SoundFile | None:
    """The sound that goes with a side's picture. The other's serves only where both show one performance."""
    item, real = pair.item, own_track(pair, REFERENCE)
    if side == GENERATED:
        own, other, lead = (
            item.audio or own_track(pair, side) or item.spare_audio,
            real,
            pair.clocks.lead,
        )
    else:
        own, other, lead = real, item.audio or item.spare_audio, -pair.clocks.lead
    return own or (SoundFile(other.path, other.start + lead) if other and not pair.out_of_step else None)
