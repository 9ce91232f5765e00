import numpy as np
import pytest
import torch

from tfgeval.networks import backends
from tfgeval.networks.winograd import tile_convolutions


@pytest.mark.parametrize("any_size", [True, False])
def test_the_exported_form_is_the_same_convolution(any_size):
    torch.manual_seed(0)
    plain = [torch.nn.Conv2d(5, 8, 3, padding=1), torch.nn.Conv2d(8, 8, 3, padding=1, bias=False)]
    module = torch.nn.Sequential(*plain, torch.nn.Conv2d(8, 8, 3, padding=2, dilation=2))
    tile_convolutions(module, [8], any_size)
    network = backends.Network("", "", lambda _: module, (((5, 33, 38), "float32"),), (1, 2) * any_size)
    graph = backends.export(network, None)
    assert b"MatMul" in graph
    forward = backends.on_onnx(graph, lambda function, items: list(map(function, items)))
    for size in [(33, 38), (1, 1), (4, 7), (16, 9)] if any_size else [(33, 38)]:
        planes = torch.randn(2, 5, *size)
        np.testing.assert_allclose(forward(planes.numpy())[0], module(planes).detach(), atol=1e-5)
