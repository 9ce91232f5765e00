"""The Fréchet distance between two sets of vectors, which FID and its kin share.

It is |m1 - m2|^2 + tr S1 + tr S2 - 2 tr sqrt(S1 S2), in float64 with divisor N - 1. With S = F F^T the last
trace is the sum of the singular values of F1^T F2, which is real, finite and quick for any number of vectors.
It falls as vectors are added, so compare it only at equal counts.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.picture.embeddings import (
    VectorSets,
    enough,
    on_generated_rows,
    set_sizes,
)
from tfgeval.metrics.base import Pooled, Rows

_BLOCK = 2048


def frechet_distance(reference: Array, generated: Array) -> float:
    """For two sets of feature vectors, each of shape (count, dimensions)."""
    enough(len(reference), len(generated))
    return _distance(_Gaussian.fit(lambda: [reference]), _Gaussian.fit(lambda: [generated]))[0]


@dataclass(frozen=True)
class _Gaussian:
    count: int
    mean: Array
    factor: Array

    @staticmethod
    def fit(parts: Callable[[], Iterable[Array]]) -> "_Gaussian":
        """Two passes over the parts, holding few of them at a time."""
        count, total = 0, np.zeros(1)
        for part in parts():
            count, total = count + len(part), total + part.sum(axis=0, dtype=np.float64)
        mean = total / count
        centred = ((block - mean) / np.sqrt(count - 1) for part in parts() for block in _blocks(part))
        if count <= len(mean):
            return _Gaussian(count, mean, np.concatenate(list(centred)).T)
        variances, axes = np.linalg.eigh(sum(block.T @ block for block in centred))
        return _Gaussian(count, mean, axes * np.sqrt(variances.clip(0)))

    def influence(self, vectors: Array, other: "_Gaussian", transport: Array) -> Array:
        """Each vector's first-order effect on the distance, up to a constant."""
        parts = []
        for block in _blocks(vectors):
            centred = block - self.mean
            spread = (centred**2).sum(axis=1) - ((centred @ transport) ** 2).sum(axis=1)
            parts.append(2 * centred @ (self.mean - other.mean) + spread)
        return np.concatenate(parts)


def _blocks(vectors: Array) -> Iterable[Array]:
    return (vectors[start : start + _BLOCK] for start in range(0, len(vectors), _BLOCK))


def _distance(real: _Gaussian, made: _Gaussian) -> tuple[float, Array, Array]:
    """The distance, and a factor of the optimal transport map from each side to the other."""
    left, singular, right = np.linalg.svd(real.factor.T @ made.factor, full_matrices=False)
    traces = (real.factor**2).sum() + (made.factor**2).sum() - 2 * singular.sum()
    kept = singular > 1e-10 * singular[0]
    scale = singular[kept] ** -0.5
    value = max(0.0, float(((real.mean - made.mean) ** 2).sum() + traces))
    return value, made.factor @ right[kept].T * scale, real.factor @ left[:, kept] * scale


def pool_frechet(clips: Mapping[str, VectorSets]) -> Pooled:
    sizes = set_sizes(clips)
    real = _Gaussian.fit(lambda: (clip.reference for clip in clips.values()))
    made = _Gaussian.fit(lambda: (clip.generated for clip in clips.values()))
    value, from_real, from_made = _distance(real, made)
    shares = {}
    for name, clip in clips.items():
        of_real = real.influence(clip.reference, made, from_real)
        of_made = made.influence(clip.generated, real, from_made)
        shares[name] = clip.time, on_generated_rows(clip, of_real, of_made, sizes)
    centre = sum(share.sum() for _, share in shares.values()) / made.count
    return Pooled({name: Rows(time, value + share - centre) for name, (time, share) in shares.items()})
