"""What is measured on pictures that have no frame to be compared with."""

from itertools import islice
from unittest import mock

import numpy as np
import PIL.Image
import pytest
from scipy.ndimage import gaussian_filter
from scipy.special import erf
from skimage.color import rgb2lab

import tfgeval
from benchmarks.picture_faults import LADDERS, with_fault
from tests.footage import REAL, frames_of
from tfgeval.features.base import Frames
from tfgeval.features.face.mesh import Mesh
from tfgeval.features.picture.face_look import COARSE, FINE, cielab, sharpness
from tfgeval.features.picture.flaws import _seam
from tfgeval.features.picture.kernels import cut_out, shift_of
from tfgeval.media.clip import Clip
from tfgeval.metrics.cpbd import cpbd
from tfgeval.metrics.face_colour import distance_from_skin


@pytest.fixture(scope="module")
def real(need):
    need("face_mesh", "person_mask")
    return frames_of(REAL)[:24]


@pytest.fixture(scope="module")
def meshes(real, runtime):
    return Mesh("reference").start(runtime).push(Frames(list(real), np.arange(24), np.arange(24) / 25)).points


@pytest.fixture(scope="module")
def scored():
    evaluator = tfgeval.Evaluator(["picture_score", "face_sharpness", "face_colour"], task="one-shot")

    def scored(generated, reference):
        evaluator.reset()
        evaluator.update(generated, reference)
        return evaluator.compute().metrics

    return scored


@pytest.mark.parametrize("sigma", [0, 1, 2.5])
def test_cpbd_is_the_packages(sigma):
    with mock.patch("scipy.ndimage.imread", create=True):  # the package imports a name that SciPy dropped
        from cpbd import compute
    picture = gaussian_filter(frames_of(REAL)[0, 40:240, 30:230], (sigma, sigma, 0))
    assert cpbd(picture) == pytest.approx(compute(np.asarray(PIL.Image.fromarray(picture).convert("L"))))


def test_cielab_is_scikit_images():
    for rgb in np.random.default_rng(0).integers(0, 256, (20, 3)):
        assert cielab(rgb) == pytest.approx(rgb2lab(rgb / 255), abs=0.05)


def test_skin_of_any_tone_is_skin_and_swapped_channels_are_not():
    monk_scale = np.array([[234, 218, 186], [215, 189, 150], [160, 126, 86], [130, 92, 67], [96, 65, 52]])
    assert distance_from_skin(rgb2lab(monk_scale / 255)).max() < 4
    assert distance_from_skin(rgb2lab(monk_scale[:, ::-1] / 255)).min() > 12


def test_sharpness_follows_an_edges_width_and_not_its_grain_or_contrast():
    def edge(sigma):
        return np.tile(100 * erf((np.arange(80) - 39.5) / sigma / 2**0.5), (80, 1))

    fine, coarse = (3**2 + sigma**2 + 1 / 3 for sigma in (FINE, COARSE))  # a central difference blurs too
    steeper = 2 * (coarse / (3 * fine + coarse)) ** 0.5  # of two Gaussians, weighted as the function does
    assert sharpness(edge(3)) == pytest.approx(100 * (steeper - 1), rel=0.03)
    grainy = edge(3) + np.random.default_rng(0).normal(0, 10, (80, 80))
    assert sharpness(grainy) == pytest.approx(sharpness(edge(3) / 4), abs=1.5)


def test_a_window_is_the_mean_of_what_it_covers_and_a_shift_is_found():
    picture = frames_of(REAL)[0]
    means = picture[8:68, 16:106].reshape(20, 3, 30, 3, 3).mean(axis=(1, 3))
    assert cut_out(picture, 16.0, 8.0, 3.0, 20, 30) == pytest.approx(means, abs=1e-3)
    one, other = (
        gaussian_filter(cut_out(picture, 80.0 + x, 80.0 + y, 2.0, 60, 60)[..., 1], 1)
        for x, y in ((0, 0), (3, -1))
    )
    rows, columns = np.mgrid[8:52, 8:52].reshape(2, -1)
    assert shift_of(one, other + 9, rows, columns, np.zeros(2)) == pytest.approx([0.5, -1.5], abs=0.05)


@pytest.mark.parametrize("fault", [name for name in LADDERS if name not in ("shaking", "seam")])
def test_the_score_falls_along_each_ladder_of_its_faults(real, meshes, scored, fault):
    top = LADDERS[fault][1][-1]
    rungs = [with_fault(real, meshes, fault, strength) for strength in (top, 2 * top)]
    slight, strong = (scored(frames, real)["picture_score"].value for frames in rungs)
    assert strong < slight < 95


def test_a_seam_is_a_straight_step_and_not_a_line_or_shading():
    rows, skin = np.arange(40.0)[:, None] + np.zeros(40), np.ones((40, 40), bool)
    assert _seam(120 + 12 * (rows > 20), skin) == _seam(120 - 12 * (rows.T > 20), skin) == 12
    assert _seam(120 + 2 * rows, skin) == _seam(120 - 12 * (rows == 20), skin) == 0


def test_the_score_falls_with_a_seam_on_a_real_cheek(data, need, runtime, scored):
    """The demo's wide smile leaves too little smooth skin for a seam to show on."""
    need("face_mesh", "person_mask")
    real = np.stack(
        [frame.load() for frame in islice(Clip(data / "speakers" / "speaker05.mp4").frames(), 24)]
    )
    meshes = (
        Mesh("reference").start(runtime).push(Frames(list(real), np.arange(24), np.arange(24) / 25)).points
    )
    slight, strong = (
        scored(with_fault(real, meshes, "seam", step), real)["picture_score"].value for step in (12, 24)
    )
    assert strong < slight < 95


def test_the_score_leaves_motion_alone_and_pays_nothing_for_sharpening(real, meshes, scored):
    assert scored(real, real)["picture_score"].value == 100
    assert scored(with_fault(real, meshes, "shaking", 0.02), real)["picture_score"].value > 95
    soft = gaussian_filter(real, (0, 1, 1, 0))
    assert scored(real, soft)["picture_score"].value <= 100
    faceless = np.concatenate([real[:15], 0 * real[15:]])
    assert scored(faceless, real)["picture_score"].value <= 60


def test_a_photo_is_enough_to_see_swapped_colours_and_blur(real, scored):
    photo = real[0]
    plain, swapped = scored(real, photo), scored(real[..., ::-1], photo)
    blurred = scored(gaussian_filter(real, (0, 3, 3, 0)), photo)
    assert plain["face_colour"].value < 2 and swapped["face_colour"].value > 20
    assert blurred["face_sharpness"].value < 0.6 * plain["face_sharpness"].reference
    assert plain["picture_score"].signature.endswith("basis=norms")
    assert scored(real, real)["picture_score"].signature.endswith("basis=real")
    assert scored(real[..., ::-1], None)["face_colour"].value > 12
