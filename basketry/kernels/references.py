"""Named tuples that kernels pass by reference.

Numba spells a tuple out at every call, with seven arguments for each array in it. For a search's
state that makes hundreds, and compiling those takes longer than compiling the search.
"""

from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

_Tuple = TypeVar("_Tuple", bound=type)


def by_reference(tuple_class: _Tuple) -> _Tuple:
    """Kernels can read this named tuple's fields, but not make, unpack or return one."""
    typeof_tuple = typeof_impl.dispatch(tuple)
    typeof_impl.register(tuple_class, lambda *arguments: _Reference(typeof_tuple(*arguments)))
    return tuple_class


class _Reference(numba.types.Type):  # type: ignore[misc]
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: _Reference) -> None:
        super().__init__(manager, reference, cgutils.voidptr_t)


@unbox(_Reference)  # type: ignore[untyped-decorator]
def _keep_on_stack(reference: _Reference, value: Any, call: Any) -> Any:
    native = call.unbox(reference.target, value)
    address = cgutils.alloca_once_value(call.builder, native.value)
    pointer = call.builder.bitcast(address, cgutils.voidptr_t)
    return NativeValue(pointer, native.is_error, native.cleanup)


@infer_getattr
class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, reference: _Reference, field: str) -> Any:
        return dict(zip(reference.target.fields, reference.target, strict=True)).get(field)


@lower_getattr_generic(_Reference)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, reference: _Reference, pointer: Any, field: str) -> Any:
    fields = builder.bitcast(pointer, context.get_value_type(reference.target).as_pointer())
    position = reference.target.fields.index(field)
    value = builder.load(cgutils.gep_inbounds(builder, fields, 0, position))
    value.set_metadata("tbaa", _constant_memory(builder.module))
    return value


def _constant_memory(module: Any) -> Any:
    """Tells LLVM that no store changes what is loaded, so that a loop need not load it again."""
    offset, is_constant = ir.IntType(64)(0), ir.IntType(64)(1)
    kind = module.add_metadata(["field", module.add_metadata(["reference"]), offset])
    return module.add_metadata([kind, kind, offset, is_constant])
