"""Learned perceptual distance (LPIPS 0.1) on RGB in [-1, 1], without resizing, per frame, then the mean."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Arrays, Image
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import Context, PairFeature, Pairs
from tfgeval.features.picture.regions import check_pictures
from tfgeval.metrics.base import Metric, Rows
from tfgeval.networks.lpips import NETWORKS, SMALLEST_SIDE, WEIGHTS, Trunk
from tfgeval.networks.runtime import Runtime
from tfgeval.options import Options


def lpips(reference: Image, generated: Image, runtime: Runtime, trunk: Trunk = "alex") -> float:
    """For two uint8 pictures of shape (height, width, 3). One `Runtime()` serves any number of calls."""
    check_pictures(reference, generated)
    _check_size(reference, trunk)
    return float(runtime.run(NETWORKS[trunk], [reference], [generated])[0][0])


def _check_size(picture: Image, trunk: Trunk) -> None:
    if min(picture.shape[:2]) < SMALLEST_SIDE[trunk]:
        raise Unmeasurable(f"the picture is under {SMALLEST_SIDE[trunk]} pixels a side, too small for LPIPS")


@dataclass(frozen=True)
class Lpips(PairFeature):
    trunk: Trunk

    def weights(self, options: Options) -> tuple[str, ...]:
        return (WEIGHTS[self.trunk],)

    def settings(self, options: Options) -> tuple[str, ...]:
        return ("vgg_stride",) if self.trunk == "vgg" else ()

    def extract(self, context: Context, pairs: Pairs) -> Arrays:
        _check_size(pairs.reference.pixels[0], self.trunk)
        stride = context.options.vgg_stride if self.trunk == "vgg" else 1
        taken = np.flatnonzero(pairs.index % stride == 0)
        if not len(taken):
            return {}
        pictures = ([side.pixels[number] for number in taken] for side in (pairs.reference, pairs.generated))
        return {
            "time": pairs.time[taken],
            "distance": context.runtime.run(NETWORKS[self.trunk], *pictures)[0],
        }


_FORMS: dict[str, tuple[Trunk, str]] = {"lpips": ("alex", "AlexNet"), "lpips_vgg": ("vgg", "VGG16")}
METRICS = [
    Metric(
        name=name,
        summary=f"Learned perceptual distance, on {network}",
        unit="",
        direction="lower",
        inputs=(Lpips(trunk),),
        measure=lambda found: Rows(found["time"], found["distance"]),
        tolerance=0.002,
        relative_tolerance=0.05,
        bounds=(0, None),
        digits=4,
    )
    for name, (trunk, network) in _FORMS.items()
]
