"""Student's t and Holm's correction, without SciPy, whose import would take longer than a comparison."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from tfgeval.arrays import Array


@cache
def _quadrature() -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(40)
    return (nodes + 1) / 2, weights / 2


def tails(t: float, freedom: int) -> float:
    """P(|T| > |t|). With T = sqrt(n) cot(a), the angle a has a density proportional to sin(a)^(n - 1)."""
    nodes, weights = _quadrature()
    end = math.atan2(math.sqrt(freedom), abs(t))
    start = max(0.0, end - 10 / math.sqrt(freedom))
    area = (end - start) * (weights @ np.sin(start + (end - start) * nodes) ** (freedom - 1))
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(math.pi)
    return min(1.0, float(2 * scale * area))


@cache
def critical(freedom: int) -> float:
    """The half-width of a 95% interval, in standard errors."""
    low, high = 1.9, 13.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if tails(middle, freedom) > 0.05 else (low, middle)
    return high


def holm(chances: Sequence[float]) -> list[float]:
    """P-values adjusted so that a level holds for all of them together."""
    order = np.argsort(chances)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(chances, order) * np.arange(len(order), 0, -1))
    return list(map(float, np.minimum(adjusted, 1)))
