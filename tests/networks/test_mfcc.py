import numpy as np
import pytest

from tfgeval.networks.mfcc import mfcc

package = pytest.importorskip("python_speech_features")


@pytest.mark.parametrize("length", [1, 400, 401, 560, 7777])
@pytest.mark.parametrize("loudness", [0, 2, 32768])
def test_the_cepstra_are_the_package_s(length, loudness):
    pcm = (np.random.default_rng(0).uniform(-1, 1, length) * loudness).astype(np.int16)
    np.testing.assert_allclose(mfcc(pcm), package.mfcc(pcm), atol=1e-8)
