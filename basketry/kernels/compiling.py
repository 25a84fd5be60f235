"""How kernels are compiled. Python calls a kernel, and a kernel calls compiled helpers."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types import Integer
from numpy.typing import NDArray

from basketry.kernels.cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A helper's code, which is optimised and compiled only as part of a kernel.

    Numba would do both for every helper, and again for each caller up the chain.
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


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), "helper")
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
    """Compile a helper into its callers. Python must not call it."""
    return _compile(
        function, forceinline=True, no_cpython_wrapper=True, pipeline_class=_HelperCompiler
    )


def not_inlined(function: _Function) -> _Function:
    """Compile a helper without forcing it inline, as suits a long one. Python must not call it."""
    # Left unset, `forceinline` would be inherited from the first caller.
    return _compile(
        function, forceinline=False, no_cpython_wrapper=True, pipeline_class=_HelperCompiler
    )


def returns_view(function: _Function) -> _Function:
    """Compile a helper that returns an array view, which needs Numba itself to inline it."""
    return _compile(function, inline="always")


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view, like Arrow's arrays, so that a kernel is not compiled a second time."""
    view = array.view()
    view.flags.writeable = False
    return view
