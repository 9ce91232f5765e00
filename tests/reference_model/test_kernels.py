"""The kernels against plain torch, and plain torch against the paper's equations."""

import math

import numpy as np
import pytest
import torch

from reference_model.avist.backends import BACKENDS
from reference_model.avist.batches import Batch
from reference_model.avist.field import Field, Samples, harmonics
from reference_model.avist.fused_learner import FusedLearner
from reference_model.avist.learner import Learner, Objective
from reference_model.avist.matrices import add_product
from reference_model.avist.model import Avist, Drive
from reference_model.avist.threads import kernels_take_threads
from reference_model.avist.triplane import LEVELS, TorchTriPlane
from reference_model.avist.volume import Rays, render_rays
from reference_model.settings import Settings

FRAMES = 5


@pytest.fixture(params=[1, 3])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    with kernels_take_threads():
        yield
    torch.set_num_threads(before)


def twins(**settings):
    cells = (torch.rand(128**3) < 0.2).nonzero()[:, 0]
    plain, fused = (Avist(Settings(**settings), BACKENDS[name], cells, 9) for name in ("torch", "numba"))
    # In a rough grid, the rounding of a point's place would tip some ReLUs the other way.
    plain.field.triplane.table.data = torch.randn(36, 1) + 0.005 * torch.randn(36, 2**14)
    for parameter in (plain.codes, plain.audio.standardise.mean):
        torch.nn.init.normal_(parameter)
    plain.audio.standardise.spread.fill_(1.5)
    fused.load_state_dict(plain.state_dict())
    return plain, fused


def some_batch(rays=250):
    directions = torch.nn.functional.normalize(torch.tensor([0, 1, 0]) + 0.15 * torch.randn(rays, 3), dim=1)
    cues = (torch.randn(FRAMES, *shape).numpy() for shape in [(8, 16, 29), (10,), (), (40,)])
    depths = (3.5 + torch.rand(rays)) * (torch.rand(rays) < 0.6)
    parts = torch.tensor([[0, -4.0, 0]] * rays), directions, torch.rand(rays), *torch.rand(2, rays, 3), depths
    frames = np.arange(rays) % FRAMES
    return Batch(np.array([3, 1, 3, 8, 0]), Drive(*cues), frames, *(part.numpy() for part in parts), 100)


def assert_same_gradients(plain, fused):
    for one, sums in zip(plain.parameters, fused.gradients.values(), strict=True):
        expected = np.zeros(one.shape) if one.grad is None else one.grad.numpy()
        assert np.linalg.norm(sums.sum(0) - expected) <= 1e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize("columns", [1, 3, 8, 16, 20, 36, 64, 89, 144])
def test_the_product_adds_to_part_of_a_wider_array_and_to_nothing_else(columns):
    left, right, out = (torch.randn(shape).numpy() for shape in [(5, 7), (5, columns), (9, columns + 4)])
    expected = out.copy()
    expected[1:8, 2:-2] = torch.nn.functional.leaky_relu(torch.tensor(out[1:8, 2:-2] + left.T @ right), 0.25)
    add_product(left.T, right, out[1:8, 2:-2], 0.25)
    np.testing.assert_allclose(out, expected, atol=1e-5)


def test_grid_is_bilinear_in_instant_ngp_tables():
    grid, point = TorchTriPlane(), (0.3127, 0.9031, 0.5519)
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


@pytest.mark.parametrize("switches", [{}, {"feedback": False, "event_gate": False}, {"lip_features": 8}])
def test_a_fused_step_has_the_losses_and_gradients_of_plain_torch(switches, threads):
    def patch_loss(rendered, real):
        return (rendered[:100] * real[:100]).sin().mean()

    batch, objective = some_batch(), Objective(0.5, 0.02, 0.3, patch_loss)
    models = twins(cutoff=0, **switches)
    plain, fused = (
        kind(m, [[*m.parameters()]], 0.9) for kind, m in zip((Learner, FusedLearner), models, strict=True)
    )
    assert fused.study_pixels(batch, objective) == pytest.approx(
        plain.study_pixels(batch, objective), rel=1e-4
    )
    assert_same_gradients(plain, fused)


def test_fused_listening_has_the_gradients_of_plain_torch(threads):
    head, drive, targets = torch.nn.Linear(32, 40), some_batch().drive, torch.randn(FRAMES, 40).numpy()
    pairs = zip((Learner, FusedLearner), twins(), strict=True)
    learners = [kind(model, [[*model.audio.parameters(), *head.parameters()]], 0.9) for kind, model in pairs]
    for learner in learners:
        learner.study_lips(drive, head, targets)
    assert_same_gradients(*learners)


@pytest.mark.parametrize("kind", [Learner, FusedLearner])
def test_descending_is_adamw(kind, threads):
    ours = torch.nn.Parameter(torch.randn(70))
    theirs = torch.nn.Parameter(ours.detach().clone())
    learner, adamw = (
        kind(None, [[ours]], 0.8, 0.1),
        torch.optim.AdamW([theirs], 0.03, (0.8, 0.99), 1e-12, 0.1),
    )
    for number in range(4):
        ours.grad = theirs.grad = torch.randn(70)
        if kind is FusedLearner:
            learner.gradients[ours][0] += ours.grad.numpy()
        learner.descend([0.03], number)
        adamw.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("cutoff", [0, 0.3])
def test_tracing_equals_rendering_rays(cutoff, threads):
    batch, models = some_batch(), twins(cutoff=cutoff)
    rays = Rays(
        *map(torch.tensor, (batch.origins, batch.directions, batch.frames, batch.offsets, -batch.directions))
    )
    controls, codes, points = torch.randn(53, FRAMES), torch.randn(4, FRAMES), torch.rand(3, 250)
    points[:, 0] = torch.tensor([0.0, 1, 1])
    with torch.no_grad():
        expected, found = (model.render(rays, controls, codes) for model in models)
        densities = [model.field.density(points, controls, rays.frames) for model in models]
    torch.testing.assert_close(found.colour, expected.colour, atol=5e-4, rtol=0)
    torch.testing.assert_close(found.opacity, expected.opacity, atol=5e-4, rtol=0)
    torch.testing.assert_close(*densities, atol=0, rtol=1e-3)


def test_an_even_mist_follows_equations_1_and_8():
    def mist(points, controls, views):
        count = points.shape[1]
        return Samples(torch.full((count,), 3.0), torch.full((3, count), 0.5), torch.zeros(32, count))

    ahead = torch.tensor([[0, 1.0, 0]])
    ray = Rays(-4 * ahead, ahead, torch.tensor([0]), torch.tensor([0.5]), ahead)
    everywhere = torch.ones(128, 128, 128, dtype=torch.bool)
    found = render_rays(mist, everywhere, ray, torch.zeros(1, 1), torch.zeros(4, 1), 1e-4)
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
