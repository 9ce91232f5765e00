"""The motion metrics and `motion_score`, on one tracked face that is moved in known ways."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

import tfgeval
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, Timed
from tfgeval.features.face.expression import POINTS, Expression
from tfgeval.features.face.head import head_of
from tfgeval.features.face.landmarks import BROWS, EYES, LIPS
from tfgeval.features.face.liveliness import amounts_of
from tfgeval.features.face.mesh import FaceMeshes
from tfgeval.features.face.pose import angles, cuts, upright_face
from tfgeval.features.lips.motion import from_mesh
from tfgeval.features.track import Track
from tfgeval.media.write import write_video
from tfgeval.metrics.beat_align import nearness, onsets, rests
from tfgeval.metrics.catalogue import named
from tfgeval.metrics.dynamics import HeadSpread, LipSpread
from tfgeval.metrics.head_turn import head_turn
from tfgeval.metrics.lmd import lmd_face
from tfgeval.metrics.motion_score import motion_score
from tfgeval.metrics.pose_error import pose_error
from tfgeval.networks import face_mesh
from tfgeval.networks.face_mesh import FaceTracker

TIME = np.arange(200) / 25


@pytest.fixture(scope="module")
def face(need, runtime, talk):
    """Upright, with its eyes 100 apart."""
    need(*face_mesh.WEIGHTS)
    return 100 * upright_face(FaceTracker(runtime.weights).track(talk[0])[None])


def wave(hertz, time=TIME):
    return np.sin(2 * np.pi * hertz * time)


def acting(face, time=TIME, head=1.0, brows=1.0, lids=1.0, lips=1.0, shake=0.0):
    """Meshes of a talker whose every motion has a gain."""
    points = np.tile(face, (len(time), 1, 1))
    points[:, BROWS.ravel(), 1] += brows * wave(0.5, time)[:, None]
    points[:, LIPS[1:10], 1] += 5 * lips * wave(4, time)[:, None]
    shut = lids * np.maximum(1 - np.abs(time % 2 - 1) / 0.12, 0)[:, None, None]
    upper, lower = EYES[:, 1:].reshape(-1, 2).T
    points[:, upper] += shut * (points[:, lower] - points[:, upper])
    turns = head * np.column_stack([4 * wave(0.5, time), 2 * wave(0.75, time), wave(0.25, time)])
    points = points @ Rotation.from_euler("YXZ", turns, degrees=True).as_matrix().mT
    points[..., 0] += (8 * head * wave(0.375, time))[:, None]
    points[..., :2] += np.random.default_rng(0).normal(0, shake, (len(time), 1, 2))
    return points + 300


@given(st.lists(st.floats(-80, 80), min_size=3, max_size=3))
def test_angles_are_scipys(degrees):
    turn = Rotation.from_euler("YXZ", [degrees], degrees=True).as_matrix()
    assert angles(turn)[0] == pytest.approx(degrees, abs=1e-9)


@pytest.mark.parametrize("roll", [0, 90, 180])
def test_head_diversity_is_the_mean_deviation_however_the_camera_is_held(face, roll):
    points = acting(face) @ Rotation.from_euler("z", roll, degrees=True).as_matrix()
    rows = HeadSpread(GENERATED).compute(None, head_of(TIME, points))
    assert rows.value[:, 0].mean() == pytest.approx((4 + 2 + 1) / 3 / 2**0.5, rel=0.01)


def test_brow_dynamics_sees_the_brows_alone(face):
    def value(**gains):
        return HeadSpread(GENERATED).compute(None, head_of(TIME, acting(face, **gains))).value[:, 1].mean()

    assert value(brows=0) == pytest.approx(0, abs=1e-6)
    assert 0.5 * 2**0.5 < value(brows=2) <= 2**0.5


def test_lip_dynamics_is_the_mean_deviation_of_all_distances_and_names_a_frozen_stretch(face):
    points = acting(face, head=0)
    points[150:] = points[153]
    rows = LipSpread(GENERATED).compute(None, from_mesh(TIME, points)).value
    assert rows.mean() == pytest.approx(
        np.std([pdist(one) for one in points[:, LIPS]], axis=0).mean(), rel=1e-4
    )
    assert rows[175:].max() < 0.01 * rows[:150].mean()


def test_a_photo_has_no_dynamics(face):
    with pytest.raises(Unmeasurable):
        head_of(TIME[:1], face[None])
    with pytest.raises(Unmeasurable):
        LipSpread(GENERATED).compute(None, from_mesh(TIME[:1], face[None]))


def test_too_few_frames_a_second_hide_a_jerky_head_and_give_no_value(face):
    with pytest.raises(Unmeasurable, match="10 frames a second"):
        head_of(TIME[::5], acting(face)[::5])


def test_a_cut_is_no_motion_and_a_violent_shake_is_no_cut(face):
    points = acting(face)
    whole = amounts_of(head_of(TIME, points))
    points[100:] += 80
    assert np.flatnonzero(cuts(points)).tolist() == [100]
    assert motion_score(whole, amounts_of(head_of(TIME, points))).value > 0.99
    assert not cuts(acting(face, shake=20)).any()


def test_pose_error_and_lmd_face(face):
    turned = face @ Rotation.from_euler("YXZ", [6, -3, 0], degrees=True).as_matrix().T
    assert pose_error(face[None], 2 * turned[None] + 9) == pytest.approx([3])
    moved = face + 7
    moved[:234, 0] += 4
    assert lmd_face(face, moved) == pytest.approx(2)


def test_a_turn_is_positive_where_the_nose_goes_right_or_up(face):
    turned = face @ Rotation.from_euler("yx", [[-20, 0], [0, -10]], degrees=True).as_matrix().mT
    nose = turned[:, 1] - turned.mean(1) - (face[1] - face.mean(0))
    assert nose[0, 0] > 5 and nose[1, 1] < -5
    assert head_turn(face[None], 2 * turned + 9) == pytest.approx(np.array([[20, 0], [0, 10]]), abs=1e-3)


def test_face_size_is_as_displayed_and_survives_a_nod(face):
    nodding = face @ Rotation.from_euler("xz", [[0, 90], [40, 90]], degrees=True).as_matrix().mT
    rows = named("face_size").measure(FaceMeshes(TIME[:2], nodding / (2, 1, 1), np.full(2, 2.0)))
    assert rows.value == pytest.approx([np.linalg.norm(face[10] - face[152])] * 2)


def expression_fid(real, made):
    metric = named("expression_fid")
    sides = [Expression(GENERATED).compute(None, FaceMeshes(TIME, points)) for points in (real, made)]
    return metric.pool({"clip": metric.measure(*sides, None)}).rows["clip"].mean()


def test_expression_fid_sees_the_face_and_not_the_head(face):
    real = acting(face)
    assert expression_fid(real, acting(face, head=3)[::-1]) == pytest.approx(0, abs=1e-3)
    assert expression_fid(real, acting(face, lips=0)) == pytest.approx(9 * 25 / 2 / len(POINTS), rel=0.02)


def test_expression_fid_is_the_textbook_formula():
    real, made = np.random.default_rng(0).normal(size=(2, 200, 6)) * [[[1]], [[2]]] + 5
    metric, one, other = named("expression_fid"), np.cov(real.T), np.cov(made.T)
    expected = np.sum((real.mean(0) - made.mean(0)) ** 2) + np.trace(one + other - 2 * sqrtm(one @ other))
    rows = metric.pool({"a": metric.measure(Timed(TIME, real), Timed(TIME, made), None)}).rows["a"]
    assert rows.mean() == pytest.approx(expected.real / len(POINTS))


def test_onsets_are_where_bursts_begin():
    samples = np.random.default_rng(0).normal(0, 0.001, 48000)
    for start in (8000, 20000, 36000):
        samples[start : start + 3000] *= 100
    assert onsets(samples) == pytest.approx([0.5, 1.25, 2.25], abs=0.03)
    assert not len(onsets(np.zeros(16000)))


def test_a_head_rests_where_it_turns_back_and_a_still_one_never():
    nodding = np.column_stack([3 * np.cos(np.pi * TIME), 0 * TIME, 0 * TIME])
    assert rests(Track(nodding, 25)) == pytest.approx(np.arange(1, 8))
    assert nearness(np.array([1, 2.1, 9]), np.arange(1, 8)) == pytest.approx([1, np.exp(-0.5), 0])
    assert not nearness(np.ones(1), rests(Track(0 * nodding, 25))).any()


def score(face, real=True, **gains):
    amounts = [amounts_of(head_of(TIME, points)) for points in (acting(face), acting(face, **gains))]
    return 100 * motion_score(amounts[0] if real else None, amounts[1]).value


@pytest.mark.parametrize(
    ("fault", "steps", "worst"),
    [
        ("head", [0.7, 0.4, 0.1], 10),
        ("head", [1.5, 3, 6], 15),
        ("shake", [1, 2, 4], 10),
        ("lids", [0.5, 0], 70),
        ("brows", [0.5, 0], 95),
    ],
)
def test_motion_score_falls_along_each_ladder(face, fault, steps, worst):
    values = [score(face), *(score(face, **{fault: step}) for step in steps)]
    assert values[0] == 100 and values[-1] < worst
    assert (np.diff(values) < 0).all()


def test_on_the_norms_a_talker_passes_and_a_photo_fails_however_it_is_moved(face):
    assert score(face, real=False) > 95
    photo = acting(face, head=0, brows=0, lids=0, lips=0)
    swayed = photo + 15 * wave(0.4)[:, None, None]
    for points in (photo, swayed, acting(face, head=0), acting(face, head=0, shake=0.3)):
        assert motion_score(None, amounts_of(head_of(TIME, points))).value < 0.1


def test_a_frozen_quarter_costs_about_a_quarter_and_a_frozen_reference_is_no_yardstick(face):
    points = acting(face)
    points[150:] = points[150]
    assert motion_score(None, amounts_of(head_of(TIME, points))).value == pytest.approx(0.77, abs=0.04)
    frozen = amounts_of(head_of(TIME, points[[0] * 200]))
    assert motion_score(frozen, frozen).value < 0.01


@pytest.mark.parametrize("rate", [15, 30, 60])
def test_the_frame_rate_hardly_moves_the_score(face, rate):
    time = np.arange(8 * rate) / rate
    real, made = (amounts_of(head_of(at, acting(face, at))) for at in (TIME, time))
    assert motion_score(real, made).value > 0.98


def test_a_frozen_photo_is_far_from_the_real_video_on_every_motion_metric(face, talk, tmp_path):
    write_video(tmp_path / "real.mp4", talk[:40])
    write_video(tmp_path / "made.mp4", [talk[0]] * 40)
    names = ["lip_jitter", "lip_dynamics", "head_diversity", "brow_dynamics", "motion_score"]
    result = tfgeval.score(tmp_path / "made.mp4", ref=tmp_path / "real.mp4", metrics=names)
    for metric in result.metrics.values():
        assert metric.value < 0.3 * metric.reference
        assert metric.badness(metric.value) > metric.badness(metric.reference)
