"""What the reader's kernels need of the processor, and Numba has no name for."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from basketry.arrays import Bytes
from basketry.kernels.compiling import inlined
from basketry.kernels.intrinsics.lanes import spread
from basketry.kernels.intrinsics.unaligned import load_word

WINDOW = 64
_BYTES = ir.VectorType(ir.IntType(8), WINDOW)


@inlined
def word_at(text: Bytes, at: int) -> np.uint64:
    return load_word(text, np.uint64(at))


def _typed_matches(context: Any, text: Any, at: Any, equal: Any, below: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.gep(context.make_array(text)(context, builder, args[0]).data, [args[1]])
        window = builder.load(builder.bitcast(start, _BYTES.as_pointer()), align=1)
        is_equal = builder.icmp_unsigned("==", window, spread(builder, _BYTES, args[2]))
        is_below = builder.icmp_unsigned("<", window, spread(builder, _BYTES, args[3]))
        return builder.bitcast(builder.or_(is_equal, is_below), ir.IntType(WINDOW))

    return numba.uint64(text, numba.int64, numba.uint8, numba.uint8), emit


# matches(text, at, equal, below): a bit for each of WINDOW bytes that is `equal` or is `below`.
matches = cast(Callable[[Bytes, int, int, int], np.uint64], intrinsic(_typed_matches))
