"""`python -m tfgeval.networks.export [NAME ...]` writes the graphs anew."""

import sys

from tfgeval.networks.export import dinov2, faces, i3d, pictures, wav2vec2
from tfgeval.networks.export.tracing import trace
from tfgeval.networks.network import GRAPHS

BLUEPRINTS = {
    name: blueprint
    for module in (dinov2, faces, i3d, pictures, wav2vec2)
    for name, blueprint in module.BLUEPRINTS.items()
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BLUEPRINTS:
        (GRAPHS / f"{name}.onnx").write_bytes(trace(BLUEPRINTS[name]()).SerializeToString())
