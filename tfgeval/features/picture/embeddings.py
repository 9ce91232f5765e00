"""Inception features of whole frames, and the two sets that FID and KID compare."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Context, Feature, FrameFeature, Frames, Maybe
from tfgeval.features.inputs import SameFraming
from tfgeval.features.timeline import Pairing
from tfgeval.networks.inception import NETWORKS
from tfgeval.options import Options


@dataclass(frozen=True)
class Embedding(FrameFeature):
    network: str
    one_face: ClassVar[bool] = False

    def weights(self, options: Options) -> tuple[str, ...]:
        return (self.network,)

    def extract(self, context: Context, frames: Frames) -> Arrays:
        return {"time": frames.time, "vector": context.runtime.run(NETWORKS[self.network], frames.pixels)[0]}


def set_inputs(network: str) -> tuple[Feature, ...]:
    return SameFraming(), Embedding(REFERENCE, network), Embedding(GENERATED, network), Maybe(Pairing())


def clip_sets(_framing: bool, reference: Arrays, generated: Arrays, pairing: Arrays | None) -> Arrays:
    """One clip's vectors: of the common frames where the sides correspond, else of all.

    `row` is the generated frame at whose time each reference frame counts.
    """
    if pairing is not None:
        return {
            "reference": reference["vector"][pairing["reference"]],
            "generated": generated["vector"][pairing["generated"]],
            "time": pairing["time"],
            "row": np.arange(len(pairing["time"])),
        }
    if len(reference["time"]) == 1 < len(generated["time"]):
        raise Unmeasurable("the reference is one photo, which has no distribution; pass real footage")
    row = np.arange(len(reference["time"])) * len(generated["time"]) // len(reference["time"])
    return {
        "reference": reference["vector"],
        "generated": generated["vector"],
        "time": generated["time"],
        "row": row,
    }


def set_sizes(clips: Mapping[str, Arrays]) -> tuple[int, int]:
    sizes = np.sum([(len(clip["reference"]), len(clip["generated"])) for clip in clips.values()], axis=0)
    return enough(int(sizes[0]), int(sizes[1]))


def enough(reference: int, generated: int) -> tuple[int, int]:
    if min(reference, generated) < 2:
        raise Unmeasurable(
            f"it needs 2 frames on each side, and has {reference} real and {generated} generated"
        )
    return reference, generated


def on_generated_rows(clip: Arrays, reference: Array, generated: Array, sizes: tuple[int, int]) -> Array:
    """Rows whose mean over the run is the mean of the `reference` shares plus that of the `generated`."""
    return generated + np.bincount(clip["row"], reference, len(generated)) * sizes[1] / sizes[0]
