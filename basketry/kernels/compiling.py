"""How kernels are compiled and cached, and the machine instructions that they share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from llvmlite.binding import Linkage
from numba.core.cgutils import false_bit, get_or_insert_function
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types import Integer
from numba.extending import intrinsic
from numpy.typing import NDArray

from basketry.arrays import Int64s
from basketry.kernels.cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A step's code, left for its kernels to optimise and to turn into machine code.

    Numba would do both for every step, and again for each caller up the chain.
    """

    _shared_module: Any

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),
        ):
            for function in module.functions:
                if not function.is_declaration and function.linkage != Linkage.internal:
                    function.linkage = linkage


class _StepCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), "step")
        return super().define_pipelines()


def _compile(function: _Function, **options: Any) -> _Function:
    # Without Numba's runtime, passing arrays costs no atomic reference counting.
    compiler = numba.njit(error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options)
    dispatcher = compiler(function)
    resolve = dispatcher.get_call_template
    is_int = [hint is int for name, hint in function.__annotations__.items() if name != "return"]

    def resolve_widened(arguments: Any, keywords: Any) -> Any:
        # Numba would compile again for each width of integer, and for each constant.
        widened = [
            numba.int64 if wanted and isinstance(kind, Integer) and cast(Any, kind).signed else kind
            for kind, wanted in zip(arguments, is_int, strict=False)
        ]
        return resolve(widened, keywords)

    dispatcher.get_call_template = resolve_widened
    return cast(_Function, dispatcher)


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the GIL and cannot allocate arrays."""
    compiled = _compile(function, nogil=True)
    cast(Any, compiled)._cache = KernelCache(function)
    return compiled


def inlined(function: _Function) -> _Function:
    """Compile a step of a kernel into its callers. Python must not call it."""
    return _compile(
        function, forceinline=True, no_cpython_wrapper=True, pipeline_class=_StepCompiler
    )


def called(function: _Function) -> _Function:
    """A step that stays a function, since it is long and has several callers. Not for Python."""
    return _compile(function, no_cpython_wrapper=True, pipeline_class=_StepCompiler)


def slicer(function: _Function) -> _Function:
    """A step that returns a view of an array, which Numba allows only if it does the inlining."""
    return _compile(function, inline="always")


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """As Arrow's arrays are. A writable one would be another signature, for Numba to compile."""
    view = array.view()
    view.flags.writeable = False
    return view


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


def _typed_seldom(context: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(false_bit.type, [false_bit.type] * 2)
        expect = get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [args[0], false_bit])

    return numba.boolean(numba.boolean), emit


# The condition itself. The compiler gives the registers and the straight path to the other case.
seldom = cast(Callable[[Any], bool], intrinsic(_typed_seldom))
