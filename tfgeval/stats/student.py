"""Student's t, and Holm's correction for many tests."""

from collections.abc import Sequence

import numpy as np

LEVEL = 0.05


def tails(t: float, freedom: float) -> float:
    """P(|T| > |t|)."""
    from scipy.special import stdtr

    return float(2 * stdtr(freedom, -abs(t)))


def critical(freedom: float, level: float = LEVEL) -> float:
    """The half-width, in standard errors, of an interval that misses with the chance `level`."""
    from scipy.special import stdtrit

    return float(-stdtrit(freedom, level / 2))


def holm_factors(chances: Sequence[float | None]) -> list[float]:
    """What each p-value is multiplied by, so that a level holds for all together. None is no test."""
    tested = sorted((chance, index) for index, chance in enumerate(chances) if chance is not None)
    factors, highest = np.ones(len(chances)), 0.0
    for passed, (chance, index) in enumerate(tested):
        left = len(tested) - passed
        highest = max(highest, chance * left)
        factors[index] = highest / chance if chance else left
    return list(factors.tolist())
