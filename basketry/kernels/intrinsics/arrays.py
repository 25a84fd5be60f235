"""Machine operations that plain Numba does not compile to."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from basketry.kernels.intrinsics.lanes import shuffled, spread

LANES = 32


def _block(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    """A pointer to LANES elements, checked like any other access when bounds checks are on."""
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        last = builder.add(start, start.type(LANES - 1))
        cgutils.do_boundscheck(context, builder, last, builder.extract_value(view.shape, 0))
    lanes = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(view.data, [start]), lanes.as_pointer()), lanes


def _typed_insert(
    context: Any, codes: Any, start: Any, length: Any, code: Any, out: Any, at: Any
) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, start, length, code, target, at = args
        pointer, lanes = _block(context, builder, codes, source, start)

        def chosen(comparison: str, left: Any, right: Any) -> Any:
            return builder.select(builder.icmp_unsigned(comparison, left, right), left, right)

        length, code = spread(builder, lanes, length), spread(builder, lanes, code)
        in_set = builder.icmp_unsigned("<", lanes(list(range(LANES))), length)
        old = builder.select(in_set, builder.load(pointer, align=1), code)
        before = shuffled(builder, old, lanes(None), [LANES, *range(LANES - 1)])
        # new[i] = max(old[i - 1], min(old[i], code))
        new = chosen(">", before, chosen("<", old, code))
        builder.store(new, _block(context, builder, out, target, at)[0], align=1)

    return numba.void(codes, numba.int64, numba.int64, numba.int64, out, numba.int64), emit


# insert_in_lanes(source, start, length, code, target, at) copies a sorted set that is shorter than
# LANES, with `code` in its place. It reads and writes LANES elements, and so has no loop whose
# changing length would be mispredicted.
insert_in_lanes = cast(
    Callable[[np.ndarray, int, int, int, np.ndarray, int], None], intrinsic(_typed_insert)
)


def _typed_prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        address = builder.bitcast(builder.gep(view.data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, into_every_cache, as_data])

    return numba.void(array, numba.int64), emit


# Starts loading the element at this flat index, which need not exist. Scattered rows cost far more
# to fetch than to work on, so a loop asks for the one that it will need AHEAD turns later.
prefetch = cast(Callable[[np.ndarray, int], None], intrinsic(_typed_prefetch))
AHEAD = 12


def _typed_window(context: Any, array: Any, start: Any, stop: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(array)(context, builder, args[0])
        if context.enable_boundscheck:
            limit = builder.add(whole.nitems, whole.nitems.type(1))
            cgutils.do_boundscheck(context, builder, args[2], limit)
        part = context.make_array(array)(context, builder)
        data, length = builder.gep(whole.data, [args[1]]), builder.sub(args[2], args[1])
        populate_array(part, data, [length], whole.strides, whole.itemsize, meminfo=None)
        return part._getvalue()

    return array(array, numba.int64, numba.int64), emit


# `array[start:stop]` for bounds known to be in order and inside. Clamping them takes longer than
# intersecting a short vector does.
window = cast(Callable[[np.ndarray, int, int], np.ndarray], intrinsic(_typed_window))
