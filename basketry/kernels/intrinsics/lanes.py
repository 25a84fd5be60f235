"""Helpers for the intrinsics that work on LLVM vectors. A lane is one element of a vector."""

from typing import Any

from llvmlite import ir
from numba.core.cgutils import int32_t


def shuffle(builder: Any, vector: Any, other: Any, sources: list[int]) -> Any:
    """Lane `i` of the result is lane `sources[i]` of the two vectors joined end to end."""
    return builder.shuffle_vector(vector, other, ir.VectorType(int32_t, len(sources))(sources))


def broadcast(builder: Any, vector_type: Any, number: Any) -> Any:
    """A vector with the number in every lane."""
    lane = builder.trunc(number, vector_type.element)
    vector = builder.insert_element(vector_type(None), lane, int32_t(0))
    return shuffle(builder, vector, vector, [0] * vector_type.count)


def to_bit_mask(builder: Any, flags: Any) -> Any:
    """A 64-bit integer with a set bit for each true lane."""
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))
