import numpy as np
import pytest

from tfgeval.features.lips.tokens import LaggedPath, SpokenTokens
from tfgeval.features.track import Track
from tfgeval.metrics.coarticulation import measured, ratios
from tfgeval.metrics.lip_paths import LEG_STEPS, LipPaths, lip_path_plots, unfolded

RATE = 40


def arches(heights):
    """A token each 2 s, along x. Each leg is a tent of that height over a length of 1."""
    x = np.arange(2 * RATE * len(heights) + 1) / RATE
    y = np.append(np.repeat(heights, 2 * RATE), 0) * (1 - np.abs(2 * (x % 1) - 1))
    return Track(np.stack([x, 0.6 * y, 0.8 * y], axis=1), RATE)


def length(x, y):
    return np.hypot(np.diff(x), np.diff(y)).sum()


def test_a_drawn_path_is_as_long_as_its_ratio_says_however_the_route_bends():
    bent = Track(np.array([[0, 0], [1, 1], [2, 0], [3, 0.5], [2, 1]], float), 1)
    centres = np.array([[0, 2, 4]], float)
    (path,) = unfolded(bent, centres)
    assert path[[0, LEG_STEPS, -1]] == pytest.approx(np.array([[0, 0], [200 / 3, 0], [100, 0]]))
    assert length(*path.T) == pytest.approx(100 * ratios(bent, centres)[0])


def test_typical_tokens_are_drawn_and_flatter_lips_lie_lower():
    real, made = arches([0.4, 0.05, 0.42, 1.0]), arches([0.2, 0.05, 0.21, 0.0])
    centres = 2 * np.arange(4)[:, None] + np.arange(3.0)
    tokens = SpokenTokens(centres, np.array([["AA", c, "IY"] for c in "BDMT"]), np.ones(4), 0)
    found = measured(tokens, ratios(made, centres), ratios(real, centres))
    average, *typical = lip_path_plots({"a": LipPaths.of(found, LaggedPath(real, 0.0), made)})

    assert sorted(plot.lines[1].mark_labels for plot in typical) == [["AA", "B", "IY"], ["AA", "M", "IY"]]
    assert "between the vowels AA (as in “father”) and IY (as in “see”)" in typical[0].caption
    assert average.lines[1].mark_labels == ["vowel", "consonant", "vowel"]
    assert f"{found.reference.mean():.3f}" in average.lines[1].label
    assert f"{found.generated.mean():.3f}" in average.lines[2].label
    for plot in typical:
        route, real_line, made_line = plot.lines
        assert (route.role, real_line.role, route.y) == ("guide", "real", [0, 0])
        assert max(made_line.y) == pytest.approx(max(real_line.y) / 2, abs=0.1)
