import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import tfgeval
from tests.footage import MADE, REAL, frames_of, save_frames, values
from tfgeval.metrics.psnr import psnr
from tfgeval.metrics.ssim import ssim


def skimage_ssim(one, other):
    return structural_similarity(
        one, other, channel_axis=2, data_range=255, gaussian_weights=True, use_sample_covariance=False
    )


@given(
    st.integers(11, 60),
    st.integers(11, 60),
    st.integers(0, 255),
    st.sampled_from([1, 8, 200]),
    st.integers(0, 99),
)
def test_psnr_and_ssim_equal_scikit_image(height, width, level, spread, seed):
    noise = np.random.default_rng(seed).normal(level, spread, (2, height, width, 3))
    one, other = noise.round().clip(0, 255).astype(np.uint8)
    assert psnr(one, other) == pytest.approx(peak_signal_noise_ratio(one, other), abs=1e-9)
    assert ssim(one, other) == pytest.approx(skimage_ssim(one, other), abs=1e-4)
    assert ssim(one, other) == ssim(other, one)


def test_a_picture_against_itself():
    picture = frames_of(REAL)[0]
    assert (psnr(picture, picture), ssim(picture, picture)) == (100, 1)


@pytest.mark.parametrize("metric", [psnr, ssim])
def test_floats_and_unequal_shapes_are_refused(metric):
    picture = frames_of(REAL)[0]
    with pytest.raises(ValueError, match="uint8"):
        metric(picture / 255, picture / 255)
    with pytest.raises(ValueError, match="shape"):
        metric(picture, picture[1:])


def test_a_run_is_the_mean_over_frames(tmp_path):
    real, made = frames_of(REAL)[:6], frames_of(MADE)[:6].copy()
    made[0] //= 2  # pooling the error first would let this frame swamp the rest
    result = tfgeval.score(
        save_frames(tmp_path / "a", made), save_frames(tmp_path / "b", real), metrics="psnr,ssim"
    )
    oracles = {"psnr": peak_signal_noise_ratio, "ssim": skimage_ssim}
    assert values(result) == pytest.approx(
        {name: np.mean(list(map(oracle, real, made))) for name, oracle in oracles.items()}, abs=1e-5
    )


def test_face_and_mouth_forms_see_only_their_boxes(tmp_path, need):
    need("face_mesh")
    real = frames_of(REAL)[:3]
    reference = save_frames(tmp_path / "real", real)
    names = "psnr,psnr_face,psnr_mouth,ssim,ssim_face,ssim_mouth"

    def unharmed(rows, columns):
        made = real.copy()
        made[:, rows, columns] ^= 16
        result = tfgeval.score(save_frames(tmp_path / f"{rows.start}", made), reference, metrics=names)
        return {name for name, value in values(result).items() if value in (1, 100)}

    assert unharmed(slice(0, 10), slice(0, 10)) == {"psnr_face", "psnr_mouth", "ssim_face", "ssim_mouth"}
    assert unharmed(slice(120, 125), slice(None)) == {"psnr_mouth", "ssim_mouth"}
    assert unharmed(slice(140, None), slice(None)) == set()


def test_published_values(shared, data):
    weights = {"alexnet": shared / "models" / "alexnet_features_test_copy.safetensors"}
    result = tfgeval.score(data / "image_pairs", metrics="psnr,ssim,lpips", weights=weights)
    assert result.clips["I03"].metrics == pytest.approx(
        {"psnr": 21.1136, "ssim": 0.67317, "lpips": 0.7237}, abs=3e-4
    )
    assert result.clips["I08"].metrics == pytest.approx(
        {"psnr": 23.3002, "ssim": 0.96743, "lpips": 0.0520}, abs=3e-4
    )
