"""The generated lips' `coarticulation` against the reference's, on the same tokens.

`coarticulation_gap` is reference minus generated: positive where the generated path is flatter.
`beta_equivalent` reads the generated mean off the reference's own ladder, its slow part plus beta times its
fast remainder: 1 is like the real lips, 0.5 like them with half of the fast motion gone. It stops at 0 and 2.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED
from tfgeval.features.lips.tokens import LaggedPath, RealPath, TokenPath, Tokens
from tfgeval.features.track import Track
from tfgeval.figures import Line, Plot
from tfgeval.metrics.base import Metric, Pooled, Rows
from tfgeval.metrics.coarticulation import TokenRatios, by_consonant, measured, ratios, too_few

BETAS = np.linspace(0, 2, 9)
SLOW_SIGMA = 0.08
_DRAWN = np.linspace(0, 2, 17)
"""The points of a drawn path, from the first vowel (0) through the consonant (1) to the second vowel (2)."""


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


@dataclass(frozen=True)
class _Gaps:
    ratios: TokenRatios
    drawn: Array
    """The two paths of the token with the widest gap."""


def _measure_gap(real: LaggedPath, made: TokenPath) -> _Gaps:
    sides = (real.path, made.tokens.centres - real.lag), (made.path, made.tokens.centres)
    reference, generated = (ratios(*side) for side in sides)
    found = measured(made.tokens, generated, reference)
    widest = np.nanargmax(reference - generated)
    drawn = [path.at(np.interp(_DRAWN, [0, 1, 2], centres[widest])) for path, centres in sides]
    return _Gaps(found, _flattened(*drawn))


def _flattened(reference: Array, generated: Array) -> Array:
    """Both paths from one origin, in the plane that shows the most of the reference's."""
    plane = np.linalg.svd(reference - reference.mean(axis=0), full_matrices=False)[2][:2].T
    return np.stack([(path - path[0]) @ plane for path in (reference, generated)])


def _gap(clip: TokenRatios) -> Array:
    assert clip.reference is not None
    return clip.reference - clip.generated


def _pool_gap(gaps: Mapping[str, _Gaps]) -> Pooled:
    clips = {name: gap.ratios for name, gap in gaps.items()}
    rows = {name: Rows(clip.time, _gap(clip)) for name, clip in clips.items()}
    table = by_consonant(
        clips.values(), {"Real": lambda c: c.reference, "Generated": lambda c: c.generated, "Gap": _gap}
    )
    widest = sorted(rows, key=lambda name: -rows[name].value.max())[:3]
    paths = [_paths(name, clips[name], gaps[name].drawn) for name in widest]
    return Pooled(rows, figures=[table, *paths], reason=too_few(clips.values()))


def _paths(name: str, clip: TokenRatios, drawn: Array) -> Plot:
    token = _gap(clip).argmax()
    sides = {"Real": clip.generated[token] + _gap(clip)[token], "Generated": clip.generated[token]}
    lines = [
        Line(
            label=f"{label} ({ratio:.2f})",
            x=[float(f"{x:.3g}") for x in path[:, 0]],
            y=[float(f"{y:.3g}") for y in path[:, 1]],
            marks=[0, len(path) // 2, len(path) - 1],
        )
        for (label, ratio), path in zip(sides.items(), drawn, strict=True)
    ]
    title = f"Widest gap of {name}: {clip.tokens.consonant[token]} at {clip.time[token]:.2f} s"
    return Plot(title=title, x_label="First axis", y_label="Second axis", lines=lines, equal_axes=True)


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
        name: Rows(clip.time, beta + (clip.generated - clip.reference @ share - beyond) / slope)
        for name, clip in clips.items()
    }
    lines = [
        Line(label="Real, rescaled", x=BETAS.tolist(), y=rungs.mean(axis=0).round(4).tolist()),
        Line(label="Generated", x=[round(beta, 3)], y=[round(generated.mean(), 4)], marks=[0]),
    ]
    return Pooled(rows, figures=[Plot(title="The beta ladder", x_label="Beta", y_label="R_pw", lines=lines)])


METRICS = (
    Metric(
        name="coarticulation_gap",
        label="Coarticulation gap",
        aspect="sync",
        summary="Real minus generated R_pw on the same tokens; positive is flatter than real",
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
        summary="The share of the real lips' fast motion that gives the generated R_pw; 1 is real",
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
