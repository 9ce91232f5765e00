import math

import numpy as np
import pytest
import torch

from reference_model.avist.field import Field, Samples, harmonics
from reference_model.avist.fused import FusedField
from reference_model.avist.marcher import numba_march, torch_march
from reference_model.avist.threads import kernels_take_threads
from reference_model.avist.triplane import LEVELS, NumbaTriPlane, TorchTriPlane
from reference_model.avist.volume import Rays, render_rays


@pytest.fixture(params=[1, 3])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    with kernels_take_threads():
        yield
    torch.set_num_threads(before)


def twins(lip_features):
    plain, fused = Field(TorchTriPlane(), lip_features), FusedField(NumbaTriPlane(), lip_features)
    torch.nn.init.normal_(plain.triplane.table)
    fused.load_state_dict(plain.state_dict())
    return plain, fused


def some_rays(count):
    directions = torch.nn.functional.normalize(torch.tensor([0, 1, 0]) + 0.15 * torch.randn(count, 3), dim=1)
    return Rays(
        torch.tensor([[0, -4.0, 0]] * count), directions, torch.zeros(count).long(), torch.rand(count)
    )


@pytest.mark.parametrize("grid", [TorchTriPlane, NumbaTriPlane])
def test_grid_is_bilinear_in_instant_ngp_tables(grid):
    grid, point = grid(), (0.3127, 0.9031, 0.5519)
    torch.nn.init.normal_(grid.table)
    found = grid(torch.tensor(point)[:, None])[:, 0]
    assert (len(LEVELS), LEVELS[0, 2], LEVELS[-1, 2]) == (36, 64, 512)
    for level, (first, second, side) in enumerate(LEVELS.tolist()):
        x, y, expected = point[first] * side, point[second] * side, 0.0
        for i in (math.floor(x), math.floor(x) + 1):
            for j in (math.floor(y), math.floor(y) + 1):
                entry = i + j * (side + 1) if side < 128 else (i ^ (j * 2654435761 % 2**32)) % 2**14
                expected += (1 - abs(x - i)) * (1 - abs(y - j)) * grid.table[level, entry].item()
        assert found[level].item() == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize(("lip_features", "count"), [(20, 700), (0, 1), (8, 128)])
def test_fused_field_has_the_values_and_gradients_of_plain_torch(lip_features, count, threads):
    points = torch.rand(3, count)
    points[:, 0] = torch.tensor([0.0, 1, 1])
    inputs = [torch.randn(33 + lip_features, count), torch.randn(20, count)]
    slopes = [torch.randn(count), torch.randn(3, count), torch.randn(32, count)]
    results = []
    for field in twins(lip_features):
        given = [part.clone().requires_grad_() for part in inputs]
        values = list(vars(field(points, *given)).values())
        gradients = torch.autograd.grad(values, [*given, *field.parameters()], slopes)
        results.append([*values, field.density(points, given[0]), *gradients])
    for plain, fused in zip(*results, strict=True):
        assert plain.abs().max() > 0
        assert (plain - fused).abs().max() <= 1e-3 * plain.abs().max()


def test_marchers_agree():
    starts, strides, steps = torch.rand(500, 3) * 160 - 16, torch.randn(500, 3) * 2, torch.randint(60, (500,))
    occupied = torch.rand(128, 128, 128) < 0.4
    expected = torch_march(starts, strides, steps, occupied)
    assert (expected[:, -1] >= 0).any() and (expected[:, 0] < 0).any()
    assert torch.equal(numba_march(starts, strides, steps, occupied), expected)


@pytest.mark.parametrize("cutoff", [0, 0.3])
def test_tracing_a_frame_equals_rendering_its_rays(cutoff, threads):
    plain, fused = twins(20)
    scene = (torch.rand(128, 128, 128) < 0.5, some_rays(1000), torch.randn(53, 1), torch.randn(4, 1), cutoff)
    with torch.no_grad():
        expected, found = render_rays(plain, torch_march, *scene), fused.trace(*scene)
    assert found.samples == expected.samples
    torch.testing.assert_close(found.colour, expected.colour, atol=2e-4, rtol=0)
    torch.testing.assert_close(found.opacity, expected.opacity, atol=2e-4, rtol=0)


def test_an_even_mist_follows_equations_1_and_8():
    def mist(points, controls, views):
        count = points.shape[1]
        return Samples(torch.full((count,), 3.0), torch.full((3, count), 0.5), torch.zeros(32, count))

    ray = Rays(
        torch.tensor([[0, -4.0, 0]]), torch.tensor([[0, 1.0, 0]]), torch.tensor([0]), torch.tensor([0.5])
    )
    everywhere = torch.ones(128, 128, 128, dtype=torch.bool)
    found = render_rays(mist, torch_march, everywhere, ray, torch.zeros(1, 1), torch.zeros(4, 1), 1e-4)
    k = np.arange(16)
    weights = np.exp(-3 * 0.027 * k) * (1 - np.exp(-3 * 0.027))
    assert found.opacity.item() == pytest.approx(weights.sum(), rel=1e-5)
    assert found.colour[0].tolist() == pytest.approx([weights.sum() / 2] * 3, rel=1e-5)
    assert found.shape.depth.item() == pytest.approx(
        np.average(3.5 + 0.027 * (k + 0.5), weights=weights), rel=1e-5
    )


def test_harmonics_are_orthonormal():
    z, shares = np.polynomial.legendre.leggauss(8)
    angle, ring = np.arange(16)[:, None] * np.pi / 8, np.sqrt(1 - z**2)
    directions = np.stack(np.broadcast_arrays(ring * np.cos(angle), ring * np.sin(angle), z)).reshape(3, -1)
    values = harmonics(torch.tensor(directions)).numpy()
    np.testing.assert_allclose(values * np.tile(shares, 16) @ values.T * np.pi / 8, np.eye(16), atol=1e-5)


def test_layer_sizes_are_those_of_er_nerf():
    shapes = [tuple(weight.shape) for weight in Field(TorchTriPlane(), 20).parameters()]
    attention = [(64, 36), (32, 64), (16, 36), (1, 16), (64, 36), (20, 64)]
    assert shapes == [(36, 2**14), *attention, (64, 89), (64, 64), (65, 64), (64, 84), (3, 64)]
