"""Inception v3 as pytorch-fid runs it: bilinear to 299 without antialiasing, [-1, 1], 2048 features."""

import numpy as np

from tfgeval.networks.network import Network


def _winograd_widths() -> tuple[int, ...]:
    """With AVX-512 the plain convolutions are the faster."""
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    return () if {"AVX512F", "X86_V4"} & set(extensions) else (64, 96, 128, 160, 192)


NETWORKS = {name: Network(name, name, _winograd_widths()) for name in ("inception", "inception_tv")}
"""Each takes a uint8 RGB picture of any size."""
