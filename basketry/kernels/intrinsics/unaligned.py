"""Several bytes moved in one instruction, from or to any place in an array of bytes."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from basketry.arrays import Bytes

BLOCK_BYTES = 32


def _pointer(context: Any, builder: Any, kind: Any, array: Any, start: Any, size: int) -> Any:
    """To a value of this many bytes, checked like any other access when bounds checks are on."""
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        last = builder.add(start, start.type(size - 1))
        cgutils.do_boundscheck(context, builder, last, view.nitems)
    word = ir.IntType(64)
    value = word if size == 8 else ir.VectorType(word, size // 8)
    return builder.bitcast(builder.gep(view.data, [start]), value.as_pointer())


def _typed_load(context: Any, data: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, data, args[0], args[1], 8), align=1)

    return numba.uint64(data, numba.uint64), emit


def _typed_store(context: Any, data: Any, at: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _pointer(context, builder, data, args[0], args[1], 8), align=1)

    return numba.void(data, numba.uint64, numba.uint64), emit


def _typed_copy(context: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        origin = _pointer(context, builder, source, args[0], args[1], BLOCK_BYTES)
        destination = _pointer(context, builder, target, args[2], args[3], BLOCK_BYTES)
        builder.store(builder.load(origin, align=1), destination, align=1)

    return numba.void(source, numba.uint64, target, numba.uint64), emit


load_word = cast(Callable[[Bytes, np.uint64], np.uint64], intrinsic(_typed_load))
store_word = cast(Callable[[Bytes, np.uint64, np.uint64], None], intrinsic(_typed_store))
# copy_block(source, start, target, at)
copy_block = cast(Callable[[Bytes, np.uint64, Bytes, np.uint64], None], intrinsic(_typed_copy))
