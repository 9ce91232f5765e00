from dataclasses import replace

import numpy as np
import pytest

from tfgeval.networks import lpips, s3fd
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

NETWORKS = {
    "alex": (lpips.NETWORKS["alex"], lpips.PIECES["alex"], 2, [(333, 401), (31, 737), (417, 35)]),
    "vgg": (lpips.NETWORKS["vgg"], lpips.PIECES["vgg"], 2, [(17, 419)]),
    "fan": (s3fd.FAN_S3FD.front, s3fd.PIECES, 1, [(301, 37)]),
    "syncnet": (s3fd.SYNCNET_S3FD.front, s3fd.PIECES, 1, [(37, 301)]),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_pieces_give_the_whole_picture_s_outputs_unless_their_margin_is_short(name, random_weights):
    network, pieces, sides, sizes = NETWORKS[name]
    runtime = Runtime(Weights({network.weights: random_weights(network.graph)}), "cpu", 1)
    for size in sizes:
        inputs = np.random.default_rng(0).integers(
            0, 256, (sides, 2 if name == "alex" else 1, *size, 3), np.uint8
        )
        whole, small = runtime.run(network, *inputs), replace(pieces, pixels=np.prod(size) * 0.6)

        def errors(pieces, inputs=inputs, whole=whole):
            pairs = zip(pieces.run(runtime, network, *inputs), whole, strict=True)
            return [np.abs(ours - right).max() / np.abs(right).max() for ours, right in pairs]

        assert max(errors(small)) < 1e-4
        assert max(errors(replace(small, margin=pieces.margin - 32))) > 1e-3
