import numpy as np
import pytest

from tfgeval.networks import i3d
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

Batches = pytest.importorskip("tfgeval.networks.on_torch").Batches
i3d_stock = pytest.importorskip("benchmarks.i3d_stock")


@pytest.fixture(scope="module")
def checkpoint(shared):
    return shared / "models" / "i3d_test_copy.safetensors"


@pytest.mark.parametrize("size", [(224, 224), (288, 360), (301, 97), (1080, 1920)])
def test_a_frame_is_resized_and_cropped_as_torch_does(size):
    frame = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    np.testing.assert_allclose(
        i3d.prepare(frame), i3d_stock.prepared([frame])[0, :, 0].permute(1, 2, 0), atol=1e-3
    )


@pytest.mark.parametrize("count", [9, 16])
def test_a_moving_picture_against_three_dimensional_layers(checkpoint, talk, count):
    ours, frames = Runtime(Weights({"i3d": checkpoint}), "cpu"), talk[::3][:count]
    expected = i3d_stock.logits(i3d_stock.load(checkpoint), i3d_stock.prepared(frames))[0].numpy()
    np.testing.assert_allclose(i3d.window_logits(ours, frames), expected, atol=1e-3)
    if count == 9:
        assert np.abs(i3d.window_logits(ours, frames[::-1]) - expected).max() > 0.1
        ((on_torch,),) = Batches(i3d.NETWORK, checkpoint, "cpu")([[np.stack(list(map(i3d.prepare, frames)))]])
        np.testing.assert_allclose(on_torch, expected, atol=1e-3)
