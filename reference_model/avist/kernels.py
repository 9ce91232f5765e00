"""The CPU's hot loops. Each is tested against its definition in plain torch.

They share one file because numba renews its cache only when a function's own file changes.

The networks run on sheets: arrays with one column for each of `BLOCK` samples and one row for each value
that `field.py` computes, small enough to stay in the processor's cache from the first layer to the last.
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from tfgeval.arrays import Array

PRIME = 2_654_435_761
ENTRIES = 2**14
BLOCK = 128
STEP = 0.027
SAMPLES = 16
DENSITY_OFFSET = 2.0
"""Added to the log density, so that a new field is a thick mist that takes colour from the first step."""
LOG_DENSITY_LIMIT = 15.0
RUN = 64
"""Neighbouring rays that go to one thread."""

compiled = numba.njit(cache=True, nogil=True, fastmath={"contract", "nsz", "reassoc"}, error_model="numpy")


class Layout(NamedTuple):
    """The first rows of a sheet's parts. The place's features start at row 0."""

    gated: int
    controls: int
    attention: int
    blink: int
    """The blink's place among the controls; the audio's come before it."""
    views: int
    outputs: int
    """The log density and three colour logits, which end the sheet."""
    layers: Array
    """For each: its first input row, inputs, first output row, outputs, first weight, and 1 for a ReLU."""
    gate: int
    """How many layers make the attention."""


@numba.njit(inline="always")
def _corners(u: Any, v: Any, resolution: Any) -> tuple[Any, ...]:
    """The four entries around a place, and how far across its cell it lies."""
    x, y = u * np.float32(resolution), v * np.float32(resolution)
    column, row = min(int(x), resolution - 1), min(int(y), resolution - 1)
    if (resolution + 1) ** 2 <= ENTRIES:
        a = column + row * (resolution + 1)
        b, c, d = a + 1, a + resolution + 1, a + resolution + 2
    else:
        near, far, mask = row * PRIME, (row + 1) * PRIME, ENTRIES - 1
        a, b = (column ^ near) & mask, ((column + 1) ^ near) & mask
        c, d = (column ^ far) & mask, ((column + 1) ^ far) & mask
    return np.uint64(a), np.uint64(b), np.uint64(c), np.uint64(d), x - np.float32(column), y - np.float32(row)


@compiled
def _look_up_level(points: Array, table: Array, levels: Array, level: int, features: Array) -> None:
    first, second, resolution = levels[level, 0], levels[level, 1], levels[level, 2]
    us, vs, entries, out = points[first], points[second], table[level], features[level]
    for index in range(len(us)):
        a, b, c, d, dx, dy = _corners(us[index], vs[index], resolution)
        near = entries[a] + dx * (entries[b] - entries[a])
        far = entries[c] + dx * (entries[d] - entries[c])
        out[index] = near + dy * (far - near)


@compiled
def look_up(points: Array, table: Array, levels: Array, features: Array, thread: int, threads: int) -> None:
    """Fill `features` (levels, n) for `points` (3, n) in [0, 1]. A level is two axes and a resolution."""
    for level in range(thread, len(levels), threads):
        _look_up_level(points, table, levels, level, features)


@compiled
def scatter(points: Array, gradient: Array, levels: Array, table: Array, thread: int, threads: int) -> None:
    """Set `table` to the transpose of `look_up`. One thread owns each level, so the sums are repeatable."""
    for level in range(thread, len(levels), threads):
        us, vs, resolution = points[levels[level, 0]], points[levels[level, 1]], levels[level, 2]
        entries, given = table[level], gradient[level]
        for index in range(ENTRIES):
            entries[index] = 0
        for index in range(len(us)):
            a, b, c, d, dx, dy = _corners(us[index], vs[index], resolution)
            far = given[index] * dy
            near = given[index] - far
            entries[a] += near - near * dx
            entries[b] += near * dx
            entries[c] += far - far * dx
            entries[d] += far * dx


@compiled
def _next_step(starts: Array, strides: Array, steps: Array, occupied: Array, ray: int, begin: int) -> int:
    """The first step from `begin` on that lands in an occupied cell, or -1."""
    cells = np.uint64(len(occupied))
    for step in range(begin, steps[ray]):
        x = np.uint64(int(starts[ray, 0] + np.float32(step) * strides[ray, 0]))
        y = np.uint64(int(starts[ray, 1] + np.float32(step) * strides[ray, 1]))
        z = np.uint64(int(starts[ray, 2] + np.float32(step) * strides[ray, 2]))
        if x < cells and y < cells and z < cells and occupied[z, x, y]:
            return step
    return -1


@compiled
def march(starts: Array, strides: Array, steps: Array, occupied: Array, found: Array) -> None:
    """Write to `found` (rays, samples) the first steps of each ray that land in occupied cells."""
    for ray in range(len(starts)):
        step = -1
        for sample in range(SAMPLES):
            step = _next_step(starts, strides, steps, occupied, ray, step + 1)
            if step < 0:
                break
            found[ray, sample] = step


@numba.njit(inline="always")
def _sigmoid(value: Any) -> Any:
    return np.float32(1) / (np.float32(1) + np.exp(-max(value, np.float32(-60))))


@compiled
def _forward(sheet: Array, weights: Array, layout: Layout) -> None:
    """Fill a sheet that holds the place, the controls and the views."""
    for number in range(len(layout.layers)):
        if number == layout.gate:
            blink = sheet[layout.attention + layout.blink]
            for column in range(BLOCK):
                blink[column] = _sigmoid(blink[column])
            count = layout.attention - layout.controls
            attention, controls = _rows(sheet, layout.attention, count), _rows(sheet, layout.controls, count)
            _multiply(attention, controls, _rows(sheet, layout.gated, count))
        source, inputs, target, outputs, first, relu = layout.layers[number]
        matrix, out = weights[first : first + outputs * inputs], sheet[target : target + outputs]
        np.dot(matrix.reshape(outputs, inputs), sheet[source : source + inputs], out)
        if relu:
            _rectify(out.reshape(-1))


@compiled
def _rows(sheet: Array, first: int, count: int) -> Array:
    return sheet[first : first + count].reshape(-1)


@compiled
def _multiply(left: Array, right: Array, out: Array) -> None:
    for index in range(len(out)):
        out[index] = left[index] * right[index]


@compiled
def _rectify(values: Array) -> None:
    for index in range(len(values)):
        value = values[index]
        values[index] = (value + abs(value)) * np.float32(0.5)  # unlike a maximum, this is vectorised


@compiled
def _mask(slopes: Array, values: Array) -> None:
    for index in range(len(values)):
        slopes[index] *= np.float32(values[index] > 0)


@compiled
def _add_product(left: Array, right: Array, total: Array, spare: Array) -> None:
    np.dot(left, right, spare[: len(total)].reshape(len(left), -1))
    for index in range(len(total)):
        total[index] += spare[index]


@compiled
def _backward(sheet: Array, slopes: Array, weights: Array, layout: Layout, sums: Array, spare: Array) -> None:
    """Carry `slopes`, a sheet of gradients, back to the inputs, and add the weights' gradients to `sums`."""
    for number in range(len(layout.layers) - 1, -1, -1):
        source, inputs, target, outputs, first, relu = layout.layers[number]
        out, last = slopes[target : target + outputs], first + outputs * inputs
        if relu:
            _mask(out.reshape(-1), _rows(sheet, target, outputs))
        _add_product(out, sheet[source : source + inputs].T, sums[first:last], spare)
        matrix = weights[first:last].reshape(outputs, inputs)
        _add_product(matrix.T, out, _rows(slopes, source, inputs), spare)
        if number == layout.gate:
            _gate_backward(sheet, slopes, layout)


@compiled
def _gate_backward(sheet: Array, slopes: Array, layout: Layout) -> None:
    for row in range(layout.attention - layout.controls):
        gated, control = slopes[layout.gated + row], sheet[layout.controls + row]
        attention, by_attention = sheet[layout.attention + row], slopes[layout.attention + row]
        by_control = slopes[layout.controls + row]
        for column in range(BLOCK):
            by_control[column] = gated[column] * attention[column]
            by_attention[column] += gated[column] * control[column]
        if row == layout.blink:
            for column in range(BLOCK):
                by_attention[column] *= attention[column] * (np.float32(1) - attention[column])


@compiled
def _load(values: Array, block: int, sheet: Array, first: int) -> None:
    """Copy a block of columns into a sheet. Columns past the end are 0."""
    for row in range(len(values)):
        source, target = values[row][block * BLOCK : (block + 1) * BLOCK], sheet[first + row]
        for column in range(len(source)):
            target[column] = source[column]
        for column in range(len(source), BLOCK):
            target[column] = 0


@compiled
def _store(sheet: Array, first: int, values: Array, block: int) -> None:
    for row in range(len(values)):
        source, target = sheet[first + row], values[row][block * BLOCK : (block + 1) * BLOCK]
        for column in range(len(target)):
            target[column] = source[column]


@compiled
def networks(
    inputs: Any, weights: Array, layout: Layout, sheets: Array, outputs: Any, thread: int, threads: int
) -> None:
    """From the place, controls and views to the four outputs and the audio attention. It keeps the sheets."""
    (place, controls, views), (logits, attention) = inputs, outputs
    for block in range(thread, len(sheets), threads):
        sheet = sheets[block]
        _load(place, block, sheet, 0)
        _load(controls, block, sheet, layout.controls)
        _load(views, block, sheet, layout.views)
        _forward(sheet, weights, layout)
        _store(sheet, layout.outputs, logits, block)
        _store(sheet, layout.attention, attention, block)


@compiled
def networks_backward(
    given: Any, weights: Array, layout: Layout, sheets: Array, found: Any, thread: int, threads: int
) -> Array:
    """From the gradients of what `networks` gives to those of what it takes. It returns the weights'."""
    (logits, attention), (place, controls, views) = given, found
    slopes, sums = np.empty_like(sheets[0]), np.zeros_like(weights)
    spare = np.empty(slopes.size, np.float32)
    for block in range(thread, len(sheets), threads):
        slopes.fill(0)
        _load(logits, block, slopes, layout.outputs)
        _load(attention, block, slopes, layout.attention)
        _backward(sheets[block], slopes, weights, layout, sums, spare)
        _store(slopes, 0, place, block)
        _store(slopes, layout.controls, controls, block)
        _store(slopes, layout.views, views, block)
    return sums


@compiled
def trace(
    paths: Any,
    field: Any,
    controls: Array,
    views: Array,
    cutoff: float,
    out: Array,
    thread: int,
    threads: int,
) -> int:
    """Render rays of one frame into `out` (rays, 4): colour, and the light that passes. Returns the samples.

    Each column of the sheet follows one ray, and takes up the next as soon as that one ends.
    """
    (starts, strides, steps, occupied), (table, levels, weights, layout) = paths, field
    sheet, points = np.zeros((layout.outputs + 4, BLOCK), np.float32), np.zeros((3, BLOCK), np.float32)
    for row in range(len(controls)):
        sheet[layout.controls + row] = controls[row]
    rays, at, taken = np.full(BLOCK, -1), np.full(BLOCK, -1), np.zeros(BLOCK, np.int64)
    waiting, samples = thread * RUN, 0
    while True:
        before = samples
        for column in range(BLOCK):
            ray, step = rays[column], -1
            if ray >= 0 and out[ray, 3] > cutoff and taken[column] < SAMPLES:
                step = _next_step(starts, strides, steps, occupied, ray, at[column] + 1)
            while step < 0 and waiting < len(starts):
                ray, taken[column] = waiting, 0
                step = _next_step(starts, strides, steps, occupied, ray, 0)
                waiting += 1 if (waiting + 1) % RUN else 1 + (threads - 1) * RUN
            rays[column], at[column] = ray if step >= 0 else -1, step
            if step >= 0:
                for row in range(len(views) if taken[column] == 0 else 0):
                    sheet[layout.views + row, column] = views[row, ray]
                for axis in range(3):
                    cell = starts[ray, axis] + np.float32(step) * strides[ray, axis]
                    points[axis, column] = min(max(cell / len(occupied), 0), 1)
                taken[column] += 1
                samples += 1
        if samples == before:
            return samples
        for level in range(len(levels)):
            _look_up_level(points, table, levels, level, sheet)
        _forward(sheet, weights, layout)
        _composite(sheet[layout.outputs :], rays, out)


@compiled
def _composite(logits: Array, rays: Array, out: Array) -> None:
    for column, ray in enumerate(rays):
        if ray >= 0:
            density = np.exp(np.float32(min(logits[0, column] + DENSITY_OFFSET, LOG_DENSITY_LIMIT)))
            passing = out[ray, 3] * np.exp(np.float32(-STEP) * density)
            for channel in range(3):
                out[ray, channel] += (out[ray, 3] - passing) * _sigmoid(logits[1 + channel, column])
            out[ray, 3] = passing
