"""How kernels are compiled and cached, and the machine instructions that they share."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name
from numba.core.cgutils import false_bit
from numba.extending import intrinsic
from numpy.typing import NDArray
from platformdirs import user_cache_path

Flags: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]
UInt32s: TypeAlias = NDArray[np.uint32]
Words: TypeAlias = NDArray[np.uint64]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_CACHE_ROOT = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("basketry"))


@cache
def cache_folder(package: str) -> Path:
    """Where the kernels of a package, such as `workers.mining`, are kept.

    Numba misses a change to a callee in another file, so the name covers all the sources. It also
    covers whatever else makes Numba compile again, so that a full folder means a quick start.
    """
    config = numba.config
    processor = config.CPU_NAME or get_host_cpu_name(), config.CPU_FEATURES
    setup = _ROOT, sys.version, numba.__version__, processor, config.BOUNDSCHECK
    digest = hashlib.sha256(repr(setup).encode())
    for source in [Path(__file__), *sorted(_ROOT.joinpath(*package.split(".")).rglob("*.py"))]:
        digest.update(source.read_bytes())
    return _CACHE_ROOT / f"{package}-{digest.hexdigest()[:16]}"


def _compile(function: _Function, **options: bool | str) -> _Function:
    numba.config.CACHE_DIR = str(cache_folder(".".join(function.__module__.split(".")[:2])))
    # Without Numba's runtime, passing arrays costs no atomic reference counting.
    compiler = numba.njit(error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options)
    return cast(_Function, compiler(function))


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the GIL and cannot allocate arrays."""
    return _compile(function, nogil=True, cache=True)


def inlined(function: _Function) -> _Function:
    """Compile a step of a kernel into its callers. Python must not call it."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True)


def slicer(function: _Function) -> _Function:
    """A step that returns a view of an array, which Numba allows only if it does the inlining."""
    return _compile(function, inline="always")


def _bit_counter(emit: Callable[[Any, Any], Any]) -> Callable[[Any], int]:
    def typed(context: Any, word: Any) -> Any:
        return numba.int64(numba.uint64), lambda _, builder, __, args: emit(builder, args[0])

    return cast(Callable[[Any], int], intrinsic(typed))


popcount = _bit_counter(lambda builder, word: builder.ctpop(word))
trailing_zeros = _bit_counter(lambda builder, word: builder.cttz(word, false_bit))
leading_zeros = _bit_counter(lambda builder, word: builder.ctlz(word, false_bit))


def _typed_fetch_add(context: Any, counters: Any, index: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(counters)(context, builder, args[0])
        return builder.atomic_rmw("add", builder.gep(array.data, [args[1]]), args[2], "monotonic")

    return numba.int64(counters, numba.int64, numba.int64), emit


# Adds to `counters[index]` atomically, and returns what it held before.
fetch_add = cast(Callable[[Int64s, int, int], int], intrinsic(_typed_fetch_add))
