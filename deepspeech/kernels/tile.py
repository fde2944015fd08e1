"""A small matrix product that keeps its sums in vector registers, which LLVM does not do for a plain loop."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ROWS, COLUMNS = 4, 32


@intrinsic
def tile_product(typing_context: Any, left: Any, right: Any, out: Any, column: Any) -> Any:
    """out[:ROWS, column : column + COLUMNS] = left[:ROWS] @ right[:, column : column + COLUMNS], in float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, index = ir.VectorType(ir.FloatType(), COLUMNS), context.get_value_type(types.intp)
        arrays = [context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)]

        def address(operand: int, row: Any, at: Any, kind: Any = vector) -> Any:
            pointer = cgutils.get_item_pointer(context, builder, signature.args[operand], arrays[operand], [row, at])
            return builder.bitcast(pointer, kind.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(ROWS)]
        with cgutils.for_range(builder, builder.extract_value(arrays[1].shape, 0)) as loop:
            weights = builder.load(address(1, loop.index, arguments[3]), align=4)
            for row, total in enumerate(sums):
                factor = builder.load(address(0, index(row), loop.index, ir.FloatType()))
                first = builder.insert_element(vector(None), factor, index(0))
                spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), COLUMNS)(None))
                product = builder.fmul(spread, weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for row, total in enumerate(sums):
            builder.store(builder.load(total), address(2, index(row), arguments[3]), align=4)
        return context.get_dummy_value()

    return types.void(left, right, out, types.intp), generate
