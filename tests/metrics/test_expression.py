"""Blinks and head motion, on meshes whose motion is known."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tfgeval.errors import Unmeasurable
from tfgeval.features.face.landmarks import EYES
from tfgeval.features.face.mesh import FaceMeshes
from tfgeval.metrics import blinks, head_motion

METRICS = {metric.name: metric for metric in (*blinks.METRICS, *head_motion.METRICS)}


def face(time, opened=0.3, yaw=0.0):
    """Eyes 30 px wide, with outer corners 100 px apart."""
    points = np.tile(np.random.default_rng(0).uniform(-50, 50, (478, 3)), (len(time), 1, 1))
    for side, ((outer, inner), *lids) in zip((-1, 1), EYES, strict=True):
        points[:, outer], points[:, inner] = (50 * side, 0, 0), (20 * side, 0, 0)
        for upper, lower in lids:
            points[:, upper] = points[:, lower] = (35 * side, 0, 0)
            points[:, upper, 1] -= 30 * opened
    turns = Rotation.from_euler("y", np.broadcast_to(yaw, time.shape)[:, None], degrees=True)
    return points @ turns.as_matrix().mT + 200


def value(name, time, points):
    return METRICS[name].measure(FaceMeshes(time, points)).mean()


def dips(time, moments, width=0.16, depth=0.9):
    """Triangular dips, `width` seconds wide at half depth."""
    return 0.3 * (1 - depth * sum(np.maximum(1 - np.abs(time - moment) / width, 0) for moment in moments))


@pytest.mark.parametrize("rate", [25, 30, 60])
def test_three_blinks_in_twelve_seconds_at_any_rate(rate):
    time = np.arange(12 * rate) / rate
    points = face(time, dips(time, [2, 5, 5.6]), yaw=40 * np.sin(time))
    assert value("blink_rate", time, points) == pytest.approx(15)
    assert value("blink_duration", time, points) == pytest.approx(160)


def test_squints_closed_eyes_and_noise_are_no_blinks():
    time = np.arange(300) / 25
    opened = np.where((time > 6) & (time < 8), 0.03, dips(time, [2], depth=0.2))
    points = face(time, opened + np.random.default_rng(1).normal(0, 0.008, 300))
    assert value("blink_rate", time, points) == 0
    with pytest.raises(Unmeasurable, match="never blink"):
        value("blink_duration", time, points)


def test_a_flat_bottom_with_a_bump_is_one_blink():
    opened = np.array([0.3] * 20 + [0.02, 0.04, 0.02] + [0.3] * 20, np.float32)
    assert len(blinks.find_blinks(np.arange(43) / 25, opened)[0]) == 1


def test_time_without_a_face_is_not_counted_or_crossed():
    time = np.arange(300) / 25
    points = face(time, dips(time, [2]), yaw=np.where(time < 6, 0, 30))
    points[100:250] = np.nan
    assert value("blink_rate", time, points) == pytest.approx(10)
    assert value("head_motion", time, points) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("steps", [[0.04], [1 / 60], [0.02, 0.04, 0.08]])
def test_a_steady_turn_has_its_speed_and_no_jitter(steps):
    time = np.resize(steps, 90).cumsum()
    points = face(time, yaw=10 * time) * 3 + 20 * time[:, None, None]
    assert value("head_motion", time, points) == pytest.approx(10, rel=0.002)
    assert value("head_jitter", time, points) < 0.001


def test_a_shake_of_two_pixels_is_two_percent_of_the_eye_distance():
    time = np.arange(500) / 25
    points = face(time)
    points[..., 0] += 2 * (-1) ** np.arange(500)[:, None]
    assert value("head_jitter", time, points) == pytest.approx(2, rel=0.03)
    assert value("head_motion", time, points) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("time", [np.zeros(1), np.arange(10) / 25, np.arange(50) / 5])
def test_too_little_motion_to_see_is_no_value(name, time):
    with pytest.raises(Unmeasurable, match="no face shows"):
        value(name, time, face(time))
