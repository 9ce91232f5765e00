"""Fréchet video distance (Unterthiner et al., 2018): FID's formula on I3D's logits of 16-frame windows.

It sees motion as well as pictures. Like FID it falls as windows are added, so compare it at equal counts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Maybe, Timed
from tfgeval.features.picture.embeddings import VectorSets, unpaired_sets
from tfgeval.features.picture.video_windows import VideoWindows
from tfgeval.features.timeline import FramePairs, Pairing
from tfgeval.metrics.base import Metric, Pooled
from tfgeval.metrics.frechet import frechet_distance, pool_frechet
from tfgeval.networks import i3d
from tfgeval.networks.runtime import Runtime
from tfgeval.notices import Notice

FEWEST_WINDOWS, STEADY_WINDOWS = 2, 16


def fvd(reference: Sequence[Array], generated: Sequence[Array], runtime: Runtime) -> float:
    """For two sets of windows, each uint8 RGB of shape (frames, height, width, 3) with 16 frames or more."""
    for window in (*reference, *generated):
        if window.dtype != np.uint8 or window.ndim != 4 or window.shape[3] != 3 or len(window) < i3d.WINDOW:
            raise InputError(
                f"Give uint8 windows of 16 or more RGB frames, not {window.dtype} {window.shape}."
            )
    real, made = (
        np.array([i3d.window_logits(runtime, list(one)) for one in side]) for side in (reference, generated)
    )
    return frechet_distance(real, made)


def _measure(real: Timed, made: Timed, pairs: FramePairs | None) -> VectorSets:
    """Where the frames correspond, only the windows that both sides have count."""
    for side, windows in ((GENERATED, made), (REFERENCE, real)):
        if not len(windows.time):
            raise Unmeasurable(f"the {side} clip is shorter than one window of 16 frames at 25 fps")
    if pairs is not None:
        common = min(len(real.time), len(made.time))
        real, made = (Timed(side.time[:common], side.value[:common]) for side in (real, made))
    return unpaired_sets(real, made)


def _pool(clips: Mapping[str, VectorSets]) -> Pooled:
    count = min(np.sum([(len(clip.reference), len(clip.generated)) for clip in clips.values()], axis=0))
    if count < FEWEST_WINDOWS:
        raise Unmeasurable(f"it needs {FEWEST_WINDOWS} windows of 16 frames on each side, and has {count}")
    message = (
        f"FVD rests on only {count} windows of 16 frames, so it is unsteady. Score more or longer clips."
    )
    notices = [Notice(code="few_windows", message=message)] if count < STEADY_WINDOWS else []
    return replace(pool_frechet(clips), notices=notices)


METRICS = (
    Metric(
        name="fvd",
        label="FVD",
        aliases=("fvd16",),
        summary="Fréchet video distance: how unlike real ones its short stretches are, in looks and motion",
        aspect="picture",
        direction="lower",
        inputs=(VideoWindows(REFERENCE), VideoWindows(GENERATED), Maybe(Pairing())),
        measure=_measure,
        pool=_pool,
        additive=False,
        tolerance=5,
        relative_tolerance=0.1,
        bounds=(0, None),
        digits=1,
    ),
)
