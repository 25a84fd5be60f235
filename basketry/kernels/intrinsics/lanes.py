"""Steps on LLVM's vectors, for the intrinsics that work on many values at once."""

from typing import Any

from llvmlite import ir

_PLACE = ir.IntType(32)


def shuffled(builder: Any, vector: Any, other: Any, sources: list[int]) -> Any:
    """Each lane comes from this place in the two vectors, end to end."""
    return builder.shuffle_vector(vector, other, ir.VectorType(_PLACE, len(sources))(sources))


def spread(builder: Any, lanes: Any, number: Any) -> Any:
    """A vector of this type, with the number in every lane."""
    first = builder.insert_element(lanes(None), builder.trunc(number, lanes.element), _PLACE(0))
    return shuffled(builder, first, first, [0] * lanes.count)
