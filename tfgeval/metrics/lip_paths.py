"""Pictures of what `coarticulation` measures: how far the lips stray from the straight route of a token.

The route has two legs, from the first vowel to the consonant and on to the second vowel. Both are laid end to
end along the x axis, and y is the distance from the leg. A path with a lower ratio then looks flatter.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.lips.tokens import NO_WORDS, LaggedPath
from tfgeval.features.speech.phones import nearest
from tfgeval.features.track import Track
from tfgeval.figures import Line, Plot
from tfgeval.metrics.coarticulation import TokenRatios

TYPICAL_TOKENS = 2
LEG_STEPS = 8
_SOUNDS = ("vowel", "consonant", "vowel")
_EXAMPLES = {
    "AA": "father", "AE": "cat", "AH": "but", "AO": "law", "AW": "cow", "AY": "my", "EH": "red", "ER": "bird",
    "EY": "say", "IH": "big", "IY": "see", "OW": "go", "OY": "boy", "UH": "book", "UW": "too",
    "B": "bee", "CH": "chew", "D": "day", "DH": "they", "F": "fee", "G": "go", "HH": "he", "JH": "joy",
    "K": "key", "L": "low", "M": "me", "N": "no", "NG": "sing", "P": "pea", "R": "ray", "S": "see",
    "SH": "she", "T": "tea", "TH": "thaw", "V": "vow", "W": "we", "Y": "you", "Z": "zoo", "ZH": "measure",
}  # fmt: skip
_AVERAGE_CAPTION = (
    "A token is a vowel, a consonant and a vowel, as in “aba”. The dots are the middles of the three sounds. "
    "Lips that went straight from each pose to the next would follow the dashed line. The nearer a path lies "
    "to it, the flatter the motion. In brackets: the path's length over the straight route's. "
    "Heights are stretched."
)


@dataclass(frozen=True)
class LipPaths:
    """One clip's tokens, with the `unfolded` path of each on both sides."""

    ratios: TokenRatios
    real: Array
    generated: Array

    @classmethod
    def of(cls, ratios: TokenRatios, real: LaggedPath, generated: Track) -> "LipPaths":
        centres = ratios.tokens.centres
        return cls(ratios, unfolded(real.path, centres - real.lag), unfolded(generated, centres))


def unfolded(path: Track, centres: Array) -> Array:
    """Tokens x points x 2: the way along the straight route and the distance from it, in % of its length."""
    first, second = (_leg(path, centres[:, leg], centres[:, leg + 1]) for leg in (0, 1))
    second[:, :, 0] += first[:, -1:, 0]
    points = np.concatenate([first, second[:, 1:]], axis=1)
    return np.asarray(100 * points / points[:, -1:, :1])


def _leg(path: Track, start: Array, end: Array) -> Array:
    points = path.at(np.linspace(start, end, LEG_STEPS + 1, axis=1)).astype(float)
    points -= points[:, :1]
    heading = points[:, -1:] / np.maximum(np.linalg.norm(points[:, -1:], axis=2, keepdims=True), 1e-30)
    along = (points * heading).sum(axis=2)
    return np.stack([along, np.linalg.norm(points - along[..., None] * heading, axis=2)], axis=2)


def lip_path_plots(clips: Mapping[str, LipPaths]) -> list[Plot]:
    """The mean of all tokens, and then the most typical ones."""
    loaded = dict(clips)
    tokens = [(name, token) for name, clip in loaded.items() for token in range(len(clip.real))]
    ratios = np.concatenate([_both_ratios(clip.ratios) for clip in loaded.values()])
    paths = np.concatenate([np.stack([clip.real, clip.generated], axis=1) for clip in loaded.values()])
    title = "The lips' path, averaged over all tokens"
    plots = [_plot(title, _AVERAGE_CAPTION, paths.mean(axis=0), ratios.mean(axis=0), _SOUNDS)]
    for index in np.argsort(_oddness(ratios))[:TYPICAL_TOKENS]:
        name, token = tokens[index]
        plots.append(_token_plot(name, loaded[name].ratios, token, paths[index], ratios[index]))
    return plots


def _oddness(ratios: Array) -> Array:
    """Chiefly how far a token's gap is from the mean gap, so that its picture agrees with the metric."""
    real, generated = (ratios - ratios.mean(axis=0)).T
    return np.asarray(np.abs(real - generated) + np.abs(real) / 4)


def _spelt_out(label: str) -> str:
    example = _EXAMPLES.get(nearest(label))
    return f"{label} (as in “{example}”)" if example else label


def _both_ratios(clip: TokenRatios) -> Array:
    assert clip.reference is not None
    return np.stack([clip.reference, clip.generated], axis=1)


def _token_plot(name: str, clip: TokenRatios, token: int, paths: Array, ratios: Array) -> Plot:
    labels = tuple(map(str, clip.tokens.labels[token]))
    first, consonant, second = map(_spelt_out, labels)
    title = f"A typical token: {name} at {clip.time[token]:.2f} s"
    caption = (
        f"The consonant {consonant} between the vowels {first} and {second}. "
        f"Its gap of {ratios[0] - ratios[1]:.3f} is among the nearest to the average."
    )
    if clip.tokens.scope[token] == NO_WORDS:
        caption += " Without a transcript, the names of the sounds may be guesses."
    return _plot(title, caption, paths, ratios, labels).model_copy(update={"equal_axes": True})


def _plot(title: str, caption: str, paths: Array, ratios: Array, sounds: tuple[str, ...]) -> Plot:
    """`paths` and `ratios` hold the real lips', then the generated lips'."""

    def line(side: int, label: str) -> Line:
        x, y = paths[side].round(1).T.tolist()
        marks = [0, LEG_STEPS, 2 * LEG_STEPS]
        return Line(label=f"{label} ({ratios[side]:.3f})", x=x, y=y, marks=marks, mark_labels=list(sounds))

    real = line(0, "real lips").model_copy(update={"role": "real"})
    route = Line(label="straight route", x=[0, 100], y=[0, 0], role="guide")
    return Plot(
        title=title,
        caption=caption,
        x_label="Progress along the straight route (%)",
        y_label="Distance from the route (% of its length)",
        lines=[route, real, line(1, "generated lips")],
    )


def ladder_plot(betas: Array, rungs: Array, beta: float, generated: float) -> Plot:
    """`rungs` holds the real lips' mean ratio at each of `betas`, and `generated` the generated lips'."""
    return Plot(
        title="How much fast motion matches the generated lips?",
        caption="The line is the real lips with their fast motion turned down or up; 1 is unchanged. "
        "A dot is placed where the real lips' path would be as long as the generated lips' path.",
        x_label="Share of the fast motion kept",
        y_label="Path length over the straight route",
        lines=[
            Line(label="real lips, rescaled", x=betas.tolist(), y=rungs.round(4).tolist(), role="real"),
            Line(label="generated lips", x=[round(beta, 3)], y=[round(generated, 4)], marks=[0]),
        ],
        value_on_x=True,
    )
