"""Operations on one integer: bit counts, atomic addition and a branch hint."""

from typing import Any

from numba.core.cgutils import false_bit, is_not_null

from basketry.kernels.intrinsics.declaring import ArrayArgument, call_llvm, declare


@declare(int)
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@declare(int)
def trailing_zeros(builder: Any, word: Any) -> Any:
    return builder.cttz(word, false_bit)


@declare(int)
def leading_zeros(builder: Any, word: Any) -> Any:
    return builder.ctlz(word, false_bit)


@declare(int)
def fetch_add(builder: Any, counters: ArrayArgument, index: Any, amount: Any) -> Any:
    """Add to `counters[index]` atomically, and return its previous value."""
    return builder.atomic_rmw("add", counters.pointer(index), amount, "monotonic")


@declare(bool)
def unlikely(builder: Any, condition: Any) -> Any:
    """Return the condition, and tell the compiler to optimise for its being false."""
    is_true = is_not_null(builder, condition)
    return call_llvm(builder, "llvm.expect.i1", false_bit.type, is_true, false_bit)
