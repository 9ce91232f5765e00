"""Inception features of whole frames, and the two sets that FID and KID compare."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Feature, FrameFeature, Frames, Maybe, Timed
from tfgeval.features.facts import SAME_FRAMING, Fact
from tfgeval.features.timeline import FramePairs, Pairing
from tfgeval.networks.inception import NETWORKS
from tfgeval.networks.runtime import Runtime


class Embedding(FrameFeature[Timed]):
    id = "embedding"
    network: str
    one_face: ClassVar[bool] = False

    def requires(self) -> tuple[Fact, ...]:
        return SAME_FRAMING, *super().requires()

    def weights(self) -> tuple[str, ...]:
        return (self.network,)

    def extract(self, runtime: Runtime, frames: Frames) -> Timed:
        return Timed(frames.time, runtime.run(NETWORKS[self.network], frames.pixels)[0])


def set_inputs(network: str) -> tuple[Feature, ...]:
    return Embedding(REFERENCE, network), Embedding(GENERATED, network), Maybe(Pairing())


@dataclass(frozen=True)
class VectorSets:
    """One clip's share of the two sets."""

    reference: Array
    generated: Array
    time: Array
    """Of each generated vector."""
    row: Array
    """The generated vector at whose time each reference vector counts."""


def clip_sets(reference: Timed, generated: Timed, pairing: FramePairs | None) -> VectorSets:
    """The vectors of the common frames where the sides correspond, else of all."""
    if pairing is not None:
        real, made = reference.value[pairing.reference], generated.value[pairing.generated]
        return VectorSets(real, made, pairing.time, np.arange(len(real)))
    if len(reference.time) == 1 < len(generated.time):
        raise Unmeasurable("the reference is one photo, which has no distribution; pass real footage")
    return unpaired_sets(reference, generated)


def unpaired_sets(reference: Timed, generated: Timed) -> VectorSets:
    row = np.arange(len(reference.time)) * len(generated.time) // len(reference.time)
    return VectorSets(reference.value, generated.value, generated.time, row)


def set_sizes(clips: Mapping[str, VectorSets]) -> tuple[int, int]:
    sizes = np.sum([(len(clip.reference), len(clip.generated)) for clip in clips.values()], axis=0)
    return enough(int(sizes[0]), int(sizes[1]))


def enough(reference: int, generated: int) -> tuple[int, int]:
    if min(reference, generated) < 2:
        raise Unmeasurable(
            f"it needs 2 frames on each side, and has {reference} real and {generated} generated"
        )
    return reference, generated


def on_generated_rows(clip: VectorSets, reference: Array, generated: Array, sizes: tuple[int, int]) -> Array:
    """Rows whose mean over the run is the mean of the `reference` shares plus that of the `generated`."""
    return generated + np.bincount(clip.row, reference, len(generated)) * sizes[1] / sizes[0]
