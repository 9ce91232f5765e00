"""Which frames of the two clips belong together."""

from dataclasses import dataclass

from tfgeval.arrays import Array
from tfgeval.features.base import PairFeature, Pairs
from tfgeval.networks.runtime import Runtime


@dataclass(frozen=True)
class FramePairs:
    time: Array
    reference: Array
    """The index of each pair's frame in the reference."""
    generated: Array


class Pairing(PairFeature[FramePairs]):
    id = "pairing"

    def extract(self, runtime: Runtime, pairs: Pairs) -> FramePairs:
        return FramePairs(pairs.time, pairs.reference.index, pairs.generated.index)
