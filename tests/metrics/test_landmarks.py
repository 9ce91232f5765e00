import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfgeval
from tfgeval.errors import InputError
from tfgeval.features.face.landmarks import EYE_CORNERS, LIPS
from tfgeval.media.clip import resized
from tfgeval.media.write import write_video
from tfgeval.metrics.face_coverage import face_coverage
from tfgeval.metrics.lmd import lmd, lmd_mesh, lmd_mesh_norm
from tfgeval.metrics.lse import lse_c, lse_d, lse_offset
from tfgeval.networks import face_mesh

NAMES = ["lmd_mesh", "lmd_mesh_norm", "face_coverage"]


def test_lmd_of_a_mouth_that_opens():
    shut = np.array([[0, 0], [10, 0], [5, 0], [5, 0]], np.uint8)
    opened = shut + np.array([[0, 0], [0, 0], [0, 0], [0, 8]], np.uint8)
    assert lmd([shut, shut], [opened, shut]).tolist() == [(2 + 2 + 2 + 6) / 4, 0]


@given(st.integers(0, 1000), st.floats(0.1, 10))
def test_mesh_forms_see_only_the_lips_shape_in_the_picture(seed, scale):
    real, made, other = np.random.default_rng(seed).normal(size=(3, 2, 478, 3))
    other[:, LIPS, :2] = made[:, LIPS, :2] + 7
    expected = lmd(real[:, LIPS, :2], made[:, LIPS, :2])
    np.testing.assert_allclose(lmd_mesh(scale * real, scale * other), scale * expected)
    real[:, EYE_CORNERS] = [(0, 0, 0), (30, 40, 99)]
    np.testing.assert_allclose(lmd_mesh_norm(scale * real, scale * other), 2 * expected)


def test_coverage_counts_frames_where_the_reference_shows_a_face():
    assert face_coverage([1, 1, 0, 0, 1, 1], [1, 0, 1, 0, 1, 1]) == 3 / 4
    assert face_coverage(None, [1, 0, 1, 0]) == 1 / 2


@pytest.mark.parametrize("frames_late", [-15, -2, 0, 5])
def test_syncnet_arithmetic_on_sound_that_is_late(frames_late):
    lips = np.eye(100)
    sound = np.eye(100, k=-frames_late)
    assert lse_offset(lips, sound) == 40 * frames_late
    assert lse_d(lips, sound) == pytest.approx(abs(frames_late) / 100)
    assert lse_c(lips, sound) + lse_d(lips, sound) == pytest.approx(2**0.5, abs=0.08)


@pytest.mark.parametrize("function", [lmd, lmd_mesh, lmd_mesh_norm, face_coverage, lse_c, lse_d, lse_offset])
@pytest.mark.parametrize("shapes", [((478, 2), (40, 2)), ((0, 2), (0, 2))])
def test_arrays_that_do_not_fit_are_refused(function, shapes):
    with pytest.raises(InputError, match="Give"):
        function(*map(np.ones, shapes))


@pytest.fixture
def score(need, tmp_path):
    need(*face_mesh.WEIGHTS)

    def score(real, made, **options):
        write_video(tmp_path / "made.mp4", made)
        if real:
            write_video(tmp_path / "real.mp4", real)
        result = tfgeval.score(
            tmp_path / "made.mp4", ref=real and tmp_path / "real.mp4", metrics=NAMES, **options
        )
        return [result.metrics[name].value for name in NAMES]

    return score


def pasted(frames, which, source, where):
    frames = np.array(frames)
    for at in which:
        frames[at][where] = source[where]
    return list(frames)


def blanked(frames, which):
    return pasted(frames, which, np.zeros_like(frames[0]), np.s_[110:220])


def test_a_clip_against_itself_and_against_a_still_mouth(score, talk):
    assert score(talk[10:30], talk[10:30]) == [0, 0, 1]
    assert score(talk[10:30], pasted(talk[10:30], range(20), talk[10], np.s_[160:215, 105:185]))[0] > 1


def test_distances_are_in_the_references_pixels(score, talk):
    assert score(talk[10:30], [resized(frame, (576, 576)) for frame in talk[10:30]])[0] < 0.3


def test_faceless_frames_lower_the_coverage(score, talk):
    distance, _, coverage = score(blanked(talk[:20], range(4)), blanked(talk[:20], range(2, 8)))
    assert distance < 0.2 and coverage == 12 / 16


def test_a_clip_with_no_face_has_no_distance(score, talk):
    assert score(talk[:6], blanked(talk[:6], range(6))) == [None, None, 0]
