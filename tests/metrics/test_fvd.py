"""FVD against its published values, and on what FID cannot see."""

import numpy as np
import pytest

import tfgeval
from tests.footage import REAL, codes, frames_of
from tfgeval.metrics.fvd import fvd
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights


@pytest.fixture(scope="module")
def weights(shared):
    return {"i3d": shared / "models" / "i3d_test_copy.safetensors"}


@pytest.fixture(scope="module")
def scored(weights):
    evaluator = tfgeval.Evaluator("fvd", weights=weights, task="self-driven")

    def scored(*clips):
        evaluator.reset()
        for generated, reference in clips:
            evaluator.update(generated, reference)
        return evaluator.compute()

    return scored


@pytest.mark.parametrize(("frames", "published"), [(24, 66.292), (30, 151.392)])
def test_black_against_white_in_longer_windows(weights, frames, published):
    black = np.zeros((2, frames, 64, 64, 3), np.uint8)
    with Runtime(Weights(weights)) as runtime:
        assert fvd(black, black + 255, runtime) == pytest.approx(published, abs=0.05)


def test_black_against_white_as_a_run_with_a_short_clip(scored):
    black = np.zeros((40, 64, 64, 3), np.uint8)
    result = scored((black + 255, black), (black[:15], black[:15]))
    assert result.metrics["fvd"].value == pytest.approx(152.902, abs=0.05)
    assert result.metrics["fvd"].count == 2 and "few_windows" in codes(result)
    assert "shorter than one window" in result.clips["#000002"].reasons["fvd"]
    assert "needs 2 windows" in scored((black[:20], black[:20])).metrics["fvd"].reason


def test_the_same_frames_in_another_order_are_far_from_real(scored):
    real = frames_of(REAL)[:32]
    shuffled = np.random.default_rng(0).permutation(real)
    assert scored((real, real)).metrics["fvd"].value == pytest.approx(0, abs=1e-3)
    assert scored((shuffled, real)).metrics["fvd"].value > 50
