import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.transform import SimilarityTransform

from tfgeval.errors import InputError
from tfgeval.features.face.landmarks import LIPS, RIGID, similarity_fit
from tfgeval.media.clip import Clip, resized
from tfgeval.networks import face_mesh
from tfgeval.networks.face_detector import FaceDetector
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.sampling import sample_picture
from tfgeval.networks.weights import Weights


@pytest.fixture
def weights(need, runtime):
    need(*face_mesh.WEIGHTS)
    return runtime.weights


def frames_of(path, count):
    return [frame.pixels for frame in islice(Clip(path).frames(), count)]


def track(weights, frames, face=None):
    return list(map(FaceTracker(weights, face).track, frames))


def painted(frame, where, level):
    frame = frame.copy()
    frame[where] = level
    return frame


def two_faces(frame):
    """A small face on the left and a large one on the right."""
    return np.hstack([np.pad(resized(frame, (216, 216)), ((36, 36), (36, 36), (0, 0))), frame])


@pytest.mark.parametrize(
    "name", ["grid/s1/bbaf4p.mpg", "methods/reference/hdtf3.mp4", "methods/reference/talkvid1.mp4"]
)
def test_mesh_matches_mediapipe(weights, shared, data, name):
    expected = np.load(shared / "expected" / "face_mesh.npz")[name]
    error = np.linalg.norm(track(weights, frames_of(data / name, len(expected))) - expected, axis=-1)
    assert error[:, LIPS].mean() < 0.2
    assert error[:, :468].mean() < 0.2
    assert error[:, 468:].mean() < 0.3


def test_identical_frames_give_identical_meshes(weights, talk):
    assert np.ptp(track(weights, [talk[20]] * 6), axis=0).max() == 0


def test_a_picture_that_freezes_comes_to_rest(weights, talk):
    assert np.ptp(track(weights, [*talk[10:20:2], *[talk[20]] * 6])[-5:], axis=0).max() == 0


def test_a_still_with_faint_noise_hardly_moves(weights, talk):
    noise = np.random.default_rng(0).random((12, *talk[20].shape)) < 0.05
    meshes = np.array(track(weights, np.minimum(talk[20], 254) + noise))
    assert meshes.std(axis=0).mean() < 0.01


@pytest.mark.parametrize("shift", [0.3, 1, 3])
def test_a_shake_after_stillness_is_measured(weights, talk, shift):
    moved = ndimage.shift(talk[20], (0, shift, 0), order=1, mode="nearest")
    meshes = np.array(track(weights, [talk[20]] * 3 + [moved, talk[20]] * 4))
    assert np.abs(np.diff(meshes[2:, :, 0].mean(axis=1))).mean() == pytest.approx(shift, abs=0.15)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_face_is_fitted_the_right_way_up(weights, talk, quarters):
    (upright,), (turned,) = track(weights, talk[:1]), track(weights, [np.rot90(talk[0], quarters)])
    back = np.linalg.matrix_power([[0, 1], [-1, 0]], quarters)
    assert np.abs((turned[:, :2] - 144) @ back + 144 - upright[:, :2]).mean() < 1.5


def test_pixels_that_are_not_square(weights, talk):
    squeezed = FaceTracker(weights, pixel_aspect=1.5).track(resized(talk[0], (192, 288)))
    assert np.abs(squeezed * (1.5, 1, 1) - track(weights, talk[:1])[0]).mean() < 0.3


@given(st.integers(0, 1000))
def test_sampling_a_picture_matches_scipy(seed):
    random = np.random.default_rng(seed)
    image, matrix = random.integers(0, 256, (7, 9, 3), np.uint8), random.normal(size=(2, 3)) * (1, 1, 4)
    rows, columns = np.mgrid[:6, :6]
    places = np.tensordot(matrix, [columns, rows, np.ones((6, 6))], 1)[::-1]
    expected = [
        ndimage.map_coordinates(image[..., c] / 255, places, order=1, mode="nearest") for c in range(3)
    ]
    np.testing.assert_allclose(sample_picture(image, matrix, 6), np.dstack(expected), atol=1e-5)


@pytest.mark.parametrize(("name", "count"), [("portrait_1080x1920_hevc", 1), ("several_panels", 7)])
def test_detector_finds_every_face_in_real_clips(weights, data, name, count):
    assert len(FaceDetector(weights).detect(*frames_of(data / "wild" / f"{name}.mp4", 1))) == count


@pytest.mark.parametrize("name", ["speaker04", "speaker06"])
def test_what_takes_no_mesh_is_not_a_second_face(weights, data, name):
    (frame,) = frames_of(data / "speakers" / f"{name}.mp4", 1)
    assert len(FaceDetector(weights).detect(frame)) == 2
    (face,) = FaceTracker(weights).detect(frame)
    assert face.score > 0.8


def test_detector_lists_the_largest_first(weights, talk):
    large, small = FaceDetector(weights).detect(two_faces(talk[0]))
    assert small.box[2] < 288 < large.box[0]
    assert large.points[0, 0] < large.points[1, 0]


@pytest.mark.parametrize("shape", [(1920, 1080), (1080, 1080), (300, 2400)])
def test_a_small_face_in_a_large_picture(weights, talk, shape):
    canvas = np.full((*shape, 3), 170, np.uint8)
    canvas[100:292, 500:692] = resized(talk[0], (192, 192))
    (alone,), (placed,) = track(weights, talk[:1]), track(weights, [canvas])
    assert np.abs(placed[:, :2] - (500, 100) - alone[:, :2] * 192 / 288).mean() < 1


def test_a_face_that_fills_a_tiny_picture(weights, talk):
    assert track(weights, [resized(talk[0][95:215, 82:202], (96, 96))])[0] is not None


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (64, 64), (480, 640)])
def test_noise_holds_no_face(weights, shape):
    assert track(weights, [np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)]) == [None]


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("where", [np.s_[:], np.s_[100:210, 90:195]])
def test_a_covered_face_is_lost_and_found_again(weights, talk, where, level):
    frames = [painted(frame, where, level) if 2 <= at < 5 else frame for at, frame in enumerate(talk[:7])]
    assert [mesh is not None for mesh in track(weights, frames)] == [1, 1, 0, 0, 0, 1, 1]


def test_dark_and_blurred_faces_are_not_taken_for_covered(weights, talk):
    frames = [talk[0], talk[1] // 8, resized(resized(talk[2], (36, 36)), (288, 288))]
    assert all(mesh is not None for mesh in track(weights, frames))


def test_the_named_face_is_never_swapped_for_another(weights, talk):
    frames = [two_faces(frame) for frame in talk[:4]]
    frames[0], frames[2] = (painted(frames[at], np.s_[:, :288], 0) for at in (0, 2))
    meshes = track(weights, frames, face=(0.25, 0.5))
    assert [mesh is None for mesh in meshes] == [True, False, True, False]
    assert max(meshes[1][:, 0].max(), meshes[3][:, 0].max()) < 288
    assert track(weights, frames[1:2])[0][:, 0].min() > 288


def test_the_frame_after_a_cut_is_as_exact_as_any(weights, talk):
    before, after = track(weights, [talk[0], np.roll(talk[0], 30, axis=1)])
    assert np.abs(after[LIPS, :2] - (30, 0) - before[LIPS, :2]).mean() < 0.4


def test_threads_do_not_disturb_each_other(weights, talk):
    clips = [talk[10:20], talk[40:50]]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda frames: track(weights, frames), clips))
    np.testing.assert_array_equal(together, [track(weights, frames) for frames in clips])


def test_tracking_is_quiet_and_needs_neither_torch_nor_opencv(weights):
    script = (
        "import sys, skimage.data\n"
        "from tfgeval.networks.face_mesh import FaceTracker, Weights\n"
        "mesh = FaceTracker(Weights()).track(skimage.data.astronaut())\n"
        "print(mesh.shape, {'torch', 'cv2'} & {*sys.modules})"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("(478, 3) set()\n", "")


@pytest.mark.parametrize("name", face_mesh.WEIGHTS)
@pytest.mark.parametrize("content", ["text", "empty", "another model"])
def test_a_wrong_file_is_named(weights, talk, tmp_path, name, content):
    other = weights.path("face_detector" if name != "face_detector" else "face_detector_near")
    wrong = tmp_path / "wrong.tflite"
    wrong.write_bytes({"text": b"not a model at all", "empty": b""}.get(content, other.read_bytes()))
    with pytest.raises(InputError, match=r"wrong\.tflite is not"):
        track(Weights({name: wrong}), talk[:1])


def test_rigid_points_hold_still_while_the_lips_move(weights, data):
    meshes = np.array(track(weights, frames_of(data / "grid/s1/bbaf4p.mpg", 75)))
    motion = similarity_fit(meshes[:, RIGID], meshes[0, RIGID])(meshes)[..., :2].std(axis=0).max(axis=-1)
    assert motion[RIGID].max() < motion[LIPS].mean() / 2


@given(st.integers(0, 1000), st.sampled_from([2, 3]), st.booleans())
def test_similarity_fit_matches_scikit_image(seed, dimensions, mirrored):
    random = np.random.default_rng(seed)
    source = random.normal(size=(3, 9, dimensions))
    target = source[0] * (-1 if mirrored else 1, *[2] * (dimensions - 1)) + random.normal(
        size=(9, dimensions)
    )
    expected = [SimilarityTransform.from_estimate(points, target)(points) for points in source]
    np.testing.assert_allclose(similarity_fit(source, target)(source), expected, atol=1e-9)


def test_similarity_fit_recovers_a_pose_and_passes_gaps_on():
    points, turn = np.random.default_rng(0).normal(size=(8, 3)), Rotation.from_rotvec([0.2, -0.4, 0.1])
    fit = similarity_fit([points, points * np.nan, points * 0], 3 * turn.apply(points) + (1, 2, 3))
    np.testing.assert_allclose(fit.scale, [3, np.nan, np.nan])
    np.testing.assert_allclose(fit.rotation[0], turn.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(fit.translation[0], (1, 2, 3))
