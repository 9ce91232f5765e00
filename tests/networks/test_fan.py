"""FAN and its S3FD beside `face-alignment`, stage by stage, on seeded weights."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import tfgeval
from tests import seeded
from tests.footage import save_frames
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, Frames
from tfgeval.features.face.fan_points import FanPoints
from tfgeval.media.clip import resized
from tfgeval.networks import fan, s3fd
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

face_alignment = pytest.importorskip("face_alignment", exc_type=ImportError)


@pytest.fixture(scope="module")
def frames(talk):
    return [resized(frame, (144, 144))[:, 5:135].copy() for frame in talk[15:17]]


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory, frames, face_box):
    folder = tmp_path_factory.mktemp("fan")
    return {
        "fan": seeded.fan_checkpoint(folder / "fan.pth", frames[0], face_box / 2),
        "fan_s3fd": seeded.fan_s3fd_checkpoint(folder / "s3fd.pth", frames),
    }


@pytest.fixture(scope="module")
def ours(checkpoints):
    return Runtime(Weights(checkpoints), "cpu")


def package(checkpoints):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(face_alignment.api, "load_file_from_url", lambda _: checkpoints["fan"])
        return face_alignment.FaceAlignment(
            face_alignment.LandmarksType.TWO_D,
            device="cpu",
            flip_input=False,
            compile=False,
            face_detector_kwargs={"path_to_detector": checkpoints["fan_s3fd"]},
        )


@pytest.fixture(scope="module")
def theirs(checkpoints):
    return package(checkpoints)


def wrong_inputs(frames):
    """In place of the first frame: its colour channels swapped, and the frame after it."""
    return [frames[0][..., ::-1].copy(), frames[1]]


def points_of(runtime, frames):
    batch = Frames(frames, np.arange(len(frames)), np.arange(len(frames)) / 25, None)
    return FanPoints(GENERATED).start(runtime).push(batch)


def largest(boxes):
    return max(boxes, key=lambda box: np.prod(box[2:4] - box[:2]))


def test_boxes(ours, theirs, frames):
    expected = np.array(theirs.face_detector.detect_from_image(frames[0]))[:, :4]
    assert len(expected) > 10 and np.ptp(np.log2(expected[:, 2] - expected[:, 0])) > 3
    right, *wrong = s3fd.fan_boxes(ours, [frames[0], *wrong_inputs(frames)])
    np.testing.assert_allclose(right, expected, atol=0.01)
    assert not any(
        boxes.shape == expected.shape and np.allclose(boxes, expected, atol=0.01) for boxes in wrong
    )


@given(st.integers(0, 10_000))
def test_crop(frames, seed):
    random = np.random.default_rng(seed)
    corner, size = random.uniform(-10, 100, 2), random.uniform(20, 200, 2)
    centre = corner + size / 2 - (0, 0.12 * size[1])
    expected = face_alignment.utils.crop(frames[0], centre, size.sum() / 195)
    np.testing.assert_array_equal(fan.crop(frames[0], np.append(corner, corner + size)), expected)


def test_heatmaps(ours, theirs, frames, face_box):
    crops = [fan.crop(frame, face_box / 2) for frame in [frames[0], *wrong_inputs(frames)]]
    with torch.no_grad():
        expected = theirs.face_alignment_net(torch.from_numpy(crops[0]).permute(2, 0, 1)[None] / 255)[-1]
    right, *wrong = np.abs(ours.run(fan.FAN, crops)[0] - expected.numpy()).max(axis=(1, 2, 3))
    assert right < 0.002 and min(wrong) > 0.2


def test_landmarks_from_the_picture(ours, theirs, frames):
    box = largest(theirs.face_detector.detect_from_image(frames[0]))
    with pytest.MonkeyPatch.context() as patch:
        for name in ("transform_np", "_get_preds_fromhm"):  # compiling them takes longer than all the rest
            patch.setattr(face_alignment.utils, name, getattr(face_alignment.utils, name).py_func)
        (expected,) = theirs.get_landmarks(frames[0], [box])
    right, *wrong = (points_of(ours, [frames[0], *wrong_inputs(frames)]) != expected).any(axis=2).sum(axis=1)
    assert right == 0 and min(wrong) > 10


def test_lmd_of_a_run(ours, checkpoints, frames, tmp_path):
    real, made = save_frames(tmp_path / "real", frames), save_frames(tmp_path / "made", [frames[0]] * 2)
    rows = tfgeval.score(made, real, metrics="lmd", weights=checkpoints, device="cpu").rows["lmd"]["made"]
    first, second = (lips - lips.mean(axis=0) for lips in points_of(ours, frames)[:, 48:68])
    assert rows.value == pytest.approx([0, np.linalg.norm(first - second, axis=1).mean()], rel=1e-5)
    assert rows.value[1] > 0


def test_the_makers_weights(need, runtime, talk):
    need("fan", "fan_s3fd")
    (expected,) = package({name: runtime.weights.path(name) for name in ("fan", "fan_s3fd")}).get_landmarks(
        talk[0]
    )
    found, blank = points_of(runtime, [talk[0], talk[0] * 0])
    assert np.abs(found - expected).mean() < 0.05 and np.isnan(blank).all()


def test_a_tiny_picture_has_no_value(ours, frames):
    with pytest.raises(Unmeasurable, match="at least 32 px"):
        points_of(ours, [frames[0][:31]])


def test_the_other_s3fd_is_refused(checkpoints, frames):
    with pytest.raises(InputError, match="another network"):
        s3fd.syncnet_boxes(Runtime(Weights({"syncnet_s3fd": checkpoints["fan_s3fd"]}), "cpu"), frames)
