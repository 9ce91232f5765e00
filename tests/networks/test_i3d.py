import numpy as np
import pytest
from safetensors.numpy import load_file

from tfgeval.networks import i3d
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

torch = pytest.importorskip("torch")
i3d_stock = pytest.importorskip("benchmarks.i3d_stock")
BLACK_AGAINST_WHITE = {16: 152.902, 24: 66.292, 30: 151.392}
"""FVD by the number of frames. The last is TensorFlow's original, in common_metrics_on_video_quality."""


@pytest.fixture(scope="module")
def checkpoint(shared):
    return shared / "models" / "i3d_test_copy.safetensors"


@pytest.fixture(scope="module")
def ours(checkpoint):
    return Runtime(Weights({"i3d": checkpoint}), "cpu")


@pytest.mark.parametrize("size", [(224, 224), (288, 360), (301, 97), (1080, 1920)])
def test_a_frame_is_resized_and_cropped_as_torch_does(size):
    frame = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    np.testing.assert_allclose(
        i3d.prepare(frame), i3d_stock.prepared([frame])[0, :, 0].permute(1, 2, 0), atol=1e-3
    )


def test_black_against_white(ours):
    black, white = (i3d.window_logits(ours, np.full((16, 64, 64, 3), grey, np.uint8)) for grey in (0, 255))
    assert np.square(black - white).sum() == pytest.approx(BLACK_AGAINST_WHITE[16], abs=0.002)


@pytest.mark.parametrize("frames", [24, 30])
def test_the_graph_s_definition_on_the_other_published_lengths(checkpoint, frames):
    from tfgeval.networks.export.i3d import I3d

    module = I3d().eval()
    module.load_state_dict({name: torch.from_numpy(array) for name, array in load_file(checkpoint).items()})
    with torch.no_grad():
        black, white = (module(torch.full((1, frames, 224, 224, 3), grey)) for grey in (-1.0, 1.0))
    assert (black - white).square().sum().item() == pytest.approx(BLACK_AGAINST_WHITE[frames], abs=0.002)


def test_a_moving_picture_against_three_dimensional_layers(ours, checkpoint, talk):
    frames = talk[:48:3]
    expected = i3d_stock.logits(i3d_stock.load(checkpoint), i3d_stock.prepared(frames))[0].numpy()
    np.testing.assert_allclose(i3d.window_logits(ours, frames), expected, atol=1e-3)
    assert np.abs(i3d.window_logits(ours, frames[::-1]) - expected).max() > 0.1
