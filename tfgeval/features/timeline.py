"""When each frame shows, and which frames of the two clips belong together."""

from dataclasses import dataclass

from tfgeval.arrays import Arrays
from tfgeval.features.base import Context, FrameFeature, Frames, PairFeature, Pairs


@dataclass(frozen=True)
class Times(FrameFeature):
    """`time`: seconds from the first frame, for every frame."""

    def extract(self, context: Context, frames: Frames) -> Arrays:
        return {"time": frames.time}


@dataclass(frozen=True)
class Pairing(PairFeature):
    """For each pair: its `time`, and the `reference` and `generated` frame's index."""

    def extract(self, context: Context, pairs: Pairs) -> Arrays:
        return {"time": pairs.time, "reference": pairs.reference.index, "generated": pairs.generated.index}
