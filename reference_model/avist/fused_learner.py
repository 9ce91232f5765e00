"""A whole training step on the CPU's kernels: the same gradients and the same Adam as `learner.py`."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.avist import kernels
from reference_model.avist.batches import Batch
from reference_model.avist.fused import FusedField, plain
from reference_model.avist.fused_encoders import FusedAudio, FusedControls, Layer, Sums
from reference_model.avist.learner import EPSILON, Learner, Objective
from reference_model.avist.matrices import compiled
from reference_model.avist.model import Drive
from reference_model.avist.threads import MOST_THREADS, on_threads, thread_count, torch_shares_threads
from tfgeval.arrays import Array

NEGLIGIBLE = 1e-30
"""A smaller moment becomes 0, since some processors are very slow with numbers near the least."""


class FusedLearner(Learner):
    """Each thread sums its own gradients, so that the same number of threads gives the same bits."""

    def study_pixels(self, batch: Batch, objective: Objective) -> dict[str, float]:
        model, threads = self.model, min(thread_count(), len(batch.rows))
        assert isinstance(model.field, FusedField)
        edges = np.arange(threads + 1) * len(batch.rows) // threads
        shares = [slice(*pair) for pair in pairwise(edges)]
        encoded = on_threads(lambda n, _: self._encoders[n].forward(batch.drive.of(shares[n])), most=threads)
        rays = batch.origins, batch.directions, batch.frames, batch.offsets, batch.directions
        met = np.vstack(encoded), plain(model.codes)[batch.rows], plain(model.occupancy.occupied)
        net, scene = model.field.network(), kernels.Scene(*rays, *met, float(model.settings.cutoff))
        lpips, patch_slopes = self._patch(net, scene, batch, objective)
        labelled = int(np.count_nonzero(batch.depths)) or 1
        weights = model.depth_scale.item(), (objective.depth or 0) / labelled, float(objective.thinness)
        goal = kernels.Goal(batch.colours, batch.backdrop, batch.depths, patch_slopes, *weights)
        found = on_threads(self._learn, net, scene, goal)
        sums, by_weights, by_controls, by_codes = (np.sum(parts, 0) for parts in zip(*found, strict=True))
        colour, depth, others = sums.tolist()
        on_threads(lambda n, _: self._encoders[n].backward(by_controls[shares[n]]), most=threads)
        np.add.at(self._sums[0][model.codes], batch.rows, by_codes)
        for parameter, gradient in model.field.gradients(by_weights).items():
            self._sums[0][parameter].reshape(-1)[:] = gradient.ravel()
        losses = {
            "colour": colour,
            "total": colour + others + goal.depth_weight * depth + objective.lpips * lpips,
        }
        stated = {"depth": depth / labelled} if objective.depth is not None else {}
        return losses | stated | ({"lpips": lpips} if objective.patch_loss else {})

    def study_lips(self, drive: Drive, head: nn.Linear, targets: Array) -> None:
        def study(thread: int, threads: int) -> None:
            share, audio = slice(thread, None, threads), self._listeners[thread]
            last = Layer(head, self._sums[thread])
            errors = last.forward(audio.forward(drive.of(share))) - targets[share]
            audio.backward(last.backward(2 * errors / targets.size))

        on_threads(study)

    def descend(self, rates: Sequence[float], number: int) -> None:
        first, second = (1 - beta ** (number + 1) for beta in self.betas)
        each = [rate for group, rate in zip(self.groups, rates, strict=True) for _ in group]

        def update(thread: int, threads: int) -> None:
            for arrays, rate in zip(self._state, each, strict=True):
                _adam(*arrays, *self.betas, rate / first, 1 / second, 1 - rate * self.decay, thread, threads)

        on_threads(update)

    def _learn(
        self, net: kernels.Network, scene: kernels.Scene, goal: kernels.Goal, thread: int, threads: int
    ) -> tuple[Array, ...]:
        own, table = self._sums[thread], self.model.field.triplane.get_parameter("table")
        fresh = [np.zeros_like(part) for part in (net.weights, scene.controls, scene.codes)]
        sums = kernels.Gradients._make([own[table], *fresh, own[self.model.depth_scale].reshape(1)])
        return kernels.learn(net, scene, goal, sums, thread, threads), *fresh

    def _patch(
        self, net: kernels.Network, scene: kernels.Scene, batch: Batch, objective: Objective
    ) -> tuple[float, Array]:
        """The LPIPS loss, and its weighted gradient by the colours. The patch is rendered first."""
        if not objective.patch_loss:
            return 0.0, np.zeros((0, 3), np.float32)
        totals = np.empty((batch.patch_rays, 7), np.float32)
        on_threads(kernels.trace, net, scene, totals)
        colours = torch.tensor(
            totals[:, :3] + totals[:, 3:4] * batch.backdrop[: len(totals)], requires_grad=True
        )
        with torch_shares_threads():
            loss = objective.patch_loss(colours, torch.from_numpy(batch.colours))
            (slopes,) = torch.autograd.grad(objective.lpips * loss, colours)
        return loss.item(), plain(slopes.contiguous())

    @cached_property
    def gradients(self) -> dict[Tensor, Array]:
        """For each parameter, each thread's sum."""
        return {one: np.zeros((MOST_THREADS, *one.shape), np.float32) for one in self.parameters}

    @cached_property
    def _sums(self) -> list[Sums]:
        return [{one: sums[n, ...] for one, sums in self.gradients.items()} for n in range(MOST_THREADS)]

    @cached_property
    def _encoders(self) -> list[FusedControls]:
        return [FusedControls(self.model, sums) for sums in self._sums]

    @cached_property
    def _listeners(self) -> list[FusedAudio]:
        return [FusedAudio(self.model.audio, sums) for sums in self._sums]

    @cached_property
    def _state(self) -> list[tuple[Array, ...]]:
        return [
            (sums.reshape(MOST_THREADS, -1), *(plain(part).reshape(-1) for part in (one, *self.moments[one])))
            for one, sums in self.gradients.items()
        ]


@compiled
def _adam(
    gradients: Array,
    values: Array,
    means: Array,
    squares: Array,
    momentum: float,
    memory: float,
    rate: float,
    correction: float,
    kept: float,
    thread: int,
    threads: int,
) -> None:
    """Update this thread's share of `values`, and clear its gradients."""
    f = np.float32
    share = range(
        np.uint64(len(values) * thread // threads), np.uint64(len(values) * (thread + 1) // threads)
    )
    for other in range(1, threads):
        for index in share:
            gradients[0, index] += gradients[other, index]
            gradients[other, index] = 0
    for index in share:
        gradient, gradients[0, index] = gradients[0, index], 0
        mean = f(momentum) * means[index] + f(1 - momentum) * gradient
        square = f(memory) * squares[index] + f(1 - memory) * gradient * gradient
        means[index], squares[index] = mean * f(abs(mean) > f(NEGLIGIBLE)), square * f(square > f(NEGLIGIBLE))
        values[index] = f(kept) * values[index] - f(rate) * mean / (
            np.sqrt(f(correction) * square) + f(EPSILON)
        )
