"""Moving several bytes in one instruction, from or to any position in an array of bytes."""

from types import NoneType
from typing import Any

import numpy as np
from llvmlite import ir

from basketry.kernels.intrinsics.declaring import ArrayArgument, declare

BLOCK_BYTES = 32
_WORD_POINTER = ir.IntType(64).as_pointer()


@declare(np.uint64)
def load_word(builder: Any, data: ArrayArgument, at: Any) -> Any:
    return builder.load(builder.bitcast(data.pointer(at, 8), _WORD_POINTER), align=1)


@declare(NoneType)
def store_word(builder: Any, data: ArrayArgument, at: Any, word: Any) -> None:
    builder.store(word, builder.bitcast(data.pointer(at, 8), _WORD_POINTER), align=1)


@declare(NoneType)
def copy_block(_: Any, source: ArrayArgument, start: Any, target: ArrayArgument, at: Any) -> None:
    target.store(at, source.load(start, BLOCK_BYTES))
