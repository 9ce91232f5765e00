"""One matrix product for all layers on the CPU, in the processor's own vector instructions.

A BLAS library, as numba calls it, can neither add to its output nor work on part of a wider array, and it
reaches half of this speed on matrices so small.
"""

from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic

from tfgeval.arrays import Array

FLOAT = ir.FloatType()
VECTOR, WIDE = (16, 4) if binding.get_host_cpu_features().get("avx512f") else (8, 2)
"""The floats in a register, and how many registers a wide tile takes in each of its rows."""
ROWS = 6

compiled = numba.njit(cache=True, nogil=True, fastmath={"contract", "nsz", "reassoc"}, error_model="numpy")


def _tile(vectors: int, floats: int) -> Any:
    """A function that does `add_product` for `ROWS` x (`vectors` * `floats`) values, held in registers.

    The first `done` columns of the tile are left as they are.
    """
    vector = ir.VectorType(FLOAT, floats)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)
        )
        top, column, done, leak = arguments[3:]
        count, inner = cgutils.unpack_tuple(builder, left.shape)

        def place(array: Any, row: Any, column: Any, kind: Any = vector) -> Any:
            down, across = cgutils.unpack_tuple(builder, array.strides)
            offset = builder.add(builder.mul(row, down), builder.mul(column, across))
            return cgutils.pointer_add(builder, array.data, offset, kind.as_pointer())

        def part(array: Any, row: Any, index: int) -> Any:
            return cgutils.pointer_add(builder, place(array, row, column), 4 * floats * index)

        def spread(value: Any) -> Any:
            first = builder.insert_element(ir.VectorType(value.type, floats)(None), value, cgutils.int32_t(0))
            return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, floats)(None))

        wanted = [builder.add(top, top.type(row)) for row in range(ROWS)]
        exists = [builder.icmp_signed("<", row, count) for row in wanted]
        taken = [builder.select(there, row, top) for there, row in zip(exists, wanted, strict=True)]
        sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in range(vectors)] for _ in taken]
        with cgutils.for_range(builder, inner) as loop:
            factors = [builder.load(part(right, loop.index, index), align=4) for index in range(vectors)]
            for row, totals in zip(taken, sums, strict=True):
                value = spread(builder.load(place(left, row, loop.index, FLOAT)))
                for factor, total in zip(factors, totals, strict=True):
                    product = builder.fmul(value, factor, flags=["contract"])
                    builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for there, row, totals in zip(exists, taken, sums, strict=True):
            with builder.if_then(there, likely=True):
                for index, total in enumerate(totals):
                    before = builder.load(part(out, row, index), align=4)
                    value = builder.fadd(builder.load(total), before)
                    negative = builder.fcmp_ordered("<", value, vector(None))
                    value = builder.select(negative, builder.fmul(value, spread(leak)), value)
                    numbers = ir.VectorType(done.type, floats)([floats * index + n for n in range(floats)])
                    value = builder.select(builder.icmp_signed("<", numbers, spread(done)), before, value)
                    builder.store(value, part(out, row, index), align=4)

    @intrinsic
    def tile(
        typing: Any, left: Any, right: Any, out: Any, top: Any, column: Any, done: Any, leak: Any
    ) -> Any:
        return numba.void(left, right, out, *[numba.intp] * 3, numba.float32), generate

    return tile


_wide, _double, _single, _scalar = _tile(WIDE, VECTOR), _tile(2, VECTOR), _tile(1, VECTOR), _tile(1, 1)
_MATRIX = numba.types.Array(numba.float32, 2, "A")


@numba.njit(numba.void(_MATRIX, _MATRIX, _MATRIX, numba.float32), cache=True, nogil=True)
def add_product(left: Array, right: Array, out: Array, leak: float) -> None:
    """`out += left @ right`; then its negative values are multiplied by `leak`, so 0 is a ReLU and 1 is none.

    The values in a row of `right` or `out` must lie side by side. `left` may have any strides.
    """
    column, columns = 0, right.shape[1]
    while column < columns:
        room = min(columns, columns - column + VECTOR - 1)  # the last tile may overlap the one before
        for width in (WIDE * VECTOR, 2 * VECTOR, VECTOR, 1):
            if width <= room:
                break
        start = min(column, columns - width)
        for top in range(0, len(left), ROWS):
            if width == WIDE * VECTOR:
                _wide(left, right, out, top, start, column - start, leak)
            elif width == 2 * VECTOR:
                _double(left, right, out, top, start, column - start, leak)
            elif width == VECTOR:
                _single(left, right, out, top, start, column - start, leak)
            else:
                _scalar(left, right, out, top, start, column - start, leak)
        column = start + width
