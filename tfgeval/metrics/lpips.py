"""Learned perceptual distance (LPIPS 0.1) on RGB in [-1, 1], without resizing, per frame, then the mean."""

from typing import Self

import numpy as np

from tfgeval.arrays import Image
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import Option, PairFeature, Pairs, Timed
from tfgeval.features.picture.regions import check_pictures
from tfgeval.metrics.base import Metric, Rows
from tfgeval.networks.lpips import SMALLEST_SIDE, WEIGHTS, Trunk, distances
from tfgeval.networks.runtime import Runtime
from tfgeval.options import Options


def lpips(reference: Image, generated: Image, runtime: Runtime, trunk: Trunk = "alex") -> float:
    """For two uint8 pictures of shape (height, width, 3). One `Runtime()` serves any number of calls."""
    check_pictures(reference, generated)
    _check_size(reference, trunk)
    return float(distances(runtime, trunk, [reference], [generated])[0])


def _check_size(picture: Image, trunk: Trunk) -> None:
    if min(picture.shape[:2]) < SMALLEST_SIDE[trunk]:
        raise Unmeasurable(f"the picture is under {SMALLEST_SIDE[trunk]} pixels a side, too small for LPIPS")


class Lpips(PairFeature[Timed]):
    id = "lpips"
    trunk: Trunk
    vgg_stride: Option[int | None] = None

    def configured(self, options: Options) -> Self:
        return super().configured(options) if self.trunk == "vgg" else self

    def weights(self) -> tuple[str, ...]:
        return (WEIGHTS[self.trunk],)

    def extract(self, runtime: Runtime, pairs: Pairs) -> Timed | None:
        _check_size(pairs.reference.pixels[0], self.trunk)
        taken = np.flatnonzero(pairs.index % (self.vgg_stride or 1) == 0)
        if not len(taken):
            return None
        pictures = ([side.pixels[number] for number in taken] for side in (pairs.reference, pairs.generated))
        return Timed(pairs.time[taken], distances(runtime, self.trunk, *pictures))


_FORMS: dict[str, tuple[Trunk, str]] = {"lpips": ("alex", "AlexNet"), "lpips_vgg": ("vgg", "VGG16")}
METRICS = [
    Metric(
        name=name,
        label="LPIPS" if trunk == "alex" else "LPIPS (VGG)",
        aliases=(f"lpips_{trunk}",),
        aspect="picture",
        summary=f"How different a frame looks from the real one to the neural network {network}",
        direction="lower",
        inputs=(Lpips(trunk),),
        measure=lambda found: Rows(found.time, found.value),
        tolerance=0.002,
        relative_tolerance=0.05,
        bounds=(0, None),
        digits=4,
    )
    for name, (trunk, network) in _FORMS.items()
]
