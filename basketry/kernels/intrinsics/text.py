"""Searching 64 bytes of text at once."""

from typing import Any

import numpy as np

from basketry.kernels.intrinsics.declaring import ArrayArgument, declare
from basketry.kernels.intrinsics.lanes import broadcast, to_bit_mask

WINDOW = 64


@declare(np.uint64)
def match_bytes(builder: Any, text: ArrayArgument, at: Any, equal: Any, below: Any) -> Any:
    """A bit mask of the WINDOW bytes from `at` that equal `equal` or are less than `below`."""
    window = text.load(at, WINDOW)
    is_equal = builder.icmp_unsigned("==", window, broadcast(builder, window.type, equal))
    is_below = builder.icmp_unsigned("<", window, broadcast(builder, window.type, below))
    return to_bit_mask(builder, builder.or_(is_equal, is_below))
