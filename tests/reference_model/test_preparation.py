from itertools import groupby

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from reference_model.footage import recordings
from reference_model.footage.camera import FRONTAL, Camera
from reference_model.footage.cues import LIP_POINTS, lip_shape, read_blinks
from reference_model.footage.dataset import DEPTH_UNIT, Dataset
from reference_model.footage.depth import MeshSurface, distances
from reference_model.footage.face_model import MESH_POINTS, MorphableSurface, read_face_model
from reference_model.footage.masks import HEAD
from reference_model.footage.pose import fit_poses
from reference_model.footage.pose_refinement import Template
from reference_model.footage.speech import Listener, frame_windows, read_speech_file
from reference_model.prepare import Preparation, prepare
from tfgeval.errors import InputError
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_video
from tfgeval.networks import wav2vec2
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights


@pytest.fixture(scope="module")
def mesh(prepared, avist_runtime):
    return FaceTracker(avist_runtime.weights).track(prepared.pictures[0])[:468]


@pytest.fixture(scope="module")
def shape(mesh):
    return fit_poses(mesh[None], [slice(0, 1)], slice(0, 1), 96).shapes[0]


@pytest.fixture(scope="module")
def recording(takes):
    return [frame.pixels for frame in Clip(takes / "apples.mp4").frames()], read_sound(takes / "apples.mp4")


def test_the_end_is_held_out_and_validation_comes_from_training(prepared):
    found = [(take.split, len(take.rows)) for take in prepared.manifest.takes]
    assert found == [("train", 110), ("train", 100), ("validation", 10), ("test", 110)]
    assert prepared.bounds[[109, 110]].tolist() == [[0, 109], [110, 209]]


def test_labels_lie_on_the_head_about_four_units_away(prepared):
    labelled = prepared.depths > 0
    assert 0.15 < labelled.mean() < 0.5
    assert (prepared.regions[labelled] >= HEAD).all()
    assert np.abs(prepared.depths[labelled] * DEPTH_UNIT - 4).max() < 0.5


def test_depth_is_the_distance_along_the_ray_to_a_tilted_plane():
    camera, pose = Camera(32, 40.0), np.column_stack([FRONTAL, (0, -4, 0)])
    corners = np.array([(x, 0.3 * x + 0.2 * z, z) for x in (-3.0, 3) for z in (-3, 3)])
    normal, rays = np.array([-0.3, 1, -0.2]), camera.all_directions @ FRONTAL.T
    found = distances(camera, pose, corners, np.array([(0, 1, 2), (3, 2, 1)]))
    np.testing.assert_allclose(found.ravel(), 4 / (rays @ normal), rtol=1e-5)


def test_teeth_stand_between_the_lips_and_the_throat(prepared, avist_runtime):
    widest = (prepared.lips[:, 18, 1] - prepared.lips[:, 14, 1]).argmax()
    mesh = FaceTracker(avist_runtime.weights).track(prepared.pictures[widest])[:468]
    opened = fit_poses(mesh[None], [slice(0, 1)], slice(0, 1), 96).shapes[0]
    surface, camera = MeshSurface(opened[None]), Camera(400, 1200.0)
    pose = np.column_stack([FRONTAL, opened[13] - (0, 4, 0)])
    far = distances(camera, pose, surface.vertices(opened), surface.triangles)[:, 200]
    assert far[204] == pytest.approx(4.03, abs=0.003)
    assert far[200 + round(150 * (opened[13, 2] - opened[14, 2]))] > 4.05


def test_a_known_turn_is_recovered(shape):
    camera = Camera(200, 600.0)
    turns = Rotation.from_euler("z", [[-8], [0], [8]], degrees=True).as_matrix()
    poses = turns @ np.column_stack([FRONTAL, (0, -4.2, 0)])
    meshes = camera.project(poses, shape)
    meshes[..., 2] = (meshes[..., 2] - 4) * 150
    fit = fit_poses(meshes, [slice(i, i + 1) for i in range(3)], slice(0, 3), 200)
    found = Rotation.from_matrix(fit.poses[2, :, :3] @ fit.poses[0, :, :3].T).as_rotvec(degrees=True)
    np.testing.assert_allclose(found, (0, 0, 16), atol=0.5)
    np.testing.assert_allclose(fit.camera.project(fit.poses, fit.shapes)[..., :2], meshes[..., :2], atol=0.01)


def test_refinement_undoes_a_slip_of_the_pose(prepared, shape):
    picture, pose = prepared.pictures[0], prepared.poses[0]
    template = Template.of(prepared.camera, prepared.head_shape, shape, picture[None], pose[None])
    slipped = pose.copy()
    slipped[:, 3] += (0.015, 0, -0.01)

    def error(other):
        return np.abs(prepared.camera.project(other, shape) - prepared.camera.project(pose, shape))[
            :, :2
        ].mean()

    assert error(template.refined(picture, slipped)) < error(slipped) / 3


def test_a_morphable_model_follows_the_landmarks_in_either_layout(data, shape, tmp_path):
    ict = read_face_model(data / "face_models" / "ict_light.npz")
    faces = np.concatenate([np.repeat(ict.corners, 3, 1), ict.triangles])
    unused = np.zeros((300 - len(ict.identity), *ict.neutral.shape), np.float32)
    np.savez(
        tmp_path / "flame.npz",
        v_template=ict.neutral / 100,
        shapedirs=np.concatenate([ict.identity, unused, ict.expression]).transpose(1, 2, 0) / 100,
        f=faces,
        full_lmk_faces_idx=np.arange(68)[None],
        full_lmk_bary_coords=np.full((1, 68, 3), 1 / 3),
    )
    opened = shape.copy()
    opened[shape[:, 2] < shape[[13, 14], 2].mean(), 2] -= 0.06
    fitted = [
        MorphableSurface(m, shape).vertices(opened) for m in (ict, read_face_model(tmp_path / "flame.npz"))
    ]
    assert np.linalg.norm(ict.landmarks(fitted[0]) - opened[MESH_POINTS], axis=1).mean() < 0.015
    np.testing.assert_allclose(*fitted, atol=1e-3)


def test_lip_shapes_ignore_place_and_size_unless_asked(mesh):
    lips = mesh[LIP_POINTS, :2]
    np.testing.assert_allclose(lip_shape(2 * lips + 7, 96, True), lip_shape(lips, 96, True), atol=1e-6)
    np.testing.assert_allclose(lip_shape(lips + 48, 96, False) - lip_shape(lips, 96, False), 0.5, atol=1e-6)


def test_a_frame_is_in_the_middle_of_its_window():
    windows = frame_windows(np.arange(100), 50)
    assert windows[20, 7:9].tolist() == [40, 41]
    assert (windows[0, 0], windows[-1, -1]) == (0, 99)


def test_wav2vec2_reads_the_demo_whole_and_in_windows(takes, avist_runtime, recording, monkeypatch):
    def heard():
        best = wav2vec2.logits(avist_runtime, recording[1]).argmax(1)
        assert len(best) == -(-len(recording[1]) // 320)
        return "".join(wav2vec2.VOCABULARY[index] for index, _ in groupby(best) if index).lower().split("|")

    assert "apples" in (whole := heard())
    monkeypatch.setattr(wav2vec2, "WINDOW", 200)
    assert heard() == whole


@pytest.mark.parametrize("source", ["silero-vad", "yamnet"])
def test_speech_is_the_first_event(source, recording, request):
    files = {}
    if source == "yamnet":
        files[source] = request.getfixturevalue("shared") / "models" / "yamnet_test_copy.tflite"
    noise = np.random.default_rng(0).normal(0, 0.05, 64_000).astype(np.float32)
    events = Listener(Runtime(Weights(files)), source).events(np.concatenate([noise, recording[1][:64_000]]))
    assert events.shape == (200, 10)
    assert events[:80, 0].mean() < 0.1 < 0.7 < events[120:180, 0].mean()


def test_openface_and_er_nerf_files_replace_ours(takes, avist_runtime, tmp_path):
    speech = np.random.default_rng(0).normal(size=(109, 16, 29)).astype(np.float32)
    np.save(tmp_path / "aud.npy", speech)
    (tmp_path / "au.csv").write_text("frame, AU45_r\n" + "".join(f"{i + 1}, {i % 4}\n" for i in range(110)))
    options = Preparation(1, 64, blinks=tmp_path / "au.csv", speech=tmp_path / "aud.npy")
    data = prepare(takes / "apples.mp4", tmp_path / "data", options, avist_runtime)
    assert data.blinks[:4].tolist() == [0, 0.5, 1, 1]
    assert np.array_equal(data.speech[:109], speech)
    for read, file in ((read_blinks, options.blinks), (read_speech_file, options.speech)):
        with pytest.raises(InputError, match="rows for 300 frames"):
            read(file, 300)


@pytest.mark.parametrize(("rate", "frames"), [(50, [0, 2, 4, 6, 8]), (12.5, [0, 0, 1, 1, 2])])
def test_other_rates_become_25(rate, frames, tmp_path):
    write_video(tmp_path / "a.mp4", [np.zeros((16, 16, 3), np.uint8)] * 50, rate)
    found = [frame.index for frame in recordings.steady_frames(Clip(tmp_path / "a.mp4"))]
    assert (found[:5], len(found)) == (frames, 50 * 25 / rate)


def test_a_lost_face_is_a_cut():
    meshes = np.zeros((60, 1, 1))
    meshes[[20, 25]] = np.nan
    assert [(found.start, found.stop) for found in recordings.with_face(None, meshes)] == [(0, 20), (26, 60)]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("face", "shows no face"),
        ("sound", "has no sound"),
        ("silent", "is silent"),
        ("short", "--test-seconds"),
    ],
)
def test_bad_footage_is_refused_and_leaves_nothing(fault, message, recording, avist_runtime, cli, tmp_path):
    frames, sound = recording[0][:25], recording[1][:16_000]
    frames = [frame // 255 for frame in frames] if fault == "face" else frames
    write_video(tmp_path / "a.mp4", frames, sound={"sound": None, "silent": 0 * sound}.get(fault, sound))
    status, _, error = cli("avist", "prepare", tmp_path / "a.mp4", "-o", tmp_path / "data")
    assert (status, message in error) == (2, True)
    assert not (tmp_path / "data").exists()


def test_a_damaged_take_is_skipped_with_a_notice(takes, avist_runtime, tmp_path):
    whole = (takes / "apples.mp4").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    examined = [
        recordings.examine(path, avist_runtime.weights)
        for path in (tmp_path / "cut.mp4", takes / "boats.mp4")
    ]
    good, notices = recordings.usable(examined)
    assert [take.clip.path.stem for take in good] == ["boats"]
    assert [(notice.code, notice.clip) for notice in notices] == [("unreadable", "cut")]


def test_other_peoples_files_are_never_replaced(takes, cli, tmp_path):
    (tmp_path / "poses.npy").write_text("mine")
    status, _, error = cli("avist", "prepare", takes, "-o", tmp_path)
    assert (status, "holds other files" in error) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_data_of_another_format_is_refused(prepared, tmp_path):
    text = (prepared.folder / "data.json").read_text()
    (tmp_path / "data.json").write_text(text.replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="format"):
        Dataset.open(tmp_path)
