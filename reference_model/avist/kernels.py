"""The field and its volume rendering on the CPU, forwards and backwards. Tests hold them to plain torch.

They share one file because numba renews its cache only when a function's own file changes.

Rays go in small groups. A group's samples are the rows of a table, `values`, whose columns are all that
`field.py` computes. It stays in the processor's cache from the first layer to the last, and back.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy import float32, uint64

from reference_model.avist.field import DENSITY_OFFSET, LOG_DENSITY_LIMIT, harmonic_terms
from reference_model.avist.losses import ATTENTION_WEIGHT, ENTROPY_WEIGHT, NEARLY_CLEAR
from reference_model.avist.matrices import add_product, compiled
from reference_model.avist.triplane import ENTRIES, FEATURES, LEVELS, PRIME
from reference_model.avist.volume import LEAST_OPACITY, SAMPLES, STEP
from reference_model.footage.camera import BOX, CELLS
from tfgeval.arrays import Array

GROUP = 96
"""Rays that are followed together."""
BLOCK = 96
"""Samples that go backwards together."""
_harmonics = numba.njit(inline="always")(harmonic_terms)


class Network(NamedTuple):
    """The field's weights, and the first column of each part of `values`. The place's features start at 0."""

    table: Array
    weights: Array
    transposed: Array
    layers: Array
    """For each: its first input column, inputs, first output column, outputs, first weight, 1 for a ReLU."""
    gate: int
    """How many layers make the attention."""
    gated: int
    attention: int
    blink: int
    """The blink's place among the controls; the audio's come before it."""
    views: int
    outputs: int
    """The log density and three colour logits, which end the row."""


class Scene(NamedTuple):
    """Rays as in `volume.py`, and what they meet. `controls` and `codes` have a row for each frame."""

    origins: Array
    directions: Array
    frames: Array
    offsets: Array
    looks: Array
    controls: Array
    codes: Array
    occupied: Array
    cutoff: float


class Goal(NamedTuple):
    """What each ray should show, and the weights of the losses."""

    colours: Array
    backdrop: Array
    depths: Array
    patch_slopes: Array
    """The gradient of the LPIPS loss by the colours of the first rays."""
    depth_scale: float
    depth_weight: float
    """For each labelled ray."""
    thinness_weight: float


class Gradients(NamedTuple):
    table: Array
    weights: Array
    controls: Array
    codes: Array
    depth_scale: Array


class Samples(NamedTuple):
    values: Array
    points: Array
    """(3, samples) in the unit cube."""
    rays: Array
    frames: Array
    beyond: Array
    """The distance from its ray's first sample."""
    thickness: Array
    light: Array
    """What reaches it."""


@numba.njit(inline="always")
def _corners(u: Any, v: Any, resolution: Any) -> tuple[Any, ...]:
    """The four entries around a place, and how far across its cell it lies."""
    x, y = u * float32(resolution), v * float32(resolution)
    column, row = min(int(x), resolution - 1), min(int(y), resolution - 1)
    if (resolution + 1) ** 2 <= ENTRIES:
        a = column + row * (resolution + 1)
        b, c, d = a + 1, a + resolution + 1, a + resolution + 2
    else:
        near, far, mask = row * PRIME, (row + 1) * PRIME, ENTRIES - 1
        a, b = (column ^ near) & mask, ((column + 1) ^ near) & mask
        c, d = (column ^ far) & mask, ((column + 1) ^ far) & mask
    return uint64(a), uint64(b), uint64(c), uint64(d), x - float32(column), y - float32(row)


@compiled
def _look_up(table: Array, points: Array, values: Array, begin: int, end: int) -> None:
    for level in range(FEATURES):
        first, second, resolution = uint64(LEVELS[level, 0]), uint64(LEVELS[level, 1]), LEVELS[level, 2]
        for row in range(uint64(begin), uint64(end)):
            a, b, c, d, dx, dy = _corners(points[first, row], points[second, row], resolution)
            near = table[level, a] + dx * (table[level, b] - table[level, a])
            far = table[level, c] + dx * (table[level, d] - table[level, c])
            values[row, level] = near + dy * (far - near)


@compiled
def _look_up_backward(table: Array, points: Array, slopes: Array, begin: int) -> None:
    for level in range(FEATURES):
        first, second, resolution = uint64(LEVELS[level, 0]), uint64(LEVELS[level, 1]), LEVELS[level, 2]
        for row in range(len(slopes)):
            sample = uint64(begin + row)
            a, b, c, d, dx, dy = _corners(points[first, sample], points[second, sample], resolution)
            far = slopes[row, level] * dy
            near = slopes[row, level] - far
            table[level, a] += near - near * dx
            table[level, b] += near * dx
            table[level, c] += far - far * dx
            table[level, d] += far * dx


@numba.njit(inline="always")
def _sigmoid(value: Any) -> Any:
    return float32(1) / (float32(1) + np.exp(-max(value, float32(-60))))


@numba.njit(inline="always")
def _density(logit: Any) -> Any:
    return np.exp(float32(min(max(logit + DENSITY_OFFSET, -LOG_DENSITY_LIMIT), LOG_DENSITY_LIMIT)))


@compiled
def _forward(net: Network, values: Array, frames: Array, controls: Array, layers: int) -> None:
    """Fill rows that hold the place, the views and zeros, through the first `layers`."""
    gated, attention = uint64(net.gated), uint64(net.attention)
    for number in range(layers):
        for row in range(len(values) if number == net.gate else 0):
            frame, blink = uint64(frames[row]), attention + uint64(net.blink)
            values[row, blink] = _sigmoid(values[row, blink])
            for index in range(uint64(controls.shape[1])):
                values[row, gated + index] = values[row, attention + index] * controls[frame, index]
        source, inputs, target, outputs, first, relu = net.layers[number]
        matrix = net.transposed[first : first + inputs * outputs].reshape(inputs, outputs)
        add_product(
            values[:, source : source + inputs], matrix, values[:, target : target + outputs], 1 - relu
        )


@compiled
def _backward(
    net: Network, values: Array, slopes: Array, frames: Array, scene: Scene, sums: Gradients
) -> None:
    """Carry `slopes`, the gradients of `values`, back to the inputs, and add the weights' to `sums`."""
    for number in range(len(net.layers) - 1, -1, -1):
        source, inputs, target, outputs, first, relu = net.layers[number]
        for row in range(len(values) * relu):
            for column in range(uint64(target), uint64(target + outputs)):
                slopes[row, column] *= float32(values[row, column] > 0)
        given, last = slopes[:, target : target + outputs], first + outputs * inputs
        add_product(
            given.T, values[:, source : source + inputs], sums.weights[first:last].reshape(-1, inputs), 1
        )
        add_product(
            given, net.weights[first:last].reshape(-1, inputs), slopes[:, source : source + inputs], 1
        )
        if number == net.gate:
            _gate_backward(net, values, slopes, frames, scene.controls, sums.controls)
    for row in range(len(values)):
        for index in range(4):
            sums.codes[frames[row], index] += slopes[row, net.views + 16 + index]


@compiled
def _gate_backward(
    net: Network, values: Array, slopes: Array, frames: Array, controls: Array, sums: Array
) -> None:
    gated, attention = uint64(net.gated), uint64(net.attention)
    for row in range(len(values)):
        frame, blink = uint64(frames[row]), attention + uint64(net.blink)
        for index in range(uint64(controls.shape[1])):
            sums[frame, index] += slopes[row, gated + index] * values[row, attention + index]
        for index in range(uint64(controls.shape[1])):
            slopes[row, attention + index] += slopes[row, gated + index] * controls[frame, index]
        slopes[row, blink] *= values[row, blink] * (float32(1) - values[row, blink])


@compiled
def densities(
    net: Network, points: Array, frames: Array, controls: Array, out: Array, thread: int, threads: int
) -> None:
    values = np.empty((BLOCK, net.outputs + 4), float32)
    for begin in range(thread * BLOCK, len(out), threads * BLOCK):
        count = min(BLOCK, len(out) - begin)
        values.fill(0)
        _look_up(net.table, points[:, begin : begin + count].copy(), values, 0, count)
        _forward(net, values[:count], frames[begin:], controls, len(net.layers) - 2)
        for row in range(count):
            out[begin + row] = _density(values[row, net.outputs])


@compiled
def _paths(scene: Scene, begin: int, count: int) -> tuple[Array, Array, Array, Array]:
    """`volume.through_box`, in cells."""
    first, steps = np.empty(count, float32), np.empty(count, np.int64)
    starts, strides = np.empty((count, 3), float32), np.empty((count, 3), float32)
    for ray in range(count):
        enters, leaves = 0.0, np.inf
        for axis in range(3):
            origin, direction = scene.origins[begin + ray, axis], scene.directions[begin + ray, axis]
            centre, reach = -origin / direction if direction else 0, BOX[axis] / max(abs(direction), 1e-9)
            enters, leaves = max(enters, centre - reach), min(leaves, centre + reach)
        first[ray] = enters + scene.offsets[begin + ray] * STEP
        steps[ray] = np.ceil(min(max((leaves - first[ray]) / STEP, 0), 1000))
        for axis in range(3):
            origin, direction = scene.origins[begin + ray, axis], scene.directions[begin + ray, axis]
            starts[ray, axis] = ((origin + first[ray] * direction) / (2 * BOX[axis]) + 0.5) * CELLS
            strides[ray, axis] = direction * STEP / (2 * BOX[axis]) * CELLS
    return first, starts, strides, steps


@numba.njit(inline="always")
def _next_step(starts: Array, strides: Array, occupied: Array, ray: int, begin: int, end: int) -> int:
    """The first step from `begin` on that lands in an occupied cell, or `end`."""
    for step in range(begin, end):
        x = uint64(int(starts[ray, 0] + float32(step) * strides[ray, 0]))
        y = uint64(int(starts[ray, 1] + float32(step) * strides[ray, 1]))
        z = uint64(int(starts[ray, 2] + float32(step) * strides[ray, 2]))
        if x < CELLS and y < CELLS and z < CELLS and occupied[z, x, y]:
            return step
    return end


@compiled
def _room(net: Network) -> Samples:
    most = GROUP * SAMPLES
    values, points = np.empty((most, net.outputs + 4), float32), np.empty((3, most), float32)
    whole, real = np.empty((2, most), np.int64), np.empty((3, most), float32)
    return Samples(values, points, whole[0], whole[1], real[0], real[1], real[2])


@compiled
def _follow(net: Network, scene: Scene, begin: int, samples: Samples, totals: Array) -> int:
    """Follow a group, a sample of each ray at a time, until all have ended. Returns the number of samples.

    `totals` gets, for each ray: its colour; the light that passes; the sums of its samples' weights times
    `beyond` and times its square; and the distance to its first sample.
    """
    values, points, occupied = samples.values, samples.points, scene.occupied
    first, starts, strides, steps = _paths(scene, begin, len(totals))
    at, nearest, count = np.full(len(totals), -1), np.zeros(len(totals), np.int64), 0
    totals.fill(0)
    totals[:, 3] = 1
    for turn in range(SAMPLES):
        before = count
        for ray in range(len(totals)):
            if totals[ray, 3] <= scene.cutoff:
                continue
            at[ray] = step = _next_step(starts, strides, occupied, ray, at[ray] + 1, steps[ray])
            if step == steps[ray]:
                continue
            if turn == 0:
                nearest[ray], totals[ray, 6] = step, first[ray] + step * STEP
            for axis in range(3):
                points[axis, count] = min(max((starts[ray, axis] + step * strides[ray, axis]) / CELLS, 0), 1)
            samples.rays[count], samples.frames[count] = ray, scene.frames[begin + ray]
            samples.beyond[count] = (step - nearest[ray]) * STEP
            count += 1
        if count == before:
            break
        values[before:count].fill(0)
        _look_up(net.table, points, values, before, count)
        _write_views(scene, begin, samples, before, count, net.views)
        _forward(net, values[before:count], samples.frames[before:], scene.controls, len(net.layers))
        _composite(samples, before, count, net.outputs, totals)
    return count


@compiled
def _write_views(scene: Scene, first_ray: int, samples: Samples, begin: int, end: int, column: int) -> None:
    directions, codes, values = scene.looks, scene.codes, samples.values
    for row in range(begin, end):
        ray = first_ray + samples.rays[row]
        for index, term in enumerate(_harmonics(directions[ray, 0], directions[ray, 1], directions[ray, 2])):
            values[row, uint64(column + index)] = term
        for index in range(4):
            values[row, uint64(column + 16 + index)] = codes[samples.frames[row], index]


@compiled
def _composite(samples: Samples, begin: int, end: int, outputs: int, totals: Array) -> None:
    """It also turns the colour logits into colours."""
    values = samples.values
    for row in range(begin, end):
        ray, beyond = samples.rays[row], samples.beyond[row]
        samples.thickness[row] = thickness = float32(STEP) * _density(values[row, outputs])
        samples.light[row] = light = totals[ray, 3]
        totals[ray, 3] = light * np.exp(-thickness)
        weight = light - totals[ray, 3]
        for channel in range(3):
            values[row, outputs + 1 + channel] = colour = _sigmoid(values[row, outputs + 1 + channel])
            totals[ray, channel] += weight * colour
        totals[ray, 4] += weight * beyond
        totals[ray, 5] += weight * beyond * beyond


@compiled
def trace(net: Network, scene: Scene, totals: Array, thread: int, threads: int) -> None:
    samples = _room(net)
    for begin in range(thread * GROUP, len(totals), threads * GROUP):
        _follow(net, scene, begin, samples, totals[begin : begin + GROUP])


@compiled
def _judge(goal: Goal, begin: int, totals: Array, losses: Array, by_scale: Array) -> None:
    """Add the rays' part of `losses`: colour, depth, and all that is weighed into the total.

    Each ray's totals become their gradients, with the opacity in place of the light.
    """
    share = 1 / len(goal.colours)
    for index in range(len(totals)):
        ray, opacity = begin + index, 1.0 - totals[index, 3]
        beyond, squares, label = totals[index, 4], totals[index, 5], goal.depths[ray]
        held = min(max(opacity, NEARLY_CLEAR), 1 - NEARLY_CLEAR)
        opaque, clear, thinness = np.log2(held), np.log2(1 - held), share * goal.thinness_weight
        losses[2] -= share * ENTROPY_WEIGHT * (held * opaque + (1 - held) * clear)
        losses[2] += thinness * (opacity * squares - beyond**2)
        by_opacity = share * ENTROPY_WEIGHT * (clear - opaque) * (held == opacity) + thinness * squares
        by_beyond = -2 * thinness * beyond
        for channel in range(3):
            behind = goal.backdrop[ray, channel]
            error = totals[index, channel] + (1 - opacity) * behind - goal.colours[ray, channel]
            losses[0] += share / 3 * error**2
            slope = 2 * share / 3 * error + (
                goal.patch_slopes[ray, channel] if ray < len(goal.patch_slopes) else 0
            )
            totals[index, channel] = slope
            by_opacity -= slope * behind
        if label and opacity > 0:
            depth = totals[index, 6] + beyond / max(opacity, LEAST_OPACITY)
            error = goal.depth_scale * depth - label
            losses[1] += error**2
            by_scale[0] += 2 * goal.depth_weight * error * depth
            by_depth = 2 * goal.depth_weight * error * goal.depth_scale / max(opacity, LEAST_OPACITY)
            by_beyond += by_depth
            by_opacity -= by_depth * beyond / opacity * (opacity > LEAST_OPACITY)
        totals[index, 3], totals[index, 4], totals[index, 5] = by_opacity, by_beyond, thinness * opacity
        totals[index, 6] = 0  # it gathers the gradient by the light, from the far end


@compiled
def _composite_backward(samples: Samples, begin: int, slopes: Array, outputs: int, by_totals: Array) -> None:
    values = samples.values
    for row in range(len(slopes) - 1, -1, -1):
        sample = begin + row
        ray, beyond, thickness = samples.rays[sample], samples.beyond[sample], samples.thickness[sample]
        passing = samples.light[sample] * np.exp(-thickness)
        weight = samples.light[sample] - passing
        by_weight = by_totals[ray, 3] + beyond * (by_totals[ray, 4] + beyond * by_totals[ray, 5])
        for channel in range(3):
            colour = values[sample, outputs + 1 + channel]
            by_weight += by_totals[ray, channel] * colour
            slopes[row, outputs + 1 + channel] = by_totals[ray, channel] * weight * colour * (1 - colour)
        slopes[row, outputs] = thickness * (passing * by_weight - by_totals[ray, 6])
        by_totals[ray, 6] += weight * by_weight


@compiled
def _stray_attention(
    net: Network, values: Array, slopes: Array, rays: Array, depths: Array, weight: float
) -> float:
    """The loss on the audio's attention off the face."""
    total = float32(0)
    for row in range(len(values)):
        if not depths[rays[row]]:
            for column in range(uint64(net.attention), uint64(net.attention + net.blink)):
                total += values[row, column] * values[row, column]
                slopes[row, column] = float32(2 * weight) * values[row, column]
    return float(weight * total)


@compiled
def learn(net: Network, scene: Scene, goal: Goal, sums: Gradients, thread: int, threads: int) -> Array:
    """Add this thread's share of the gradients to `sums`, and return its share of the losses."""
    samples, room = _room(net), np.empty((BLOCK, net.outputs + 4), float32)
    losses, rays = np.zeros(3), len(scene.frames)
    for first in range(thread * GROUP, rays, threads * GROUP):
        totals = np.empty((min(GROUP, rays - first), 7), float32)
        count = _follow(net, scene, first, samples, totals)
        _judge(goal, first, totals, losses, sums.depth_scale)
        for end in range(count, 0, -BLOCK):
            begin = max(end - BLOCK, 0)
            values, slopes = samples.values[begin:end], room[: end - begin]
            slopes.fill(0)
            _composite_backward(samples, begin, slopes, net.outputs, totals)
            depths, weight = goal.depths[first:], ATTENTION_WEIGHT / rays
            losses[2] += _stray_attention(net, values, slopes, samples.rays[begin:], depths, weight)
            _backward(net, values, slopes, samples.frames[begin:], scene, sums)
            _look_up_backward(sums.table, samples.points, slopes, begin)
    return losses
