"""A small network all the way: traced, filled from a checkpoint, rewritten and run."""

import numpy as np
import pytest
import torch
from torch import nn

from tfgeval.networks import network, on_cpu
from tfgeval.networks.export.tracing import Blueprint, trace


def layers():
    torch.manual_seed(0)
    norm = nn.BatchNorm2d(8)
    for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(tensor, 0.5, 2)
    return nn.Sequential(
        nn.Conv2d(5, 8, 3, padding=1),
        norm,
        nn.Conv2d(8, 8, 5, padding=2, bias=False),
        nn.Conv2d(8, 8, (1, 7), padding=(0, 3)),
        nn.Conv2d(8, 8, 3, padding=2, dilation=2),
    ).eval()


@pytest.mark.parametrize("any_size", [True, False])
def test_the_rewritten_graph_is_the_same_convolution(any_size, tmp_path, monkeypatch):
    module = layers()
    graph = trace(Blueprint(module, module, (torch.zeros(5, 33, 38),), (1, 2) * any_size))
    (tmp_path / "small.onnx").write_bytes(graph.SerializeToString())
    torch.save(layers().state_dict(), tmp_path / "small.pth")
    monkeypatch.setattr(network, "GRAPHS", tmp_path)
    session = on_cpu.load(network.Network("small", "", winograd=[8]), tmp_path / "small.pth")
    assert len(session._fixed) == 3
    for size in [(33, 38), (1, 1), (4, 7), (16, 9)] if any_size else [(33, 38)]:
        planes = torch.randn(1, 5, *size)
        np.testing.assert_allclose(session(planes.numpy()), layers()(planes).detach(), atol=1e-5)
