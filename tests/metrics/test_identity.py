import numpy as np
import pytest

import tfgeval
from tests import seeded
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import Frames, Timed
from tfgeval.features.face.embedding import FIVE_POINTS, FaceEmbedding, aligned_face
from tfgeval.features.face.mesh import FaceMeshes
from tfgeval.features.timeline import FramePairs
from tfgeval.media.clip import Clip
from tfgeval.metrics.identity import measure, measure_drift
from tfgeval.networks import dinov2
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

TEMPLATE = [
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
]
FIVE = np.array([(50.0, 120), (135, 95), (108, 160), (85, 215), (160, 196)])
"""A tilted face whose crop reaches past the picture's edge."""


@pytest.fixture
def image():
    return np.random.default_rng(0).integers(0, 256, (240, 260, 3), np.uint8)


@pytest.fixture
def mesh():
    mesh = np.zeros((478, 3))
    mesh[FIVE_POINTS, :2] = FIVE[:, None]
    return mesh


def skimage_crop(image):
    from skimage import transform

    fit = transform.estimate_transform("similarity", FIVE, np.array(TEMPLATE))
    return transform.warp(image, fit.inverse, output_shape=(112, 112), order=1, preserve_range=True)


def arcface_vectors(weights, image, mesh):
    runtime = Runtime(Weights({"arcface": weights}), "cpu")
    frames = Frames([image, image], np.arange(2), np.arange(2) / 25, None)
    meshes = FaceMeshes(frames.time, np.stack([mesh * np.nan, mesh]))
    return FaceEmbedding("generated", "arcface").extract(runtime, frames, meshes).value


def turned(degrees, rate=25):
    angle = np.radians(degrees)
    return Timed(np.arange(len(angle)) / rate, np.column_stack([np.cos(angle), np.sin(angle)]))


def test_the_crop_is_scikit_images(image, mesh):
    assert aligned_face(image, mesh, 112, False) == pytest.approx(skimage_crop(image), abs=0.01)


def test_antialiasing_removes_noise_and_moves_nothing(image, mesh):
    ramp = np.dstack([*np.indices((240, 240))] * 2)[..., :3].astype(np.uint8)
    inner = np.s_[30:80, 30:80]
    assert aligned_face(ramp, mesh, 112, True)[inner] == pytest.approx(skimage_crop(ramp)[inner], abs=0.01)
    assert aligned_face(image, mesh, 112, True)[inner].std() < 0.6 * skimage_crop(image)[inner].std()


def test_arcface_gets_rgb_between_minus_one_and_one(tmp_path, image, mesh):
    matrix = seeded.linear_onnx(tmp_path / "a.onnx")
    pooled = ((skimage_crop(image) - 127.5) / 127.5).reshape(14, 8, 14, 8, 3).mean(axis=(1, 3))
    expected = pooled.transpose(2, 0, 1).ravel() @ matrix
    lost, found = arcface_vectors(tmp_path / "a.onnx", image, mesh)
    assert np.isnan(lost).all() and found == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


def test_another_network_is_refused(tmp_path, image, mesh):
    seeded.linear_onnx(tmp_path / "a.onnx", side=113)
    with pytest.raises(InputError, match="Pass an ArcFace model"):
        arcface_vectors(tmp_path / "a.onnx", image, mesh)


def test_dinov2_is_transformers(runtime, need, image, mesh, tmp_path):
    need("dinov2")
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518).save_pretrained(
        tmp_path
    )
    (tmp_path / "model.safetensors").symlink_to(runtime.weights.path("dinov2"))
    crops = aligned_face(image, mesh, 112, True)[None]
    pixels = (crops / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        model = transformers.Dinov2Model.from_pretrained(tmp_path)
        expected = model(torch.tensor(pixels).float().permute(0, 3, 1, 2)).pooler_output.numpy()
    assert dinov2.embed(runtime, crops) == pytest.approx(expected, abs=1e-3)


def test_frames_meet_their_match_or_else_the_mean():
    real, made = turned([-30, np.nan, 30]), turned([30, 60, 90])
    pairing = FramePairs(made.time, np.arange(3), np.arange(3))
    assert measure(real, made, pairing).value == pytest.approx([0.5, 0.5])
    assert measure(real, made, None).value == pytest.approx([0.75**0.5, 0.5, 0])
    assert measure(turned([90]), made, None).value == pytest.approx([0.5, 0.75**0.5, 1])
    with pytest.raises(Unmeasurable, match="no face was found in the reference"):
        measure(turned([np.nan]), made, None)


def test_the_real_video_has_a_value_of_its_own_and_a_photo_has_none():
    real = turned([-30, 0, 30])
    assert measure(real, real, None).value == pytest.approx([0.75**0.5, 1, 0.75**0.5])
    shifted = FramePairs(real.time[:2], np.array([0, 1]), np.array([2, 3]))
    assert measure(real, real, shifted).mean() == pytest.approx(1)
    with pytest.raises(Unmeasurable, match="against itself"):
        measure(turned([0]), turned([0]), None)


def test_a_steady_fade_of_0_4_drifts_by_three_quarters_of_it():
    fade = np.degrees(np.arccos(np.linspace(1, 0.6, 101)))
    assert measure_drift(turned([0]), turned(fade), None).mean() == pytest.approx(-0.3)
    with pytest.raises(Unmeasurable, match="too short"):
        measure_drift(turned([0]), turned(fade, 60), None)


def test_a_photo_is_more_like_its_own_speaker(data, need, tmp_path):
    import PIL.Image

    need("dinov2", "face_mesh")
    PIL.Image.fromarray(next(Clip(data / "grid/s1/bbaf4p.mpg").frames()).pixels).save(tmp_path / "photo.png")
    same, other = (
        tfgeval.score(data / "grid" / name, ref=tmp_path / "photo.png", metrics=["identity_dino"])
        for name in ("s1/lgir8n.mpg", "others/lbax4n.mpg")
    )
    assert same.metrics["identity_dino"].count == 75
    assert same.metrics["identity_dino"].value > other.metrics["identity_dino"].value + 0.1
