"""Kernel Inception distance (Bińkowski et al., 2018): the unbiased MMD^2 under k = (x . y / d + 1)^3.

The usual mean over random subsets estimates the statistic that is computed here outright. Past 4,000 frames
they are dealt in turn into blocks of at most that size, and the blocks are averaged, so time stays linear.
"""

from collections.abc import Mapping

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.picture.embeddings import VectorSets, clip_sets, enough, on_generated_rows, set_inputs
from tfgeval.metrics.base import Metric, Pooled, Rows

BLOCK = 4000


def kid(reference: Array, generated: Array) -> float:
    """For two sets of feature vectors, each of shape (frames, dimensions). It may be below zero."""
    return float(sum(share.mean() for share in _shares(reference, generated)))


def _shares(reference: Array, generated: Array) -> tuple[Array, Array]:
    """For each vector, its mean kernel with the rest of its own set minus that with the other set."""
    sizes = enough(len(reference), len(generated))
    blocks = min(-(-max(sizes) // BLOCK), min(sizes) // 2)
    of_real, of_made = np.empty(sizes[0]), np.empty(sizes[1])
    for block in range(blocks):
        real, made = reference[block::blocks].astype(np.float64), generated[block::blocks].astype(np.float64)
        across = _kernel(real, made)
        of_real[block::blocks] = _with_the_rest(real) - across.mean(axis=1)
        of_made[block::blocks] = _with_the_rest(made) - across.mean(axis=0)
    return of_real, of_made


def _kernel(one: Array, other: Array) -> Array:
    linear = one @ other.T / one.shape[1] + 1
    return linear * linear * linear


def _with_the_rest(vectors: Array) -> Array:
    kernel = _kernel(vectors, vectors)
    return (kernel.sum(axis=1) - kernel.diagonal()) / (len(vectors) - 1)


def _pool(clips: Mapping[str, VectorSets]) -> Pooled:
    real = np.concatenate([clip.reference for clip in clips.values()])
    made = np.concatenate([clip.generated for clip in clips.values()])
    of_real, of_made = _shares(real, made)
    value, sizes = of_real.mean() + of_made.mean(), (len(of_real), len(of_made))
    rows = {}
    for name, clip in clips.items():
        real, of_real = np.split(of_real, [len(clip.reference)])
        made, of_made = np.split(of_made, [len(clip.generated)])
        rows[name] = Rows(clip.time, 2 * on_generated_rows(clip, real, made, sizes) - value)
    return Pooled(rows)


METRICS = [
    Metric(
        name=name,
        label="KID" if network == "inception" else "KID (torchvision)",
        aspect="picture",
        summary=f"Like FID, with {origin} Inception network, but not swayed by the number of frames",
        direction="lower",
        inputs=set_inputs(network),
        measure=clip_sets,
        pool=_pool,
        additive=False,
        tolerance=0.001,
        relative_tolerance=0.1,
        digits=5,
    )
    for name, network, origin in (
        ("kid", "inception", "the original"),
        ("kid_tv", "inception_tv", "torchvision's"),
    )
]
