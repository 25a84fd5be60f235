"""Array operations: sorted insertion without a loop, prefetching, and slicing without clamping."""

from types import NoneType
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from basketry.kernels.intrinsics.declaring import ArrayArgument, call_llvm, declare
from basketry.kernels.intrinsics.lanes import broadcast, shuffle

LANES = 32
# A loop over scattered rows prefetches the one that it will need this many iterations later.
PREFETCH_DISTANCE = 12


@declare(NoneType)
def insert_in_lanes(
    builder: Any, source: Any, start: Any, length: Any, code: Any, target: Any, at: Any
) -> None:
    """Copy a sorted set of fewer than LANES codes to `target[at:]`, with `code` inserted in order.

    It always reads and writes LANES elements, so there is no loop whose end is mispredicted.
    """
    loaded = source.load(start, LANES)
    length, code = broadcast(builder, loaded.type, length), broadcast(builder, loaded.type, code)
    in_set = builder.icmp_unsigned("<", loaded.type(list(range(LANES))), length)
    old = builder.select(in_set, loaded, code)
    previous = shuffle(builder, old, loaded.type(None), [LANES, *range(LANES - 1)])
    # new[i] = max(old[i - 1], min(old[i], code))
    smaller = builder.select(builder.icmp_unsigned("<", old, code), old, code)
    new = builder.select(builder.icmp_unsigned(">", previous, smaller), previous, smaller)
    target.store(at, new)


@declare(NoneType)
def prefetch(builder: Any, array: ArrayArgument, index: Any) -> None:
    """Start loading an element into the cache. This cannot fault, so any flat index is allowed."""
    address = builder.bitcast(builder.gep(array.fields.data, [index]), cgutils.voidptr_t)
    for_reading, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
    call_llvm(
        builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, into_every_cache, as_data
    )


@declare(np.ndarray)
def unchecked_slice(builder: Any, array: ArrayArgument, start: Any, stop: Any) -> Any:
    """`array[start:stop]`, for bounds known to be valid. Clamping them would slow short loops."""
    view, length = array.fields, builder.sub(stop, start)
    view.data = array.pointer(start, length)
    view.nitems, view.shape = length, cgutils.pack_array(builder, [length])
    view.meminfo, view.parent = view.meminfo.type(None), view.parent.type(None)
    return view._getvalue()


@declare(NoneType)
def add_row_of_eight(
    builder: Any, target: ArrayArgument, row: Any, source: ArrayArgument, source_row: Any
) -> None:
    """Adds a row of a table of eight columns to a row of another, as one vector."""
    start, source_start = (builder.mul(each, each.type(8)) for each in (row, source_row))
    target.store(start, builder.add(target.load(start, 8), source.load(source_start, 8)))
