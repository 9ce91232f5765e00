"""The generated lips' `coarticulation` against the reference's, on the same tokens.

`coarticulation_gap` is reference minus generated: positive where the generated path is flatter.
`beta_equivalent` reads the generated mean off the reference's own ladder, its slow part plus beta times its
fast remainder: 1 is like the real lips, 0.5 like them with half of the fast motion gone. It stops at 0 and 2.
"""

from collections.abc import Mapping

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED
from tfgeval.features.lips.tokens import LaggedPath, RealPath, TokenPath, Tokens
from tfgeval.features.track import Track
from tfgeval.metrics.base import Metric, Pooled
from tfgeval.metrics.coarticulation import TokenRatios, by_consonant, measured, ratios, too_few
from tfgeval.metrics.lip_paths import LipPaths, ladder_plot, lip_path_plots

BETAS = np.linspace(0, 2, 9)
SLOW_SIGMA = 0.08


def ladder(path: Track, centres: Array) -> Array:
    """Tokens x `BETAS`: the ratio with the fast part of the motion scaled by each beta."""
    slow = path.smoothed(SLOW_SIGMA).values
    rungs = (Track(slow + beta * (path.values - slow), path.rate) for beta in BETAS)
    return np.stack([ratios(rung, centres) for rung in rungs], axis=1)


def beta_equivalent(rungs: Array, generated: Array) -> float:
    """From the reference's `ladder` and the generated ratios of the same tokens."""
    return float(np.interp(generated.mean(), *_rising(rungs)))


def _rising(rungs: Array) -> tuple[Array, Array]:
    """The means of the rungs and their betas. One that a few odd tokens put out of order is left out."""
    means, middle = rungs.mean(axis=0), len(BETAS) // 2
    below = [i for i in range(middle) if means[i] < means[i + 1 : middle + 1].min()]
    above = [i for i in range(middle + 1, len(BETAS)) if means[i] > means[middle:i].max()]
    if not (below and above):
        raise Unmeasurable(f"the reference's ladder does not rise on these {len(rungs)} tokens")
    return means[[*below, middle, *above]], BETAS[[*below, middle, *above]]


def _measure_gap(real: LaggedPath, made: TokenPath) -> LipPaths:
    reference = ratios(real.path, made.tokens.centres - real.lag)
    found = measured(made.tokens, ratios(made.path, made.tokens.centres), reference)
    return LipPaths.of(found, real, made.path)


def _gap(clip: TokenRatios) -> Array:
    assert clip.reference is not None
    return clip.reference - clip.generated


def _pool_gap(paths: Mapping[str, LipPaths]) -> Pooled:
    clips = {name: clip.ratios for name, clip in paths.items()}
    rows = {name: clip.rows(_gap(clip)) for name, clip in clips.items()}
    table = by_consonant(
        clips.values(), {"Real": lambda c: c.reference, "Generated": lambda c: c.generated, "Gap": _gap}
    )
    return Pooled(rows, figures=[table, *lip_path_plots(paths)], reason=too_few(clips.values()))


def _measure_beta(real: LaggedPath, made: TokenPath) -> TokenRatios:
    rungs = ladder(real.path, made.tokens.centres - real.lag)
    return measured(made.tokens, ratios(made.path, made.tokens.centres), rungs)


def _pool_beta(clips: Mapping[str, TokenRatios]) -> Pooled:
    if reason := too_few(clips.values()):
        raise Unmeasurable(reason)
    rungs = np.concatenate([clip.reference for clip in clips.values()])
    generated = np.concatenate([clip.generated for clip in clips.values()])
    beta = beta_equivalent(rungs, generated)
    share = np.maximum(1 - np.abs(BETAS - beta) / BETAS[1], 0)
    means, betas = _rising(rungs)
    slope, beyond = np.interp(beta, betas, np.gradient(means, betas)), np.mean(generated - rungs @ share)
    rows = {
        name: clip.rows(beta + (clip.generated - clip.reference @ share - beyond) / slope)
        for name, clip in clips.items()
    }
    return Pooled(rows, figures=[ladder_plot(BETAS, rungs.mean(axis=0), beta, generated.mean())])


METRICS = (
    Metric(
        name="coarticulation_gap",
        label="Coarticulation gap",
        aspect="sync",
        summary="How much less the lips curve between vowels than the real ones; positive is flatter",
        direction="zero",
        inputs=(RealPath(), Tokens(GENERATED)),
        measure=_measure_gap,
        pool=_pool_gap,
        tolerance=0.03,
    ),
    Metric(
        name="beta_equivalent",
        label="Fast lip motion kept",
        aspect="sync",
        summary="The share of the real lips' fast motion that the generated lips keep; 1 is all of it",
        direction="none",
        inputs=(RealPath(), Tokens(GENERATED)),
        measure=_measure_beta,
        pool=_pool_beta,
        additive=False,
        gate="never",
        bounds=(0, 2),
        digits=2,
    ),
)
