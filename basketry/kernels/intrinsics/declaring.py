"""How an intrinsic is declared, and how it gets a bounds-checked pointer into an array."""

from collections.abc import Callable
from types import NoneType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_Result = TypeVar("_Result")
_SCALAR_TYPES = {
    int: numba.int64,
    np.uint64: numba.uint64,
    bool: numba.boolean,
    NoneType: numba.void,
}


class SimdBlock:
    """64 bytes of integers in SIMD registers. Each integer is a lane. Only kernels hold one."""


class _SimdBlockType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, lane_bits: int) -> None:
        self.lane_bits = lane_bits
        super().__init__(f"block{lane_bits}")


@register_model(_SimdBlockType)
class _SimdBlockModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, block: _SimdBlockType) -> None:
        vector_type = ir.VectorType(ir.IntType(block.lane_bits), 512 // block.lane_bits)
        super().__init__(manager, block, vector_type)


class ArrayArgument:
    """A contiguous array that was passed to an intrinsic."""

    def __init__(self, context: Any, builder: Any, array_type: Any, value: Any) -> None:
        self._context, self._builder = context, builder
        # Numba's structure for an array: data, shape, nitems and so on.
        self.fields = context.make_array(array_type)(context, builder, value)
        self.element_type = context.get_data_type(array_type.dtype)

    def pointer(self, start: Any, count: Any = 1) -> Any:
        """Point to `count` elements. With NUMBA_BOUNDSCHECK=1, all must lie in the array."""
        builder = self._builder
        if self._context.enable_boundscheck:
            count = start.type(count) if isinstance(count, int) else count
            limit = builder.add(self.fields.nitems, start.type(1))
            for bound in (start, builder.add(start, count)):
                cgutils.do_boundscheck(self._context, builder, bound, limit)
        return builder.gep(self.fields.data, [start])

    def load(self, start: Any, count: int) -> Any:
        """Read `count` elements as one LLVM vector."""
        return self._builder.load(self._vector_pointer(start, count), align=1)

    def store(self, start: Any, vector: Any) -> None:
        self._builder.store(vector, self._vector_pointer(start, vector.type.count), align=1)

    def _vector_pointer(self, start: Any, count: int) -> Any:
        vector_type = ir.VectorType(self.element_type, count)
        return self._builder.bitcast(self.pointer(start, count), vector_type.as_pointer())


def declare(returns: type[_Result]) -> Callable[[Callable[..., Any]], Callable[..., _Result]]:
    """Turn `emit(builder, *arguments)`, which writes LLVM code, into a function for kernels.

    Kernels leave out `builder`. `emit` gets an array as an `ArrayArgument`, a block as an LLVM
    vector, and a number as a 64-bit integer.
    """

    def decorate(emit: Callable[..., Any]) -> Callable[..., _Result]:
        def lower(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
            return emit(builder, *(_convert_argument(context, builder, *pair) for pair in pairs))

        def resolve_types(context: Any, *types: Any) -> Any:
            result_type = _result_type(returns, types[0])
            return result_type(numba.types.StarArgTuple.from_types(types)), lower

        return cast(Callable[..., _Result], intrinsic(resolve_types))

    return decorate


def _result_type(returns: type, first_argument: Any) -> Any:
    """A block or an array has the same type of element as the first argument."""
    if returns is SimdBlock and isinstance(first_argument, numba.types.Array):
        return _SimdBlockType(first_argument.dtype.bitwidth)
    return _SCALAR_TYPES.get(returns, first_argument)


def _convert_argument(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    if isinstance(numba_type, numba.types.Array):
        return ArrayArgument(context, builder, numba_type, value)
    if isinstance(numba_type, _SimdBlockType):
        return value
    return context.cast(builder, value, numba_type, numba.int64)


def call_llvm(builder: Any, name: str, result_type: Any, *arguments: Any) -> Any:
    """Call one of LLVM's built-in functions."""
    signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)
