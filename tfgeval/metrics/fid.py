"""Fréchet Inception distance between all real and all generated frames of a run, as pytorch-fid.

It falls as frames are added, so compare it only at equal counts.
"""

from tfgeval.arrays import Array
from tfgeval.features.picture.embeddings import clip_sets, set_inputs
from tfgeval.metrics.base import Metric
from tfgeval.metrics.frechet import frechet_distance, pool_frechet


def fid(reference: Array, generated: Array) -> float:
    """For two sets of feature vectors, each of shape (frames, dimensions)."""
    return frechet_distance(reference, generated)


METRICS = [
    Metric(
        name=name,
        label="FID" if network == "inception" else "FID (torchvision)",
        aspect="picture",
        summary=f"How unlike the real frames the generated ones are as a set, to {origin} Inception network",
        direction="lower",
        inputs=set_inputs(network),
        measure=clip_sets,
        pool=pool_frechet,
        additive=False,
        tolerance=0.2,
        relative_tolerance=0.1,
        bounds=(0, None),
        digits=2,
    )
    for name, network, origin in (
        ("fid", "inception", "the original"),
        ("fid_tv", "inception_tv", "torchvision's"),
    )
]
