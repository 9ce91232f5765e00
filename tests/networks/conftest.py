import numpy as np
import onnx
import pytest
import safetensors.numpy

from tfgeval.networks.network import GRAPHS, ITEM, shape_of


@pytest.fixture(scope="session")
def random_weights(tmp_path_factory):
    """`random_weights("lpips_alex")` is a file that fills that graph. It is made without torch."""

    def random_weights(graph):
        random, path = np.random.default_rng(0), tmp_path_factory.mktemp(graph) / "random.safetensors"
        inputs = onnx.load(GRAPHS / f"{graph}.onnx").graph.input
        shapes = {value.name: shape_of(value) for value in inputs if not value.name.startswith(ITEM)}
        sizes = {name: (2 / np.prod(shape[1:])) ** 0.5 for name, shape in shapes.items()}
        tensors = {name: random.standard_normal(shapes[name], "f4") * float(sizes[name]) for name in shapes}
        safetensors.numpy.save_file(tensors, path)
        return path

    return random_weights


@pytest.fixture(scope="session")
def alexnet(random_weights):
    return random_weights("lpips_alex")
