"""R_pw on constructed paths, and on mesh sequences from the files to the result."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

import tfgeval
from tests.features.made import in_turn, put, staircase, textgrid
from tests.footage import DEMO
from tfgeval.errors import InputError
from tfgeval.features.lips.tokens import ACROSS, WITHIN, find_tokens
from tfgeval.features.speech.alignment import as_phones
from tfgeval.features.speech.phones import Phone
from tfgeval.features.track import Track
from tfgeval.metrics.coarticulation import coarticulation
from tfgeval.metrics.coarticulation_gap import SLOW_SIGMA

NAMES = ["coarticulation", "coarticulation_chord", "coarticulation_within", "coarticulation_across"]
PAIRED = ["coarticulation_gap", "beta_equivalent"]
ANGLES = np.linspace(0, np.pi, 2001)


@pytest.mark.parametrize(
    ("path", "centres", "through", "chord"),
    [
        ([[0, 0], [3, 4], [6, 0]], [0, 1, 2], 1, 10 / 6),
        ([[0, 0], [3, 0], [3, 4], [3, 9]], [0, 2, 3], 12 / 10, 12 / 90**0.5),
        ([0, 2, 1, 3], [0.25, 2, 2.5], 3.5 / 1.5, 3.5 / 1.5),
        (np.stack([np.cos(ANGLES), np.sin(ANGLES)], 1), [0, 1000, 2000], np.pi / 8**0.5, np.pi / 2),
        ([0, 1, 0], [0, 1, 2], 1, np.nan),
        ([5, 5, 5], [0, 1, 2], np.nan, np.nan),
        ([0, 1, 2], [0, 1, 2.5], np.nan, np.nan),
        ([0, np.nan, 2, 3, 4], [0, 3, 4], np.nan, np.nan),
        ([0, np.nan, 2, 4, 3], [2, 2.5, 4], 3, 3),
    ],
    ids=[
        "legs",
        "corner",
        "overshoot",
        "arc",
        "return",
        "still",
        "past the end",
        "over a gap",
        "after a gap",
    ],
)
def test_values_derived_by_hand(path, centres, through, chord):
    for is_chord, expected in ((False, through), (True, chord)):
        [found] = coarticulation(path, 10, [np.divide(centres, 10)], is_chord)
        assert found == pytest.approx(expected, nan_ok=True)


@given(st.integers(0, 2**32 - 1), st.floats(1e-4, 1e4))
def test_at_least_one_and_blind_to_gain_rotation_and_translation(seed, gain):
    random = np.random.default_rng(seed)
    path, centres = random.normal(size=(30, 4, 3)).cumsum(axis=0), np.sort(random.uniform(0, 29, (5, 3)))
    moved = gain * (path @ Rotation.random(rng=random).as_matrix() + random.normal(0, 50, 3))
    assert (coarticulation(path, 1, centres) >= 1).all()
    assert (coarticulation(path, 1, centres, chord=True) >= coarticulation(path, 1, centres) - 1e-9).all()
    assert coarticulation(moved, 1, centres) == pytest.approx(coarticulation(path, 1, centres))


@pytest.mark.parametrize(
    "arguments", [([], 1, [[0, 1, 2]]), ([0, 1], 1, [[1, 0, 2]]), ([0, 1], 0, [[0, 1, 2]])]
)
def test_bad_arrays_are_refused(arguments):
    with pytest.raises(InputError):
        coarticulation(*arguments)


def test_a_token_is_one_known_consonant_between_vowels_without_a_pause():
    labels = ["AA", "M", "IY", "T", "AH", "sil", "B", "AA", "S", "T", "AA", "spn", "AA"]
    tokens = find_tokens(as_phones([Phone(*p, int(i > 2)) for i, p in enumerate(in_turn(labels))]))
    assert tokens.consonant.tolist() == ["M", "T"]
    assert tokens.scope.tolist() == [WITHIN, ACROSS]
    assert tokens.centres[0] == pytest.approx([0.1, 0.3, 0.5])
    assert tokens.unknown == 1


def test_a_track_keeps_uneven_frames_in_time_and_bridges_no_gap():
    time = np.array([0, 0.04, 0.08, 0.13, 0.16, 0.2, 0.6, 0.64, 0.68])
    track = Track.from_times(time, 10 * time[:, None])
    assert track.rate == pytest.approx(25)
    for derived in (track, track.resampled(100)):
        assert derived.at([0.1, 0.4, 0.62])[:, 0] == pytest.approx([1, np.nan, 6.2], nan_ok=True)
    assert np.nanmax(track.smoothed(1).values[:6]) < 2


def mesh_run(folder, generated, reference=None, syllables=12):
    """Two lip vertices and one that is none, at 40 fps, under phones of 0.2 s."""
    phones = in_turn(["AA", *["M", "AA", "T", "AA"] * (syllables // 2)])
    words = [
        (0, 0.6, "ama"),
        *((round(0.6 + 0.8 * i, 6), round(1.4 + 0.8 * i, 6), "tama") for i in range(syllables // 2)),
    ]
    put(folder / "text" / "a.TextGrid", textgrid({"words": words, "phones": phones}))
    for side, path in {"generated": generated, "reference": reference}.items():
        if path is not None:
            other = np.random.default_rng(0).normal(size=path.shape)
            put(folder / side / "a.npy", np.hstack([path, other, 2 * path]))
    return {"run": folder, "lip_vertices": put(folder / "lips.txt", "0, 2"), "fps": 40}


def test_a_mesh_run_takes_the_plain_form(tmp_path):
    straight = np.arange(400)[:, None] * np.ones(3)
    result = tfgeval.score(**mesh_run(tmp_path, straight, staircase(400), 20), metrics=[*NAMES, PAIRED[0]])
    for name in NAMES:
        assert (result.metrics[name].value, result.metrics[name].reference) == pytest.approx((1, 2**0.5))
    assert [result.metrics[name].count for name in NAMES] == [20, 20, 10, 10]
    gap = result.metrics["coarticulation_gap"]
    assert gap.value == pytest.approx(2**0.5 - 1)
    assert gap.figures[0].rows == [["M", 10, 1.414, 1.0, 0.414], ["T", 10, 1.414, 1.0, 0.414]]


@pytest.mark.parametrize("beta", [0.3, 1, 1.6])
def test_beta_is_read_back_off_the_ladder(tmp_path, beta):
    real = gaussian_filter1d(np.random.default_rng(1).normal(size=(1700, 3)).cumsum(axis=0), 1, axis=0)
    slow = gaussian_filter1d(real, SLOW_SIGMA * 40, axis=0)
    found = tfgeval.score(
        **mesh_run(tmp_path, slow + beta * (real - slow), real, 100), metrics=PAIRED
    ).metrics
    assert found["beta_equivalent"].value == pytest.approx(beta, abs=0.02)
    assert np.sign(round(found["coarticulation_gap"].value, 6)) == np.sign(1 - beta)


def test_what_a_mesh_run_lacks_is_the_reason(tmp_path):
    def reason(arguments):
        return tfgeval.score(**arguments, metrics=NAMES[:1]).metrics["coarticulation"].reason

    assert "tokens: 4, and it needs 8" in reason(mesh_run(tmp_path, staircase(220), syllables=4))
    assert "still or out of view in all of its 12 tokens" in reason(mesh_run(tmp_path, np.ones((220, 3))))
    assert "--fps" in reason(mesh_run(tmp_path, staircase(220)) | {"fps": None})
    arguments = mesh_run(tmp_path, staircase(220))
    put(tmp_path / "text" / "a.TextGrid", "nothing")
    assert "no valid TextGrid" in reason(arguments)


def test_values_with_and_without_a_transcript_have_different_signatures(tmp_path, need):
    need("face_mesh")
    metrics = ["coarticulation", "bilabial_closure"]
    for folder in ("generated", "reference"):
        shutil.copytree(DEMO / folder, tmp_path / folder)
    for run, basis in ((DEMO, "words"), (tmp_path, "sound")):
        found = tfgeval.score(run, metrics=metrics).metrics.values()
        assert [metric.signature.rpartition("|")[2] for metric in found] == [f"basis={basis}"] * 2
